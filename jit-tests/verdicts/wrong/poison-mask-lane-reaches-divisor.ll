; Merging two divisions under the shuffle moves the poison mask lane into the divisor, which is immediate UB.
; Input n=<9,9,9,9> k=<8,8,8,8> d=<2,2,2,2>: src gives <4,4,4,poison>, tgt is UB.

; verdict: wrong
define <4 x i16> @src(<4 x i16> %n, <4 x i16> %k, <4 x i16> %d) {
  %x = udiv <4 x i16> %n, %d
  %y = udiv <4 x i16> %k, %d
  %r = shufflevector <4 x i16> %x, <4 x i16> %y, <4 x i32> <i32 4, i32 1, i32 6, i32 poison>
  ret <4 x i16> %r
}

define <4 x i16> @tgt(<4 x i16> %n, <4 x i16> %k, <4 x i16> %d) {
  %top = shufflevector <4 x i16> %n, <4 x i16> %k, <4 x i32> <i32 4, i32 1, i32 6, i32 poison>
  %bot = shufflevector <4 x i16> %d, <4 x i16> poison, <4 x i32> <i32 0, i32 1, i32 2, i32 poison>
  %r = udiv <4 x i16> %top, %bot
  ret <4 x i16> %r
}
