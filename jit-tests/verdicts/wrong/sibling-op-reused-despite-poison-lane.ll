; A mask of zeros and poison is taken for a full splat, so the reused product has poison in the lane that is read.
; Input a=<2,3,4,5> b=<6,7,8,9>: src gives 30, tgt gives poison.

; verdict: wrong
define i32 @src(<4 x i32> %a, <4 x i32> %b) {
  %part = shufflevector <4 x i32> %a, <4 x i32> poison, <4 x i32> <i32 poison, i32 poison, i32 poison, i32 0>
  %other = mul <4 x i32> %part, %b
  %plain = mul <4 x i32> %a, %b
  %bc = shufflevector <4 x i32> %plain, <4 x i32> poison, <4 x i32> <i32 poison, i32 poison, i32 poison, i32 0>
  %sum = add <4 x i32> %other, %bc
  %r = extractelement <4 x i32> %sum, i64 3
  ret i32 %r
}

define i32 @tgt(<4 x i32> %a, <4 x i32> %b) {
  %part = shufflevector <4 x i32> %a, <4 x i32> poison, <4 x i32> <i32 poison, i32 poison, i32 poison, i32 0>
  %other = mul <4 x i32> %part, %b
  %bc = shufflevector <4 x i32> %other, <4 x i32> poison, <4 x i32> <i32 poison, i32 poison, i32 poison, i32 0>
  %sum = add <4 x i32> %other, %bc
  %r = extractelement <4 x i32> %sum, i64 3
  ret i32 %r
}
