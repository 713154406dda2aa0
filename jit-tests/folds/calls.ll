; A layout passes through the calls whose lanes each depend on a few lanes of their own.

%pair = type <2 x float>

; reachable: 0 lane moves
define <4 x i32> @conversion(<4 x float> %a) {
  %x = shufflevector <4 x float> %a, <4 x float> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %c = call <4 x i32> @llvm.x86.sse2.cvtps2dq(<4 x float> %x)
  %r = shufflevector <4 x i32> %c, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  ret <4 x i32> %r
}

; reachable: 0 lane moves
define <4 x i32> @pairs_of_products(<8 x i16> %a, <8 x i16> %b) {
  %x = shufflevector <8 x i16> %a, <8 x i16> poison, <8 x i32> <i32 6, i32 7, i32 4, i32 5, i32 2, i32 3, i32 0, i32 1>
  %y = shufflevector <8 x i16> %b, <8 x i16> poison, <8 x i32> <i32 6, i32 7, i32 4, i32 5, i32 2, i32 3, i32 0, i32 1>
  %c = call <4 x i32> @llvm.x86.sse2.pmadd.wd(<8 x i16> %x, <8 x i16> %y)
  %r = shufflevector <4 x i32> %c, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  ret <4 x i32> %r
}

; has: shufflevector
define <4 x i32> @pairs_that_are_torn_apart(<8 x i16> %a, <8 x i16> %b) {
  %x = shufflevector <8 x i16> %a, <8 x i16> poison, <8 x i32> <i32 7, i32 5, i32 6, i32 4, i32 2, i32 3, i32 0, i32 1>
  %y = shufflevector <8 x i16> %b, <8 x i16> poison, <8 x i32> <i32 6, i32 7, i32 4, i32 5, i32 2, i32 3, i32 0, i32 1>
  %c = call <4 x i32> @llvm.x86.sse2.pmadd.wd(<8 x i16> %x, <8 x i16> %y)
  %r = shufflevector <4 x i32> %c, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  ret <4 x i32> %r
}

; reachable: 0 lane moves
define <2 x i64> @sums_of_differences(<2 x i64> %a, <2 x i64> %b) {
  %s = shufflevector <2 x i64> %a, <2 x i64> poison, <2 x i32> <i32 1, i32 0>
  %t = shufflevector <2 x i64> %b, <2 x i64> poison, <2 x i32> <i32 1, i32 0>
  %x = bitcast <2 x i64> %s to <16 x i8>
  %y = bitcast <2 x i64> %t to <16 x i8>
  %c = call <2 x i64> @llvm.x86.sse2.psad.bw(<16 x i8> %x, <16 x i8> %y)
  %r = shufflevector <2 x i64> %c, <2 x i64> poison, <2 x i32> <i32 1, i32 0>
  ret <2 x i64> %r
}

; reachable: 0 lane moves
; has: (<4 x i32> %b, <4 x i32> %a)
define <8 x i16> @pack(<4 x i32> %a, <4 x i32> %b) {
  %c = call <8 x i16> @llvm.x86.sse2.packssdw.128(<4 x i32> %a, <4 x i32> %b)
  %r = shufflevector <8 x i16> %c, <8 x i16> poison, <8 x i32> <i32 4, i32 5, i32 6, i32 7, i32 0, i32 1, i32 2, i32 3>
  ret <8 x i16> %r
}

; A wide pack works within each half.
; reachable: 0 lane moves
define <16 x i16> @wide_pack(<8 x i32> %a, <8 x i32> %b) {
  %x = shufflevector <8 x i32> %a, <8 x i32> %b, <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 12, i32 13, i32 14, i32 15>
  %y = shufflevector <8 x i32> %a, <8 x i32> %b, <8 x i32> <i32 8, i32 9, i32 10, i32 11, i32 4, i32 5, i32 6, i32 7>
  %c = call <16 x i16> @llvm.x86.avx2.packusdw(<8 x i32> %x, <8 x i32> %y)
  %r = shufflevector <16 x i16> %c, <16 x i16> poison, <16 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 12, i32 13, i32 14, i32 15, i32 8, i32 9, i32 10, i32 11>
  ret <16 x i16> %r
}

; reachable: 0 lane moves
define <4 x float> @pairwise_sums(<4 x float> %a, <4 x float> %b) {
  %x = shufflevector <4 x float> %a, <4 x float> poison, <4 x i32> <i32 2, i32 3, i32 0, i32 1>
  %c = call <4 x float> @llvm.x86.sse3.hadd.ps(<4 x float> %x, <4 x float> %b)
  %r = shufflevector <4 x float> %c, <4 x float> poison, <4 x i32> <i32 2, i32 3, i32 1, i32 0>
  ret <4 x float> %r
}

; reachable: 0 lane moves
; target: aarch64
define <4 x i16> @short_pairwise_maxima(<4 x i16> %a, <4 x i16> %b) {
  %c = call <4 x i16> @llvm.aarch64.neon.smaxp.v4i16(<4 x i16> %a, <4 x i16> %b)
  %r = shufflevector <4 x i16> %c, <4 x i16> poison, <4 x i32> <i32 2, i32 3, i32 0, i32 1>
  ret <4 x i16> %r
}

