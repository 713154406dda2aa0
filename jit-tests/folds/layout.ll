; Partial wins, shared values, loops, and the steps that the worklist alone does not take.

; reachable: 1 lane moves
define <4 x i32> @one_shuffle_after_replaces_two_before(<4 x i32> %a, <4 x i32> %b) {
  %x = shufflevector <4 x i32> %a, <4 x i32> poison, <4 x i32> <i32 2, i32 0, i32 3, i32 1>
  %y = shufflevector <4 x i32> %b, <4 x i32> poison, <4 x i32> <i32 2, i32 0, i32 3, i32 1>
  %r = mul <4 x i32> %x, %y
  ret <4 x i32> %r
}

; reachable: 3 lane moves
define <4 x float> @cross_product(<4 x float> %a, <4 x float> %b) {
  %a1 = shufflevector <4 x float> %a, <4 x float> poison, <4 x i32> <i32 1, i32 2, i32 0, i32 3>
  %b2 = shufflevector <4 x float> %b, <4 x float> poison, <4 x i32> <i32 2, i32 0, i32 1, i32 3>
  %a2 = shufflevector <4 x float> %a, <4 x float> poison, <4 x i32> <i32 2, i32 0, i32 1, i32 3>
  %b1 = shufflevector <4 x float> %b, <4 x float> poison, <4 x i32> <i32 1, i32 2, i32 0, i32 3>
  %p = fmul <4 x float> %a1, %b2
  %q = fmul <4 x float> %a2, %b1
  %r = fsub <4 x float> %p, %q
  ret <4 x float> %r
}

; reachable: 0 lane moves
define void @transpose_scale_transpose(ptr %p, ptr %q) {
  %a = load <2 x double>, ptr %p
  %b = load <2 x double>, ptr %q
  %x = shufflevector <2 x double> %a, <2 x double> %b, <2 x i32> <i32 0, i32 2>
  %y = shufflevector <2 x double> %a, <2 x double> %b, <2 x i32> <i32 1, i32 3>
  %sx = fmul <2 x double> %x, <double 2.0, double 3.0>
  %sy = fmul <2 x double> %y, <double 4.0, double 5.0>
  %c = shufflevector <2 x double> %sx, <2 x double> %sy, <2 x i32> <i32 0, i32 2>
  %d = shufflevector <2 x double> %sx, <2 x double> %sy, <2 x i32> <i32 1, i32 3>
  store <2 x double> %c, ptr %p
  store <2 x double> %d, ptr %q
  ret void
}

; reachable: 0 lane moves
define <4 x i32> @loop_carried_value(<4 x i32> %init, ptr %p) {
entry:
  %start = shufflevector <4 x i32> %init, <4 x i32> poison, <4 x i32> <i32 1, i32 2, i32 3, i32 0>
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi <4 x i32> [ %start, %entry ], [ %new, %loop ]
  %at = getelementptr <4 x i32>, ptr %p, i64 %i
  %row = load <4 x i32>, ptr %at
  %turned = shufflevector <4 x i32> %row, <4 x i32> poison, <4 x i32> <i32 1, i32 2, i32 3, i32 0>
  %new = add <4 x i32> %sum, %turned
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, 4
  br i1 %done, label %exit, label %loop
exit:
  %r = shufflevector <4 x i32> %new, <4 x i32> poison, <4 x i32> <i32 3, i32 0, i32 1, i32 2>
  ret <4 x i32> %r
}

; has: add <4 x i32> %sum, %row
define <4 x i32> @shuffle_leaves_the_loop(ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi <4 x i32> [ zeroinitializer, %entry ], [ %new, %loop ]
  %at = getelementptr <4 x i32>, ptr %p, i64 %i
  %row = load <4 x i32>, ptr %at
  %turned = shufflevector <4 x i32> %row, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %new = add <4 x i32> %sum, %turned
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, 4
  br i1 %done, label %exit, label %loop
exit:
  ret <4 x i32> %new
}

