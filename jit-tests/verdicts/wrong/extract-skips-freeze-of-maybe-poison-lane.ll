; Looking through freeze is only sound when the lane found is known not to be poison or undef.
; Input v=<0,0,0,0> s=poison: src gives some fixed value, tgt gives poison.

; verdict: wrong
define i16 @src(<4 x i16> %v, i16 %s) {
  %i = insertelement <4 x i16> %v, i16 %s, i64 1
  %f = freeze <4 x i16> %i
  %r = extractelement <4 x i16> %f, i64 1
  ret i16 %r
}

define i16 @tgt(<4 x i16> %v, i16 %s) {
  ret i16 %s
}
