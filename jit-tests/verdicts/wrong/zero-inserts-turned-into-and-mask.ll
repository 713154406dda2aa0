; Inserting zero overwrites a poison lane; masking with zero keeps it poison.
; Input v=<poison,1,2,3>: src gives <0,1,0,3>, tgt gives <poison,1,0,3>.

; verdict: wrong
define <4 x i16> @src(<4 x i16> %v) {
  %a = insertelement <4 x i16> %v, i16 0, i64 0
  %r = insertelement <4 x i16> %a, i16 0, i64 2
  ret <4 x i16> %r
}

define <4 x i16> @tgt(<4 x i16> %v) {
  %r = and <4 x i16> %v, <i16 0, i16 -1, i16 0, i16 -1>
  ret <4 x i16> %r
}