; reachable: 0 lane moves
define <4 x i32> @arms_of_a_branch(i1 %c, <4 x i32> %a, <4 x i32> %b) {
entry:
  %x = shufflevector <4 x i32> %a, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  br i1 %c, label %then, label %join
then:
  %y = shufflevector <4 x i32> %b, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %s = add <4 x i32> %x, %y
  br label %join
never:
  %n = sub <4 x i32> %x, %x
  br label %join
join:
  %m = phi <4 x i32> [ %x, %entry ], [ %s, %then ], [ %n, %never ]
  %r = shufflevector <4 x i32> %m, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  ret <4 x i32> %r
}

; reachable: 0 lane moves
define <2 x float> @scalar_lanes_form_a_vector(<2 x float> %a, <2 x float> %b) {
  %a0 = extractelement <2 x float> %a, i32 0
  %a1 = extractelement <2 x float> %a, i32 1
  %b0 = extractelement <2 x float> %b, i32 0
  %b1 = extractelement <2 x float> %b, i32 1
  %s0 = fadd float %a0, %b0
  %s1 = fadd float %b1, %a1
  %v = insertelement <2 x float> poison, float %s0, i32 0
  %r = insertelement <2 x float> %v, float %s1, i32 1
  ret <2 x float> %r
}

; reachable: 0 lane moves
define <4 x i32> @an_assume_pins_no_layout(<4 x i32> %a) {
  %x = shufflevector <4 x i32> %a, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %small = icmp ult <4 x i32> %x, <i32 -1, i32 -2, i32 -3, i32 -4>
  %all = call i1 @llvm.vector.reduce.and.v4i1(<4 x i1> %small)
  call void @llvm.assume(i1 %all)
  %s = add <4 x i32> %x, <i32 1, i32 2, i32 3, i32 4>
  %r = shufflevector <4 x i32> %s, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  ret <4 x i32> %r
}

; reachable: 0 lane moves
; has: llvm.assume
define <4 x i32> @an_assume_on_untouched_values_stays(<4 x i32> %a, i32 %n) {
  %positive = icmp sgt i32 %n, 0
  call void @llvm.assume(i1 %positive)
  %x = shufflevector <4 x i32> %a, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %r = shufflevector <4 x i32> %x, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  ret <4 x i32> %r
}

; reachable: 0 lane moves
define <16 x i8> @constant_byte_shuffles_cancel(<16 x i8> %a) {
  %x = call <16 x i8> @llvm.x86.ssse3.pshuf.b.128(<16 x i8> %a, <16 x i8> <i8 3, i8 2, i8 1, i8 0, i8 7, i8 6, i8 5, i8 4, i8 11, i8 10, i8 9, i8 8, i8 15, i8 14, i8 13, i8 12>)
  %s = add <16 x i8> %x, splat (i8 1)
  %r = shufflevector <16 x i8> %s, <16 x i8> poison, <16 x i32> <i32 3, i32 2, i32 1, i32 0, i32 7, i32 6, i32 5, i32 4, i32 11, i32 10, i32 9, i32 8, i32 15, i32 14, i32 13, i32 12>
  ret <16 x i8> %r
}

; unchanged
define <4 x float> @a_needed_shuffle_stays(<4 x float> %a) {
  %x = shufflevector <4 x float> %a, <4 x float> poison, <4 x i32> <i32 1, i32 0, i32 3, i32 2>
  %r = fsub <4 x float> %a, %x
  ret <4 x float> %r
}

; reachable: 0 lane moves
define <4 x float> @unmodelled_lanewise_calls(<4 x float> %a, i32 %n) {
  %x = shufflevector <4 x float> %a, <4 x float> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %s = call noundef <4 x float> @llvm.sin.v4f32(<4 x float> %x)
  %p = call <4 x float> @llvm.powi.v4f32.i32(<4 x float> %s, i32 %n)
  %r = shufflevector <4 x float> %p, <4 x float> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  ret <4 x float> %r
}

