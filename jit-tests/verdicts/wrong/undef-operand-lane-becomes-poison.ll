; A mask index that reads an undef operand gives undef; a poison mask element is stronger than that.
; Input v=<1,2>: src gives <2,1,undef,undef>, tgt gives <2,1,poison,poison>.

; verdict: wrong
define <4 x i16> @src(<2 x i16> %v) {
  %r = shufflevector <2 x i16> %v, <2 x i16> undef, <4 x i32> <i32 1, i32 0, i32 2, i32 3>
  ret <4 x i16> %r
}

define <4 x i16> @tgt(<2 x i16> %v) {
  %r = shufflevector <2 x i16> %v, <2 x i16> poison, <4 x i32> <i32 1, i32 0, i32 poison, i32 poison>
  ret <4 x i16> %r
}
