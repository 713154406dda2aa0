; Even lanes compare signed and odd lanes unsigned; tgt uses the predicate of lane 0 for all.
; Input a=<0,-1,0,0> b=<0,0,0,0>: src gives <0,0,0,0>, tgt gives <0,1,0,0>.

; verdict: wrong
define <4 x i1> @src(<4 x i8> %a, <4 x i8> %b) {
  %ae = shufflevector <4 x i8> %a, <4 x i8> poison, <2 x i32> <i32 0, i32 2>
  %ao = shufflevector <4 x i8> %a, <4 x i8> poison, <2 x i32> <i32 1, i32 3>
  %be = shufflevector <4 x i8> %b, <4 x i8> poison, <2 x i32> <i32 0, i32 2>
  %bo = shufflevector <4 x i8> %b, <4 x i8> poison, <2 x i32> <i32 1, i32 3>
  %e = icmp slt <2 x i8> %ae, %be
  %o = icmp ult <2 x i8> %ao, %bo
  %r = shufflevector <2 x i1> %e, <2 x i1> %o, <4 x i32> <i32 0, i32 2, i32 1, i32 3>
  ret <4 x i1> %r
}

define <4 x i1> @tgt(<4 x i8> %a, <4 x i8> %b) {
  %r = icmp slt <4 x i8> %a, %b
  ret <4 x i1> %r
}