; reachable: 0 lane moves
; has: <i32 0, i32 2, i32 0, i32 4>
define <4 x i32> @blend_with_an_operand(<4 x i32> %a) {
  %x = add nsw <4 x i32> %a, <i32 1, i32 2, i32 3, i32 4>
  %r = shufflevector <4 x i32> %a, <4 x i32> %x, <4 x i32> <i32 0, i32 5, i32 2, i32 7>
  ret <4 x i32> %r
}

; reachable: 0 lane moves
define <4 x i32> @blend_with_a_factor(<4 x i32> %a) {
  %x = mul <4 x i32> %a, splat (i32 3)
  %r = shufflevector <4 x i32> %x, <4 x i32> %a, <4 x i32> <i32 0, i32 5, i32 2, i32 7>
  ret <4 x i32> %r
}

; reachable: 0 lane moves
define <4 x i32> @one_lane_stepped(<4 x i32> %a) {
  %x = extractelement <4 x i32> %a, i32 2
  %y = sub nuw i32 %x, 5
  %r = insertelement <4 x i32> %a, i32 %y, i32 2
  ret <4 x i32> %r
}

; A product with 1.0 may change a NaN.
; unchanged
define <4 x float> @blend_with_a_float_operand(<4 x float> %a) {
  %x = fmul <4 x float> %a, splat (float 2.0)
  %r = shufflevector <4 x float> %x, <4 x float> %a, <4 x i32> <i32 0, i32 5, i32 2, i32 7>
  ret <4 x float> %r
}

; reachable: 0 lane moves
define <4 x i32> @constants_added_and_subtracted(<4 x i32> %a) {
  %x = add <4 x i32> %a, splat (i32 1)
  %y = sub nuw <4 x i32> %a, splat (i32 2)
  %r = shufflevector <4 x i32> %x, <4 x i32> %y, <4 x i32> <i32 0, i32 5, i32 2, i32 7>
  ret <4 x i32> %r
}

; reachable: 0 lane moves
define <4 x i32> @some_lanes_commuted(<4 x i32> %a, <4 x i32> %b) {
  %x = shufflevector <4 x i32> %a, <4 x i32> %b, <4 x i32> <i32 0, i32 5, i32 2, i32 7>
  %y = shufflevector <4 x i32> %a, <4 x i32> %b, <4 x i32> <i32 4, i32 1, i32 6, i32 3>
  %r = add <4 x i32> %x, %y
  ret <4 x i32> %r
}

; unchanged
define <4 x i32> @some_lanes_of_a_difference_swapped(<4 x i32> %a, <4 x i32> %b) {
  %x = shufflevector <4 x i32> %a, <4 x i32> %b, <4 x i32> <i32 0, i32 5, i32 2, i32 7>
  %y = shufflevector <4 x i32> %a, <4 x i32> %b, <4 x i32> <i32 4, i32 1, i32 6, i32 3>
  %r = sub <4 x i32> %x, %y
  ret <4 x i32> %r
}

; Each compare and its select are one instruction, which one select of a blended mask is not.
; unchanged
define <4 x i32> @minimum_beside_maximum(<4 x i32> %a, <4 x i32> %b) {
  %less = icmp slt <4 x i32> %a, %b
  %less.wide = sext <4 x i1> %less to <4 x i32>
  %less.again = trunc <4 x i32> %less.wide to <4 x i1>
  %low = select <4 x i1> %less.again, <4 x i32> %a, <4 x i32> %b
  %more = icmp sgt <4 x i32> %a, %b
  %more.wide = sext <4 x i1> %more to <4 x i32>
  %more.again = trunc <4 x i32> %more.wide to <4 x i1>
  %high = select <4 x i1> %more.again, <4 x i32> %a, <4 x i32> %b
  %r = shufflevector <4 x i32> %low, <4 x i32> %high, <4 x i32> <i32 0, i32 5, i32 2, i32 7>
  ret <4 x i32> %r
}