; reachable: 0 lane moves
; target: aarch64
define <4 x i32> @dot_products(<4 x i32> %s, <4 x i32> %a, <16 x i8> %b) {
  %t = shufflevector <4 x i32> %s, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %u = shufflevector <4 x i32> %a, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %x = bitcast <4 x i32> %u to <16 x i8>
  %y = shufflevector <16 x i8> %b, <16 x i8> poison, <16 x i32> <i32 12, i32 13, i32 14, i32 15, i32 8, i32 9, i32 10, i32 11, i32 4, i32 5, i32 6, i32 7, i32 0, i32 1, i32 2, i32 3>
  %c = call <4 x i32> @llvm.aarch64.neon.sdot.v4i32.v16i8(<4 x i32> %t, <16 x i8> %x, <16 x i8> %y)
  %r = shufflevector <4 x i32> %c, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  ret <4 x i32> %r
}

; reachable: 0 lane moves
; has: call nnan <4 x float> @llvm.powi.v4f32.i32(<4 x float> %a, i32 %n)
define <4 x float> @unmodelled_halves(<4 x float> %a, i32 %n) {
  %x = shufflevector <4 x float> %a, <4 x float> poison, <2 x i32> <i32 0, i32 1>
  %y = shufflevector <4 x float> %a, <4 x float> poison, <2 x i32> <i32 2, i32 3>
  %p = call nnan <2 x float> @llvm.powi.v2f32.i32(<2 x float> %x, i32 %n)
  %q = call nnan <2 x float> @llvm.powi.v2f32.i32(<2 x float> %y, i32 %n)
  %r = shufflevector <2 x float> %p, <2 x float> %q, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  ret <4 x float> %r
}

; reachable: 0 lane moves
; has: @llvm.lrint.v4i64.v4f32(<4 x float> %a)
define <4 x i64> @unmodelled_conversion(<4 x float> %a) {
  %x = shufflevector <4 x float> %a, <4 x float> poison, <2 x i32> <i32 0, i32 1>
  %y = shufflevector <4 x float> %a, <4 x float> poison, <2 x i32> <i32 2, i32 3>
  %p = call <2 x i64> @llvm.lrint.v2i64.v2f32(<2 x float> %x)
  %q = call <2 x i64> @llvm.lrint.v2i64.v2f32(<2 x float> %y)
  %r = shufflevector <2 x i64> %p, <2 x i64> %q, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  ret <4 x i64> %r
}

; unchanged
define <4 x float> @unmodelled_halves_that_differ(<4 x float> %a) {
  %x = shufflevector <4 x float> %a, <4 x float> poison, <2 x i32> <i32 0, i32 1>
  %y = shufflevector <4 x float> %a, <4 x float> poison, <2 x i32> <i32 2, i32 3>
  %p = call <2 x float> @llvm.sin.v2f32(<2 x float> %x)
  %q = call <2 x float> @llvm.cos.v2f32(<2 x float> %y)
  %r = shufflevector <2 x float> %p, <2 x float> %q, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  ret <4 x float> %r
}

; Only some lanes were promised to be small.
; reachable: 0 lane moves
; lacks: range
define <4 x i32> @unmodelled_half_with_metadata(<4 x i32> %a) {
  %p = call <4 x i32> @llvm.ushl.sat.v4i32(<4 x i32> %a, <4 x i32> splat (i32 1))
  %q = call <4 x i32> @llvm.ushl.sat.v4i32(<4 x i32> %a, <4 x i32> splat (i32 2)), !range !0
  %r = shufflevector <4 x i32> %p, <4 x i32> %q, <4 x i32> <i32 0, i32 5, i32 2, i32 7>
  ret <4 x i32> %r
}

; reachable: 0 lane moves
; has: call <4 x i1> @llvm.is.fpclass.v4f32(<4 x float> %a, i32 3)
define <4 x i1> @unmodelled_test_of_a_named_type(<4 x float> %a) {
  %x = shufflevector <4 x float> %a, <4 x float> poison, <2 x i32> <i32 0, i32 1>
  %y = shufflevector <4 x float> %a, <4 x float> poison, <2 x i32> <i32 2, i32 3>
  %p = call <2 x i1> @llvm.is.fpclass.v2f32(%pair %x, i32 3)
  %q = call <2 x i1> @llvm.is.fpclass.v2f32(%pair %y, i32 3)
  %r = shufflevector <2 x i1> %p, <2 x i1> %q, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  ret <4 x i1> %r
}

; Pairs from one vector are cheaper to part than pairs from two.
; has: (<8 x i16> zeroinitializer,
define <8 x i16> @pairwise_with_zeros(<8 x i16> %a) {
  %x = shufflevector <8 x i16> %a, <8 x i16> poison, <8 x i32> <i32 0, i32 7, i32 3, i32 6, i32 6, i32 2, i32 5, i32 5>
  %c = call <8 x i16> @llvm.x86.ssse3.phadd.sw.128(<8 x i16> zeroinitializer, <8 x i16> %x)
  %r = shufflevector <8 x i16> %c, <8 x i16> poison, <8 x i32> <i32 6, i32 7, i32 4, i32 5, i32 4, i32 6, i32 5, i32 7>
  ret <8 x i16> %r
}

!0 = !{i32 0, i32 10}
