; Loads and stores merge only where that is provably safe.

; reachable: 0 lane moves
; has: load <4 x i32>, ptr %p
define <4 x i32> @neighbouring_loads(ptr %p) {
  %next = getelementptr i8, ptr %p, i64 8
  %a = load <2 x i32>, ptr %p
  %b = load <2 x i32>, ptr %next
  %r = shufflevector <2 x i32> %a, <2 x i32> %b, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  ret <4 x i32> %r
}

; unchanged
define <4 x i32> @store_between_may_alias(ptr %p, ptr %q) {
  %next = getelementptr i8, ptr %p, i64 8
  %a = load <2 x i32>, ptr %p
  store <4 x i32> zeroinitializer, ptr %q
  %b = load <2 x i32>, ptr %next
  %r = shufflevector <2 x i32> %a, <2 x i32> %b, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  ret <4 x i32> %r
}

; reachable: 0 lane moves
define <4 x i32> @store_between_cannot_alias(ptr noalias %p, ptr %q) {
  %next = getelementptr i8, ptr %p, i64 8
  %a = load <2 x i32>, ptr %p
  store <4 x i32> zeroinitializer, ptr %q
  %b = load <2 x i32>, ptr %next
  %r = shufflevector <2 x i32> %a, <2 x i32> %b, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  ret <4 x i32> %r
}

; unchanged
define <4 x i32> @volatile_load(ptr %p) {
  %next = getelementptr i8, ptr %p, i64 8
  %a = load <2 x i32>, ptr %p
  %b = load volatile <2 x i32>, ptr %next
  %r = shufflevector <2 x i32> %a, <2 x i32> %b, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  ret <4 x i32> %r
}

; unchanged
define <4 x i32> @call_between_may_not_return(ptr %p) {
  %next = getelementptr i8, ptr %p, i64 8
  %a = load <2 x i32>, ptr %p
  call void @may_exit()
  %b = load <2 x i32>, ptr %next
  %r = shufflevector <2 x i32> %a, <2 x i32> %b, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  ret <4 x i32> %r
}

declare void @may_exit()

; reachable: 0 lane moves
; has: store <4 x i32> %v
define i32 @neighbouring_stores(ptr noalias %p, ptr %q, <4 x i32> %v) {
  %next = getelementptr i8, ptr %p, i64 8
  %low = shufflevector <4 x i32> %v, <4 x i32> poison, <2 x i32> <i32 0, i32 1>
  %high = shufflevector <4 x i32> %v, <4 x i32> poison, <2 x i32> <i32 2, i32 3>
  store <2 x i32> %low, ptr %p
  %x = load i32, ptr %q
  store <2 x i32> %high, ptr %next
  ret i32 %x
}

; has: store <2 x i32> %low
define i32 @load_between_may_alias(ptr %p, ptr %q, <4 x i32> %v) {
  %next = getelementptr i8, ptr %p, i64 8
  %low = shufflevector <4 x i32> %v, <4 x i32> poison, <2 x i32> <i32 0, i32 1>
  %high = shufflevector <4 x i32> %v, <4 x i32> poison, <2 x i32> <i32 2, i32 3>
  store <2 x i32> %low, ptr %p
  %x = load i32, ptr %q
  store <2 x i32> %high, ptr %next
  ret i32 %x
}

; reachable: 0 lane moves
; has: load i32
define i32 @one_lane_of_a_load(ptr %p) {
  %v = load <4 x i32>, ptr %p
  %r = extractelement <4 x i32> %v, i32 2
  ret i32 %r
}

; unchanged
define <4 x i32> @bytes_past_the_load_are_not_touched(ptr %p) {
  %v = load <2 x i32>, ptr %p
  %r = shufflevector <2 x i32> %v, <2 x i32> poison, <4 x i32> <i32 0, i32 1, i32 poison, i32 poison>
  ret <4 x i32> %r
}

; reachable: 0 lane moves
define <4 x i32> @dereferenceable_bytes_may_be(ptr dereferenceable(16) %p) {
  %v = load <2 x i32>, ptr %p
  %r = shufflevector <2 x i32> %v, <2 x i32> poison, <4 x i32> <i32 0, i32 1, i32 poison, i32 poison>
  ret <4 x i32> %r
}

; reachable: 0 lane moves
define <4 x i32> @equal_indices_that_are_spelled_apart(ptr %p, i64 %i) {
  %even = shl nuw i64 %i, 1
  %again = mul nsw i64 %i, 2
  %odd = or disjoint i64 %again, 1
  %first = getelementptr <2 x i32>, ptr %p, i64 %even
  %second = getelementptr <2 x i32>, ptr %p, i64 %odd
  %a = load <2 x i32>, ptr %first
  %b = load <2 x i32>, ptr %second
  %r = shufflevector <2 x i32> %a, <2 x i32> %b, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  ret <4 x i32> %r
}
