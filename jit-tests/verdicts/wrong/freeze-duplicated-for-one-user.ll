; A frozen vector with two users is frozen again for one of them, and the two can disagree.
; Input v=<poison,0>: src always gives 0, tgt can give any value.

; verdict: wrong
define i32 @src(<2 x i32> %v) {
  %f = freeze <2 x i32> %v
  %a = extractelement <2 x i32> %f, i64 0
  %sw = shufflevector <2 x i32> %f, <2 x i32> poison, <2 x i32> <i32 1, i32 0>
  %b = extractelement <2 x i32> %sw, i64 1
  %r = xor i32 %a, %b
  ret i32 %r
}

define i32 @tgt(<2 x i32> %v) {
  %f = freeze <2 x i32> %v
  %e = extractelement <2 x i32> %v, i64 0
  %a = freeze i32 %e
  %b = extractelement <2 x i32> %f, i64 0
  %r = xor i32 %a, %b
  ret i32 %r
}
