; A wrong rewrite: only the even lanes promised not to wrap, so the merged add must drop `nsw`.

define <4 x i8> @src(<4 x i8> %a, <4 x i8> %b) {
  %strict = add nsw <4 x i8> %a, %b
  %wrapping = add <4 x i8> %a, %b
  %r = shufflevector <4 x i8> %strict, <4 x i8> %wrapping, <4 x i32> <i32 0, i32 5, i32 2, i32 7>
  ret <4 x i8> %r
}

define <4 x i8> @tgt(<4 x i8> %a, <4 x i8> %b) {
  %r = add nsw <4 x i8> %a, %b
  ret <4 x i8> %r
}
