; The shift amount assumes the other byte order (the default layout here is little-endian).
; Input v=<1,2,3,4>: src gives 2, tgt gives 3.

; verdict: wrong
define i64 @src(<4 x i16> %v) {
  %z = zext <4 x i16> %v to <4 x i64>
  %r = extractelement <4 x i64> %z, i64 1
  ret i64 %r
}

define i64 @tgt(<4 x i16> %v) {
  %f = freeze <4 x i16> %v
  %w = bitcast <4 x i16> %f to i64
  %s = lshr i64 %w, 32
  %r = and i64 %s, 65535
  ret i64 %r
}
