; One value is reached both in lane order and as a splat of lane 0; the rewrite treats both as in-order.
; Input v=<1,2,3,4>: src gives <1,2,3,4>, tgt gives <1,4,9,16>.

; verdict: wrong
define <4 x i32> @src(<4 x i32> %v) {
  %both = shufflevector <4 x i32> %v, <4 x i32> poison, <8 x i32> <i32 3, i32 2, i32 1, i32 0, i32 0, i32 0, i32 0, i32 0>
  %rev = shufflevector <8 x i32> %both, <8 x i32> poison, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  %first = shufflevector <8 x i32> %both, <8 x i32> poison, <4 x i32> <i32 4, i32 5, i32 6, i32 7>
  %m = mul <4 x i32> %rev, %first
  %r = shufflevector <4 x i32> %m, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  ret <4 x i32> %r
}

define <4 x i32> @tgt(<4 x i32> %v) {
  %r = mul <4 x i32> %v, %v
  ret <4 x i32> %r
}
