; Debug records neither hinder a fold nor outlive their values.

; reachable: 0 lane moves
; has: mul nsw <4 x i32> %a, %a
define <4 x i32> @records(<4 x i32> %a) !dbg !3 {
  %r = shufflevector <4 x i32> %a, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>, !dbg !6
    #dbg_value(<4 x i32> %r, !5, !DIExpression(), !6)
  %square = mul nsw <4 x i32> %r, %r, !dbg !7
    #dbg_value(!DIArgList(<4 x i32> %a, <4 x i32> %r), !5, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus, DW_OP_stack_value), !7)
    #dbg_value(!{}, !5, !DIExpression(), !7)
  %back = shufflevector <4 x i32> %square, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>, !dbg !6
  ret <4 x i32> %back, !dbg !6
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}

!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: ".")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "records", file: !1, type: !4, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
!4 = !DISubroutineType(types: !{})
!5 = !DILocalVariable(name: "r", scope: !3)
!6 = !DILocation(line: 1, scope: !3)
!7 = !DILocation(line: 2, scope: !3)
