; An out-of-range index only poisons the extract, but once hoisted that poison is a divisor.
; Input d=<3,5> i=2: src gives poison, tgt is UB.

; verdict: wrong
define i32 @src(<2 x i32> %d, i8 %i) {
  %q = urem <2 x i32> <i32 1000, i32 1000>, %d
  %r = extractelement <2 x i32> %q, i8 %i
  ret i32 %r
}

define i32 @tgt(<2 x i32> %d, i8 %i) {
  %e = extractelement <2 x i32> %d, i8 %i
  %r = urem i32 1000, %e
  ret i32 %r
}
