; LLVM 14's dialect: typed pointers, `undef` in masks, and debug intrinsics.

%node = type { %node*, <4 x float>, void (%node*, ...)* }

@weights = constant [4 x float] [float 1.0, float 0x3FB99999A0000000, float -0.0, float 0x7FF8000000000000], align 16

; reachable: 0 lane moves
define void @typed_pointers(%node* %0, <4 x float>* %1) !dbg !3 {
  %3 = getelementptr inbounds %node, %node* %0, i64 0, i32 1
  %4 = load <4 x float>, <4 x float>* %3, align 16
  %5 = shufflevector <4 x float> %4, <4 x float> undef, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  call void @llvm.dbg.value(metadata <4 x float> %5, metadata !5, metadata !DIExpression()), !dbg !6
  %6 = call <4 x float> @llvm.fabs.v4f32(<4 x float> %5), !dbg !6
  %7 = shufflevector <4 x float> %6, <4 x float> undef, <4 x i32> <i32 3, i32 2, i32 1, i32 undef>
  %8 = load <4 x float>, <4 x float>* bitcast ([4 x float]* @weights to <4 x float>*), align 16
  %9 = fmul <4 x float> %7, %8
  store <4 x float> %9, <4 x float>* %1, align 16
  ret void
}

declare void @llvm.dbg.value(metadata, metadata, metadata)
declare <4 x float> @llvm.fabs.v4f32(<4 x float>)

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}

!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: ".")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "typed_pointers", file: !1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DISubroutineType(types: !{})
!5 = !DILocalVariable(name: "r", scope: !3)
!6 = !DILocation(line: 1, scope: !3)
