; The lane-pair worklist alone: its leaves, and where it must stop.

; passes: identity
; reachable: 0 lane moves
; has: add <4 x i32> %a, %b
define <4 x i32> @identity_leaves(<4 x i32> %a, <4 x i32> %b) {
  %x = shufflevector <4 x i32> %a, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %y = shufflevector <4 x i32> %b, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %s = add <4 x i32> %x, %y
  %r = shufflevector <4 x i32> %s, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  ret <4 x i32> %r
}

; passes: identity
; reachable: 1 lane moves
define <4 x float> @splat_leaf(<4 x float> %a, <4 x float> %b) {
  %x = shufflevector <4 x float> %a, <4 x float> poison, <4 x i32> <i32 1, i32 0, i32 3, i32 2>
  %k = shufflevector <4 x float> %b, <4 x float> poison, <4 x i32> <i32 2, i32 2, i32 2, i32 2>
  %m = fmul <4 x float> %x, %k
  %r = shufflevector <4 x float> %m, <4 x float> poison, <4 x i32> <i32 1, i32 0, i32 3, i32 2>
  ret <4 x float> %r
}

; passes: identity
; has: <i32 4, i32 3, i32 2, i32 1>
; lacks: shufflevector
define <4 x i32> @constant_leaf(<4 x i32> %a) {
  %x = shufflevector <4 x i32> %a, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %s = sub <4 x i32> %x, <i32 1, i32 2, i32 3, i32 4>
  %r = shufflevector <4 x i32> %s, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  ret <4 x i32> %r
}

; passes: identity
; reachable: 1 lane moves
define <8 x i32> @concatenation_leaf(<8 x i32> %a, <4 x i32> %p, <4 x i32> %q) {
  %low = shufflevector <8 x i32> %a, <8 x i32> poison, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  %high = shufflevector <8 x i32> %a, <8 x i32> poison, <4 x i32> <i32 4, i32 5, i32 6, i32 7>
  %l = add <4 x i32> %low, %p
  %h = add <4 x i32> %high, %q
  %r = shufflevector <4 x i32> %l, <4 x i32> %h, <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7>
  ret <8 x i32> %r
}

; passes: identity
; reachable: 1 lane moves
define <4 x i32> @one_value_in_order_and_as_a_splat(<4 x i32> %v) {
  %rev = shufflevector <4 x i32> %v, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %first = shufflevector <4 x i32> %v, <4 x i32> poison, <4 x i32> <i32 0, i32 0, i32 0, i32 0>
  %m = mul <4 x i32> %rev, %first
  %r = shufflevector <4 x i32> %m, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  ret <4 x i32> %r
}

; passes: identity
; has: add nuw <4 x i8> %a, %b
define <4 x i8> @merged_halves_keep_only_common_flags(<4 x i8> %a, <4 x i8> %b) {
  %ae = shufflevector <4 x i8> %a, <4 x i8> poison, <2 x i32> <i32 0, i32 2>
  %ao = shufflevector <4 x i8> %a, <4 x i8> poison, <2 x i32> <i32 1, i32 3>
  %be = shufflevector <4 x i8> %b, <4 x i8> poison, <2 x i32> <i32 0, i32 2>
  %bo = shufflevector <4 x i8> %b, <4 x i8> poison, <2 x i32> <i32 1, i32 3>
  %e = add nuw nsw <2 x i8> %ae, %be
  %o = add nuw <2 x i8> %ao, %bo
  %r = shufflevector <2 x i8> %e, <2 x i8> %o, <4 x i32> <i32 0, i32 2, i32 1, i32 3>
  ret <4 x i8> %r
}

; passes: identity
; unchanged
define <4 x i32> @different_operations_stay_apart(<4 x i32> %a, <4 x i32> %b) {
  %s = add <4 x i32> %a, %b
  %d = sub <4 x i32> %a, %b
  %r = shufflevector <4 x i32> %s, <4 x i32> %d, <4 x i32> <i32 0, i32 5, i32 2, i32 7>
  ret <4 x i32> %r
}

; passes: identity
; has: udiv <4 x i16> %n, %d
define <4 x i16> @a_poison_lane_never_reaches_a_divisor(<4 x i16> %n, <4 x i16> %d) {
  %x = shufflevector <4 x i16> %n, <4 x i16> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %y = shufflevector <4 x i16> %d, <4 x i16> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %q = udiv <4 x i16> %x, %y
  %r = shufflevector <4 x i16> %q, <4 x i16> poison, <4 x i32> <i32 3, i32 poison, i32 1, i32 0>
  ret <4 x i16> %r
}

; passes: identity
; reachable: 0 lane moves
; lacks: xor <2 x i64>
define <4 x i32> @bitwise_operation_is_redone_at_the_narrower_width(<4 x i32> %v, <4 x i32> %u) {
  %vs = shufflevector <4 x i32> %v, <4 x i32> poison, <4 x i32> <i32 1, i32 2, i32 3, i32 0>
  %us = shufflevector <4 x i32> %u, <4 x i32> poison, <4 x i32> <i32 1, i32 2, i32 3, i32 0>
  %a = bitcast <4 x i32> %vs to <2 x i64>
  %b = bitcast <4 x i32> %us to <2 x i64>
  %x = xor <2 x i64> %a, %b
  %y = bitcast <2 x i64> %x to <4 x i32>
  %r = shufflevector <4 x i32> %y, <4 x i32> poison, <4 x i32> <i32 3, i32 0, i32 1, i32 2>
  ret <4 x i32> %r
}

; passes: identity
; unchanged
define <4 x i32> @a_carry_crosses_narrower_lanes(<4 x i32> %v, <2 x i64> %b) {
  %vs = shufflevector <4 x i32> %v, <4 x i32> poison, <4 x i32> <i32 1, i32 2, i32 3, i32 0>
  %a = bitcast <4 x i32> %vs to <2 x i64>
  %x = add <2 x i64> %a, %b
  %y = bitcast <2 x i64> %x to <4 x i32>
  %r = shufflevector <4 x i32> %y, <4 x i32> poison, <4 x i32> <i32 3, i32 0, i32 1, i32 2>
  ret <4 x i32> %r
}
