; Small kernels, written as SIMD libraries compose them: each step restores the usual lane order.

; Reverses two vectors, multiplies them, and reverses the product.
define <4 x float> @reversed_product(<4 x float> %a, <4 x float> %b) {
  %ra = shufflevector <4 x float> %a, <4 x float> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %rb = shufflevector <4 x float> %b, <4 x float> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %product = fmul <4 x float> %ra, %rb
  %result = shufflevector <4 x float> %product, <4 x float> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  ret <4 x float> %result
}

; The textbook cross product, a.yzx * b.zxy - a.zxy * b.yzx.
define <4 x float> @cross_product(<4 x float> %a, <4 x float> %b) {
  %a.yzx = shufflevector <4 x float> %a, <4 x float> poison, <4 x i32> <i32 1, i32 2, i32 0, i32 3>
  %b.zxy = shufflevector <4 x float> %b, <4 x float> poison, <4 x i32> <i32 2, i32 0, i32 1, i32 3>
  %a.zxy = shufflevector <4 x float> %a, <4 x float> poison, <4 x i32> <i32 2, i32 0, i32 1, i32 3>
  %b.yzx = shufflevector <4 x float> %b, <4 x float> poison, <4 x i32> <i32 1, i32 2, i32 0, i32 3>
  %left = fmul <4 x float> %a.yzx, %b.zxy
  %right = fmul <4 x float> %a.zxy, %b.yzx
  %result = fsub <4 x float> %left, %right
  ret <4 x float> %result
}

; Splits complex numbers into real and imaginary parts, adds those, and interleaves the sums.
define <8 x float> @complex_add(<8 x float> %a, <8 x float> %b) {
  %a.re = shufflevector <8 x float> %a, <8 x float> poison, <4 x i32> <i32 0, i32 2, i32 4, i32 6>
  %a.im = shufflevector <8 x float> %a, <8 x float> poison, <4 x i32> <i32 1, i32 3, i32 5, i32 7>
  %b.re = shufflevector <8 x float> %b, <8 x float> poison, <4 x i32> <i32 0, i32 2, i32 4, i32 6>
  %b.im = shufflevector <8 x float> %b, <8 x float> poison, <4 x i32> <i32 1, i32 3, i32 5, i32 7>
  %re = fadd <4 x float> %a.re, %b.re
  %im = fadd <4 x float> %a.im, %b.im
  %result = shufflevector <4 x float> %re, <4 x float> %im, <8 x i32> <i32 0, i32 4, i32 1, i32 5, i32 2, i32 6, i32 3, i32 7>
  ret <8 x float> %result
}

; Turns BGRA pixels into RGBA, adds light to each channel but alpha, and turns them back.
define <16 x i8> @brighten_bgra(<16 x i8> %bgra) {
  %rgba = shufflevector <16 x i8> %bgra, <16 x i8> poison, <16 x i32> <i32 2, i32 1, i32 0, i32 3, i32 6, i32 5, i32 4, i32 7, i32 10, i32 9, i32 8, i32 11, i32 14, i32 13, i32 12, i32 15>
  %bright = call <16 x i8> @llvm.uadd.sat.v16i8(<16 x i8> %rgba, <16 x i8> <i8 24, i8 16, i8 8, i8 0, i8 24, i8 16, i8 8, i8 0, i8 24, i8 16, i8 8, i8 0, i8 24, i8 16, i8 8, i8 0>)
  %result = shufflevector <16 x i8> %bright, <16 x i8> poison, <16 x i32> <i32 2, i32 1, i32 0, i32 3, i32 6, i32 5, i32 4, i32 7, i32 10, i32 9, i32 8, i32 11, i32 14, i32 13, i32 12, i32 15>
  ret <16 x i8> %result
}

; Adds the transposes of two matrices, and transposes the sum.
define void @transposed_sum(ptr noalias %out, ptr %p, ptr %q) {
  %a = load <16 x float>, ptr %p, align 16
  %b = load <16 x float>, ptr %q, align 16
  %ta = shufflevector <16 x float> %a, <16 x float> poison, <16 x i32> <i32 0, i32 4, i32 8, i32 12, i32 1, i32 5, i32 9, i32 13, i32 2, i32 6, i32 10, i32 14, i32 3, i32 7, i32 11, i32 15>
  %tb = shufflevector <16 x float> %b, <16 x float> poison, <16 x i32> <i32 0, i32 4, i32 8, i32 12, i32 1, i32 5, i32 9, i32 13, i32 2, i32 6, i32 10, i32 14, i32 3, i32 7, i32 11, i32 15>
  %sum = fadd <16 x float> %ta, %tb
  %result = shufflevector <16 x float> %sum, <16 x float> poison, <16 x i32> <i32 0, i32 4, i32 8, i32 12, i32 1, i32 5, i32 9, i32 13, i32 2, i32 6, i32 10, i32 14, i32 3, i32 7, i32 11, i32 15>
  store <16 x float> %result, ptr %out, align 16
  ret void
}

; A sum does not care for the order of its terms.
define i16 @reversed_dot(<8 x i16> %a, <8 x i16> %b) {
  %ra = shufflevector <8 x i16> %a, <8 x i16> poison, <8 x i32> <i32 7, i32 6, i32 5, i32 4, i32 3, i32 2, i32 1, i32 0>
  %rb = shufflevector <8 x i16> %b, <8 x i16> poison, <8 x i32> <i32 7, i32 6, i32 5, i32 4, i32 3, i32 2, i32 1, i32 0>
  %terms = mul <8 x i16> %ra, %rb
  %sum = call i16 @llvm.vector.reduce.add.v8i16(<8 x i16> %terms)
  ret i16 %sum
}

; Finds the peak of each channel in 64 blocks of stereo samples, and splits the channels in the loop.
define <8 x i32> @stereo_peaks(ptr %samples) {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %left = phi <4 x i32> [ zeroinitializer, %entry ], [ %left.peak, %loop ]
  %right = phi <4 x i32> [ zeroinitializer, %entry ], [ %right.peak, %loop ]
  %at = getelementptr <8 x i32>, ptr %samples, i64 %i
  %block = load <8 x i32>, ptr %at, align 16
  %l = shufflevector <8 x i32> %block, <8 x i32> poison, <4 x i32> <i32 0, i32 2, i32 4, i32 6>
  %r = shufflevector <8 x i32> %block, <8 x i32> poison, <4 x i32> <i32 1, i32 3, i32 5, i32 7>
  %left.peak = call <4 x i32> @llvm.smax.v4i32(<4 x i32> %left, <4 x i32> %l)
  %right.peak = call <4 x i32> @llvm.smax.v4i32(<4 x i32> %right, <4 x i32> %r)
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, 64
  br i1 %done, label %exit, label %loop

exit:
  %result = shufflevector <4 x i32> %left.peak, <4 x i32> %right.peak, <8 x i32> <i32 0, i32 4, i32 1, i32 5, i32 2, i32 6, i32 3, i32 7>
  ret <8 x i32> %result
}

; Each lane less its neighbour: this shuffle is needed, and stays.
define <4 x float> @differences(<4 x float> %a, <4 x float> %b) {
  %next = shufflevector <4 x float> %a, <4 x float> %b, <4 x i32> <i32 1, i32 2, i32 3, i32 4>
  %result = fsub <4 x float> %next, %a
  ret <4 x float> %result
}

declare <16 x i8> @llvm.uadd.sat.v16i8(<16 x i8>, <16 x i8>)
declare i16 @llvm.vector.reduce.add.v8i16(<8 x i16>)
declare <4 x i32> @llvm.smax.v4i32(<4 x i32>, <4 x i32>)
