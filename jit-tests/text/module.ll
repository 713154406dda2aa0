; Every kind of top-level entity stands around folds, some of them after their uses.

source_filename = "a \22}\22 ; b.c"
target datalayout = "e-m:e-p270:32:32-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

module asm ".globl marker"

%pair = type { %"inner type", <4 x i32> }
%"inner type" = type <{ i8, i32 }>
%0 = type { x86_fp80, ptr }
%hidden = type opaque

$shared = comdat any

@table = private unnamed_addr constant [2 x <4 x i32>] [<4 x i32> <i32 1, i32 2, i32 3, i32 4>, <4 x i32> splat (i32 -5)]
@0 = internal global %0 { x86_fp80 0xK3FFF8000000000000000, ptr @later }, section ".data", align 16
@later = thread_local(initialexec) global i64 ptrtoint (ptr getelementptr (i8, ptr @table, i64 4) to i64)
@outside = external addrspace(1) global %hidden
@"caf\C3\A9" = weak alias void (), ptr @shared
@chosen = ifunc void (), ptr @resolver

define linkonce_odr hidden void @shared() unnamed_addr #0 comdat prefix { i8, i8 } { i8 1, i8 2 } !note !0 {
  ret void
}

define ptr @resolver() { ret ptr @shared }

; reachable: 0 lane moves
; has: @table
define <4 x i32> @constant_global(<4 x i32> %a) {
  %row = load <4 x i32>, ptr getelementptr inbounds ([2 x <4 x i32>], ptr @table, i64 0, i64 1)
  %r = shufflevector <4 x i32> %a, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %square = mul <4 x i32> %r, %r
  %back = shufflevector <4 x i32> %square, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %sum = add <4 x i32> %back, %row
  ret <4 x i32> %sum
}

; The type `%0` and the value `%0` are told apart by where they stand.
; reachable: 0 lane moves
define <4 x i32> @types_and_values_share_names(ptr %0, %pair %pair) {
  %2 = extractvalue %pair %pair, 1
  %3 = shufflevector <4 x i32> %2, <4 x i32> poison, <4 x i32> <i32 1, i32 0, i32 3, i32 2>
  %4 = load volatile %0, ptr %0, align 16
  %5 = va_arg ptr %0, %0
  %6 = xor <4 x i32> %3, splat (i32 7)
  store %0 %4, ptr %0
  %7 = shufflevector <4 x i32> %6, <4 x i32> poison, <4 x i32> <i32 1, i32 0, i32 3, i32 2>
  ret <4 x i32> %7
}

; unchanged
define <4 x i32> @left_alone(<4 x i32> %a) #1 {
  %r = shufflevector <4 x i32> %a, <4 x i32> poison, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  ret <4 x i32> %r
}

attributes #0 = { nounwind alignstack=16 memory(argmem: read) "frame-pointer"="all" }
attributes #1 = { noinline optnone }

!notes = !{!0, !1}
!0 = !{!"define { ;", i32 1, ptr @table}
!1 = distinct !{!1, !{}, null}
