; Three kernels with shuffles that they do not need.

; The reversals cancel.
define <4 x i32> @reversed_add(<4 x i32> %a, <4 x i32> %b) {
  %x = shufflevector <4 x i32> %a, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %y = shufflevector <4 x i32> %b, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %sum = add <4 x i32> %x, %y
  %r = shufflevector <4 x i32> %sum, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  ret <4 x i32> %r
}

; Three shuffles can do the work of these four.
define <4 x float> @cross(<4 x float> %a, <4 x float> %b) {
  %a.yzx = shufflevector <4 x float> %a, <4 x float> poison, <4 x i32> <i32 1, i32 2, i32 0, i32 3>
  %b.zxy = shufflevector <4 x float> %b, <4 x float> poison, <4 x i32> <i32 2, i32 0, i32 1, i32 3>
  %a.zxy = shufflevector <4 x float> %a, <4 x float> poison, <4 x i32> <i32 2, i32 0, i32 1, i32 3>
  %b.yzx = shufflevector <4 x float> %b, <4 x float> poison, <4 x i32> <i32 1, i32 2, i32 0, i32 3>
  %left = fmul <4 x float> %a.yzx, %b.zxy
  %right = fmul <4 x float> %a.zxy, %b.yzx
  %r = fsub <4 x float> %left, %right
  ret <4 x float> %r
}

; Real and imaginary parts get the same treatment, so they need not be taken apart.
define void @complex_scale(ptr %p) {
  %q = getelementptr float, ptr %p, i64 4
  %low = load <4 x float>, ptr %p
  %high = load <4 x float>, ptr %q
  %re = shufflevector <4 x float> %low, <4 x float> %high, <4 x i32> <i32 0, i32 2, i32 4, i32 6>
  %im = shufflevector <4 x float> %low, <4 x float> %high, <4 x i32> <i32 1, i32 3, i32 5, i32 7>
  %re.half = fmul <4 x float> %re, splat (float 0.5)
  %im.half = fmul <4 x float> %im, splat (float 0.5)
  %first = shufflevector <4 x float> %re.half, <4 x float> %im.half, <4 x i32> <i32 0, i32 4, i32 1, i32 5>
  %second = shufflevector <4 x float> %re.half, <4 x float> %im.half, <4 x i32> <i32 2, i32 6, i32 3, i32 7>
  store <4 x float> %first, ptr %p
  store <4 x float> %second, ptr %q
  ret void
}
