; The shuffle is pushed into both arms of a per-lane select while the condition keeps its old order.
; Input c=<1,0,0,0> v=<1,2,3,4>: src gives <20,30,40,1>, tgt gives <2,30,40,10>.

; verdict: wrong
define <4 x i8> @src(<4 x i1> %c, <4 x i8> %v) {
  %s = select <4 x i1> %c, <4 x i8> %v, <4 x i8> <i8 10, i8 20, i8 30, i8 40>
  %r = shufflevector <4 x i8> %s, <4 x i8> poison, <4 x i32> <i32 1, i32 2, i32 3, i32 0>
  ret <4 x i8> %r
}

define <4 x i8> @tgt(<4 x i1> %c, <4 x i8> %v) {
  %t = shufflevector <4 x i8> %v, <4 x i8> poison, <4 x i32> <i32 1, i32 2, i32 3, i32 0>
  %r = select <4 x i1> %c, <4 x i8> %t, <4 x i8> <i8 20, i8 30, i8 40, i8 10>
  ret <4 x i8> %r
}
