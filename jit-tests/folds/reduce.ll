; Reductions take their lanes in any order, except float sums and products without `reassoc`.

; reachable: 0 lane moves
define i32 @order_is_free(<4 x i32> %a, <4 x i32> %b) {
  %x = shufflevector <4 x i32> %a, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %y = shufflevector <4 x i32> %b, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %m = mul <4 x i32> %x, %y
  %r = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %m)
  ret i32 %r
}

; unchanged
define i32 @a_repeated_lane_counts_twice(<4 x i32> %a) {
  %x = shufflevector <4 x i32> %a, <4 x i32> poison, <4 x i32> <i32 0, i32 0, i32 2, i32 3>
  %r = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %x)
  ret i32 %r
}

; unchanged
define float @float_order_matters(<4 x float> %a) {
  %x = shufflevector <4 x float> %a, <4 x float> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %r = call float @llvm.vector.reduce.fadd.v4f32(float 0.0, <4 x float> %x)
  ret float %r
}

; reachable: 0 lane moves
; has: llvm.vector.reduce.add
define i32 @ladder(<4 x i32> %a, <4 x i32> %b) {
  %v = add <4 x i32> %a, %b
  %h = shufflevector <4 x i32> %v, <4 x i32> poison, <4 x i32> <i32 2, i32 3, i32 poison, i32 poison>
  %s = add <4 x i32> %v, %h
  %t = shufflevector <4 x i32> %s, <4 x i32> poison, <4 x i32> <i32 1, i32 poison, i32 poison, i32 poison>
  %u = add <4 x i32> %s, %t
  %r = extractelement <4 x i32> %u, i32 0
  ret i32 %r
}

; reachable: 0 lane moves
; has: llvm.vector.reduce.xor
define i32 @chain_of_scalars(<4 x i32> %v) {
  %e0 = extractelement <4 x i32> %v, i32 0
  %e1 = extractelement <4 x i32> %v, i32 1
  %e2 = extractelement <4 x i32> %v, i32 2
  %e3 = extractelement <4 x i32> %v, i32 3
  %s = xor i32 %e0, %e1
  %t = xor i32 %s, %e2
  %r = xor i32 %t, %e3
  ret i32 %r
}

; lacks: llvm.vector.reduce.add.v3i32
define i32 @ladder_that_meets_a_lane_twice(<3 x i32> %v) {
  %h = shufflevector <3 x i32> %v, <3 x i32> poison, <3 x i32> <i32 1, i32 2, i32 poison>
  %s = add <3 x i32> %v, %h
  %t = shufflevector <3 x i32> %s, <3 x i32> poison, <3 x i32> <i32 1, i32 poison, i32 poison>
  %u = add <3 x i32> %s, %t
  %r = extractelement <3 x i32> %u, i32 0
  ret i32 %r
}

; reachable: 0 lane moves
; has: llvm.vector.reduce.add.v4i32
define i32 @chain_with_a_start_value(<4 x i32> %v, i32 %s) {
  %a = extractelement <4 x i32> %v, i32 0
  %b = extractelement <4 x i32> %v, i32 1
  %c = extractelement <4 x i32> %v, i32 2
  %d = extractelement <4 x i32> %v, i32 3
  %t = add nsw i32 %s, %a
  %u = add i32 %t, %b
  %w = add i32 %u, %c
  %r = add i32 %w, %d
  ret i32 %r
}

; reachable: 0 lane moves
define i32 @chain_with_scalars_in_between(<4 x i32> %v, i32 %s) {
  %a = extractelement <4 x i32> %v, i32 0
  %b = extractelement <4 x i32> %v, i32 1
  %c = extractelement <4 x i32> %v, i32 2
  %d = extractelement <4 x i32> %v, i32 3
  %t = xor i32 %a, 5
  %u = xor i32 %t, %b
  %k = mul i32 %s, %s
  %x = xor i32 %u, %k
  %w = xor i32 %x, %c
  %r = xor i32 %w, %d
  ret i32 %r
}

; unchanged
define i32 @chain_that_skips_a_lane(<4 x i32> %v, i32 %s) {
  %a = extractelement <4 x i32> %v, i32 0
  %d = extractelement <4 x i32> %v, i32 3
  %t = add i32 %s, %a
  %r = add i32 %t, %d
  ret i32 %r
}

; reachable: 0 lane moves
define i1 @any_lane(<4 x i32> %a) {
  %x = shufflevector <4 x i32> %a, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %c = icmp slt <4 x i32> %x, zeroinitializer
  %m = bitcast <4 x i1> %c to i4
  %r = icmp ne i4 %m, 0
  ret i1 %r
}

; reachable: 0 lane moves
define i1 @all_lanes(<4 x i32> %a) {
  %x = shufflevector <4 x i32> %a, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %c = icmp slt <4 x i32> %x, zeroinitializer
  %m = bitcast <4 x i1> %c to i4
  %w = zext i4 %m to i32
  %r = icmp eq i32 %w, 15
  ret i1 %r
}

; reachable: 0 lane moves
define i4 @count_of_lanes(<4 x i32> %a) {
  %x = shufflevector <4 x i32> %a, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %c = icmp slt <4 x i32> %x, zeroinitializer
  %m = bitcast <4 x i1> %c to i4
  %r = call i4 @llvm.ctpop.i4(i4 %m)
  ret i4 %r
}

; reachable: 1 lane moves
; has: shufflevector
define i1 @some_lanes(<4 x i32> %a) {
  %x = shufflevector <4 x i32> %a, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %c = icmp slt <4 x i32> %x, zeroinitializer
  %m = bitcast <4 x i1> %c to i4
  %r = icmp eq i4 %m, 3
  ret i1 %r
}

; reachable: 1 lane moves
; has: shufflevector
define i1 @mask_that_is_also_stored(<4 x i32> %a, ptr %p) {
  %x = shufflevector <4 x i32> %a, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %c = icmp slt <4 x i32> %x, zeroinitializer
  %m = bitcast <4 x i1> %c to i4
  %w = zext i4 %m to i8
  store i8 %w, ptr %p
  %r = icmp ne i4 %m, 0
  ret i1 %r
}

; A flag looks at the highest bit.
; has: shufflevector
define i1 @mask_under_a_flag(<4 x i32> %a) {
  %x = shufflevector <4 x i32> %a, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %c = icmp slt <4 x i32> %x, zeroinitializer
  %m = bitcast <4 x i1> %c to i4
  %w = zext nneg i4 %m to i8
  %r = icmp ne i8 %w, 0
  ret i1 %r
}

; reachable: 0 lane moves
define float @reassociated_sum(<4 x float> %a, float %s) {
  %x = shufflevector <4 x float> %a, <4 x float> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %y = fmul <4 x float> %x, %x
  %r = call reassoc ninf float @llvm.vector.reduce.fadd.v4f32(float %s, <4 x float> %y)
  ret float %r
}

; reachable: 0 lane moves
define float @float_maximum(<4 x float> %a) {
  %x = shufflevector <4 x float> %a, <4 x float> poison, <4 x i32> <i32 1, i32 2, i32 3, i32 0>
  %r = call float @llvm.vector.reduce.fmax.v4f32(<4 x float> %x)
  ret float %r
}

; reachable: 1 lane moves
define float @start_value_from_the_same_vector(<4 x float> %a) {
  %x = shufflevector <4 x float> %a, <4 x float> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %y = fmul <4 x float> %x, %x
  %s = extractelement <4 x float> %y, i32 3
  %r = call reassoc float @llvm.vector.reduce.fmul.v4f32(float %s, <4 x float> %y)
  ret float %r
}
