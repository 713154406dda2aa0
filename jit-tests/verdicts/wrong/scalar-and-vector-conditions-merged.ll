; One select has a scalar condition and one a vector condition; tgt applies the scalar one everywhere.
; Input all=1 each=<0,0> a=<1,2> b=<3,4>: src gives <1,4>, tgt gives <1,2>.

; verdict: wrong
define <2 x i64> @src(i1 %all, <2 x i1> %each, <2 x i64> %a, <2 x i64> %b) {
  %x = select i1 %all, <2 x i64> %a, <2 x i64> %b
  %y = select <2 x i1> %each, <2 x i64> %a, <2 x i64> %b
  %r = shufflevector <2 x i64> %x, <2 x i64> %y, <2 x i32> <i32 0, i32 3>
  ret <2 x i64> %r
}

define <2 x i64> @tgt(i1 %all, <2 x i1> %each, <2 x i64> %a, <2 x i64> %b) {
  %r = select i1 %all, <2 x i64> %a, <2 x i64> %b
  ret <2 x i64> %r
}
