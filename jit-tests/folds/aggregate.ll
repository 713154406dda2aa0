; An extractvalue is read from where its field was put.

; has: extractvalue [4 x float] %g, 1
; lacks: insertvalue
define float @skips_an_unrelated_insert([4 x float] %g, float %x) {
  %a = insertvalue [4 x float] %g, float %x, 0
  %r = extractvalue [4 x float] %a, 1
  ret float %r
}

; has: ret float %y
define float @takes_the_latest_matching_insert([2 x float] %g, float %x, float %y, float %z) {
  %a = insertvalue [2 x float] %g, float %x, 1
  %b = insertvalue [2 x float] %a, float %y, 1
  %c = insertvalue [2 x float] %b, float %z, 0
  %r = extractvalue [2 x float] %c, 1
  ret float %r
}

; has: ret i32 %x
define i32 @descends_into_a_nested_chain({ i8, [2 x i32] } %g, i32 %x, i32 %y) {
  %p = insertvalue [2 x i32] poison, i32 %x, 0
  %q = insertvalue [2 x i32] %p, i32 %y, 1
  %a = insertvalue { i8, [2 x i32] } %g, [2 x i32] %q, 1
  %r = extractvalue { i8, [2 x i32] } %a, 1, 0
  ret i32 %r
}

; has: extractvalue [2 x i32] %pair, 0
; lacks: insertvalue
define i32 @ends_on_the_last_container({ i8, [2 x i32] } %g, [2 x i32] %pair, i32 %y) {
  %q = insertvalue [2 x i32] %pair, i32 %y, 1
  %a = insertvalue { i8, [2 x i32] } %g, [2 x i32] %q, 1
  %r = extractvalue { i8, [2 x i32] } %a, 1, 0
  ret i32 %r
}

; has: ret i32 6
define i32 @reads_a_constant_container(i8 %tag) {
  %a = insertvalue { i8, [2 x i32] } { i8 1, [2 x i32] [i32 5, i32 6] }, i8 %tag, 0
  %r = extractvalue { i8, [2 x i32] } %a, 1, 1
  ret i32 %r
}

; unchanged
define [2 x i32] @stops_where_the_insert_writes_a_part({ i8, [2 x i32] } %g, i32 %x) {
  %a = insertvalue { i8, [2 x i32] } %g, i32 %x, 1, 0
  %r = extractvalue { i8, [2 x i32] } %a, 1
  ret [2 x i32] %r
}

; has: extractvalue { i8, [2 x i32] } %g, 1, 0
define i32 @extract_of_an_extract({ i8, [2 x i32] } %g) {
  %p = extractvalue { i8, [2 x i32] } %g, 1
  %r = extractvalue [2 x i32] %p, 0
  ret i32 %r
}

; has: sub i32 %y, %z
define i32 @follows_its_own_branch_of_the_inserts([2 x i32] %g, i32 %x, i32 %y, i32 %z) {
  %a = insertvalue [2 x i32] %g, i32 %y, 0
  %left = insertvalue [2 x i32] %a, i32 %x, 1
  %right = insertvalue [2 x i32] %a, i32 %z, 0
  %longer = insertvalue [2 x i32] %right, i32 %x, 1
  %l = extractvalue [2 x i32] %left, 0
  %r = extractvalue [2 x i32] %longer, 0
  %d = sub i32 %l, %r
  ret i32 %d
}
