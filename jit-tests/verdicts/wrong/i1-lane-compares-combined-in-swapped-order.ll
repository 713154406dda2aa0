; Two lane compares are vectorised, but the non-commutative i1 operation gets its operands the wrong way round.
; Input v=<50,0,0,0>: src gives 1, tgt gives poison.

; verdict: wrong
define i1 @src(<4 x i32> %v) {
  %hi = extractelement <4 x i32> %v, i64 2
  %lo = extractelement <4 x i32> %v, i64 0
  %p = icmp slt i32 %hi, 10
  %q = icmp slt i32 %lo, 20
  %r = lshr i1 %p, %q
  ret i1 %r
}

define i1 @tgt(<4 x i32> %v) {
  %c = icmp slt <4 x i32> %v, <i32 20, i32 poison, i32 10, i32 poison>
  %down = shufflevector <4 x i1> %c, <4 x i1> poison, <4 x i32> <i32 2, i32 poison, i32 poison, i32 poison>
  %o = lshr <4 x i1> %c, %down
  %r = extractelement <4 x i1> %o, i64 0
  ret i1 %r
}
