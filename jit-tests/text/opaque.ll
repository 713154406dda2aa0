; Folds go on around instructions that are not modelled, which keep their text and get new operands.

declare void @consume(<4 x i32>)
declare i32 @print(ptr, ...)
declare i32 @personality(...)

; reachable: 0 lane moves
define void @effects(<4 x i32> %0, ptr %1, ptr addrspace(3) %2, i32 %3) {
  %5 = shufflevector <4 x i32> %0, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  atomicrmw volatile add ptr %1, i32 1 syncscope("singlethread") seq_cst, align 4
  cmpxchg weak ptr %1, i32 %6, i32 0 acq_rel monotonic
  fence release
  call i32 (ptr, ...) @print(ptr %1, i32 %6) [ "deopt"(i32 %3, { i32, i1 } %7) ]
  %9 = add nsw <4 x i32> %5, %5
  %10 = shufflevector <4 x i32> %9, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %11 = alloca <4 x i32>, i32 %8
  store volatile <4 x i32> %10, ptr %11
  store <4 x i32> %10, ptr addrspace(3) %2
  call void asm sideeffect "; $0 }", "x"(<4 x i32> %10)
  tail call void %1(<4 x i32> noundef %10)
  ret void
}

; reachable: 0 lane moves
define <4 x i32> @exceptions(<4 x i32> %0) personality ptr @personality {
  %2 = shufflevector <4 x i32> %0, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %3 = mul <4 x i32> %2, %2
  %4 = shufflevector <4 x i32> %3, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  invoke void @consume(<4 x i32> %4)
          to label %5 unwind label %6

5:                                                ; preds = %1
  ret <4 x i32> %4

6:                                                ; preds = %1
  %7 = landingpad { ptr, i32 }
          cleanup
          catch ptr null
          filter [1 x ptr] [ptr @print]
  resume { ptr, i32 } %7
}

; reachable: 0 lane moves
define void @funclets(<4 x i32> %0) personality ptr @personality {
  %2 = shufflevector <4 x i32> %0, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  invoke void @consume(<4 x i32> %0) to label %9 unwind label %3
3:
  %4 = catchswitch within none [label %5] unwind to caller
5:
  %6 = catchpad within %4 [ptr null, i32 64, ptr null]
  %7 = mul <4 x i32> %2, %2
  %8 = shufflevector <4 x i32> %7, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  call void @consume(<4 x i32> %8) [ "funclet"(token %6) ]
  catchret from %6 to label %9
9:
  ret void
}

; reachable: 0 lane moves
define <4 x i32> @odd_types(<4 x i32> %0, <vscale x 2 x i64> %1, i256 %2, <2 x bfloat> %3, ptr %4) {
  %6 = shufflevector <4 x i32> %0, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %7 = icmp ult <vscale x 2 x i64> %1, splat (i64 9)
  %8 = getelementptr i32, ptr %4, <vscale x 2 x i64> %1
  %9 = select <vscale x 2 x i1> %7, <vscale x 2 x ptr> %8, <vscale x 2 x ptr> zeroinitializer
  %10 = fadd <2 x bfloat> %3, <bfloat 0xR3F80, bfloat 0xR4000>
  %11 = mul <4 x i32> %6, %6
  %12 = shufflevector <4 x i32> %11, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  switch i256 %2, label %13 [ i256 -1, label %15 ]
13:
  musttail call <4 x i32> @odd_types(<4 x i32> %12, <vscale x 2 x i64> %1, i256 0, <2 x bfloat> %10, ptr %4)
  ret <4 x i32> %14
15:
  ret <4 x i32> %12
}

; The first `assume` is modelled. The second promises what is not, and the `memset` has no fixed size.
; reachable: 0 lane moves
define void @bundles(ptr %0, <4 x i32> %1, i64 %2) {
  %4 = shufflevector <4 x i32> %1, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %5 = mul <4 x i32> %4, %4
  %6 = shufflevector <4 x i32> %5, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %7 = getelementptr i8, ptr %0, i64 16
  call void @llvm.assume(i1 true) [ "align"(ptr %0, i64 16), "nonnull"(ptr %7) ]
  call void @llvm.assume(i1 true) [ "align"(ptr %0, i64 8), "separate_storage"(ptr %0, ptr %7) ]
  call void @llvm.memset.p0.i64(ptr %7, i8 0, i64 %2, i1 false)
  store <4 x i32> %6, ptr %0
  ret void
}
