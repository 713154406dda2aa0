; The walk up the insert chain fails to notice the insert at the same position and reads the base.
; Input g=[1,2,3] x=7 y=8: src gives 7, tgt gives 3.

; verdict: wrong
define i16 @src([3 x i16] %g, i16 %x, i16 %y) {
  %a = insertvalue [3 x i16] %g, i16 %x, 2
  %b = insertvalue [3 x i16] %a, i16 %y, 0
  %r = extractvalue [3 x i16] %b, 2
  ret i16 %r
}

define i16 @tgt([3 x i16] %g, i16 %x, i16 %y) {
  %r = extractvalue [3 x i16] %g, 2
  ret i16 %r
}
