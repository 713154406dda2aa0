; The bits agree once the rotations cancel, but the wide lanes now pair other elements, so poison reaches other neighbours.
; Input v=<poison,0,0,0> u=<0,0,0,0>: src gives <poison,0,0,poison>, tgt gives <poison,poison,0,0>.

; verdict: wrong
define <4 x i32> @src(<4 x i32> %v, <4 x i32> %u) {
  %vs = shufflevector <4 x i32> %v, <4 x i32> poison, <4 x i32> <i32 1, i32 2, i32 3, i32 0>
  %us = shufflevector <4 x i32> %u, <4 x i32> poison, <4 x i32> <i32 1, i32 2, i32 3, i32 0>
  %a = bitcast <4 x i32> %vs to <2 x i64>
  %b = bitcast <4 x i32> %us to <2 x i64>
  %x = xor <2 x i64> %a, %b
  %y = bitcast <2 x i64> %x to <4 x i32>
  %r = shufflevector <4 x i32> %y, <4 x i32> poison, <4 x i32> <i32 3, i32 0, i32 1, i32 2>
  ret <4 x i32> %r
}

define <4 x i32> @tgt(<4 x i32> %v, <4 x i32> %u) {
  %a = bitcast <4 x i32> %v to <2 x i64>
  %b = bitcast <4 x i32> %u to <2 x i64>
  %x = xor <2 x i64> %a, %b
  %r = bitcast <2 x i64> %x to <4 x i32>
  ret <4 x i32> %r
}
