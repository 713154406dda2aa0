; One choice of the source brings on another, so that two runs make as many choices at different steps.
; This right rewrite was once refuted. A proof would be better than today's verdict.

; verdict: unknown
define <4 x float> @src(<2 x float> %0, <2 x float> %1, <2 x float> %2) {
  %4 = select nsz <2 x i1> <i1 false, i1 undef>, <2 x float> %0, <2 x float> %2
  %5 = fneg <2 x float> %4
  %6 = select nsz <2 x i1> <i1 undef, i1 poison>, <2 x float> zeroinitializer, <2 x float> %1
  %7 = fneg <2 x float> %6
  %8 = shufflevector <2 x float> %5, <2 x float> %7, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  ret <4 x float> %8
}

define <4 x float> @tgt(<2 x float> %0, <2 x float> %1, <2 x float> %2) {
  %4 = select nsz <2 x i1> <i1 false, i1 undef>, <2 x float> %0, <2 x float> %2
  %5 = select nsz <2 x i1> <i1 undef, i1 poison>, <2 x float> zeroinitializer, <2 x float> %1
  %6 = shufflevector <2 x float> %5, <2 x float> %4, <4 x i32> <i32 poison, i32 0, i32 3, i32 2>
  %7 = fneg <4 x float> %6
  ret <4 x float> %7
}
