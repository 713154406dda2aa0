; Lane 0 of a wrapping add is taken from a similar add that carries nsw.
; Input a=<127,0,0,0> b=<1,0,0,0>: field 1 is -128 in src and poison in tgt.

; verdict: wrong
define { <4 x i8>, i8 } @src(<4 x i8> %a, <4 x i8> %b) {
  %bc = shufflevector <4 x i8> %a, <4 x i8> poison, <4 x i32> <i32 0, i32 0, i32 0, i32 0>
  %strict = add nsw <4 x i8> %bc, %b
  %o = insertvalue { <4 x i8>, i8 } poison, <4 x i8> %strict, 0
  %wrap = add <4 x i8> %a, %b
  %e = extractelement <4 x i8> %wrap, i64 0
  %r = insertvalue { <4 x i8>, i8 } %o, i8 %e, 1
  ret { <4 x i8>, i8 } %r
}

define { <4 x i8>, i8 } @tgt(<4 x i8> %a, <4 x i8> %b) {
  %bc = shufflevector <4 x i8> %a, <4 x i8> poison, <4 x i32> <i32 0, i32 0, i32 0, i32 0>
  %strict = add nsw <4 x i8> %bc, %b
  %o = insertvalue { <4 x i8>, i8 } poison, <4 x i8> %strict, 0
  %e = extractelement <4 x i8> %strict, i64 0
  %r = insertvalue { <4 x i8>, i8 } %o, i8 %e, 1
  ret { <4 x i8>, i8 } %r
}
