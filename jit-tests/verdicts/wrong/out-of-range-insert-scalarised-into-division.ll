; Lane 6 does not exist, so scalarising reads a poison divisor: a poison result turns into UB.
; Input s=5: src gives all poison, tgt is UB.

; verdict: wrong
define <4 x i32> @src(i32 %s) {
  %v = insertelement <4 x i32> poison, i32 %s, i64 6
  %r = udiv <4 x i32> %v, <i32 3, i32 7, i32 11, i32 13>
  ret <4 x i32> %r
}

define <4 x i32> @tgt(i32 %s) {
  %d = extractelement <4 x i32> <i32 3, i32 7, i32 11, i32 13>, i64 6
  %q = udiv i32 %s, %d
  %r = insertelement <4 x i32> poison, i32 %q, i64 6
  ret <4 x i32> %r
}
