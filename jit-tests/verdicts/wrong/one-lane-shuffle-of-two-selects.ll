; A one-lane result taken from two selects; tgt reads the condition of the wrong select.
; Input c=<1,1> d=<0,0> a=<1,2> b=<3,4>: src gives <3>, tgt gives <1>.

; verdict: wrong
define <1 x i32> @src(<2 x i1> %c, <2 x i1> %d, <2 x i32> %a, <2 x i32> %b) {
  %x = select <2 x i1> %c, <2 x i32> %b, <2 x i32> %a
  %y = select <2 x i1> %d, <2 x i32> %a, <2 x i32> %b
  %r = shufflevector <2 x i32> %x, <2 x i32> %y, <1 x i32> <i32 2>
  ret <1 x i32> %r
}

define <1 x i32> @tgt(<2 x i1> %c, <2 x i1> %d, <2 x i32> %a, <2 x i32> %b) {
  %k = shufflevector <2 x i1> %c, <2 x i1> poison, <1 x i32> <i32 0>
  %t = shufflevector <2 x i32> %a, <2 x i32> poison, <1 x i32> <i32 0>
  %f = shufflevector <2 x i32> %b, <2 x i32> poison, <1 x i32> <i32 0>
  %r = select <1 x i1> %k, <1 x i32> %t, <1 x i32> %f
  ret <1 x i32> %r
}
