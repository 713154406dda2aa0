; Line breaks mean nothing, numbers may have gaps, and a name may need quotes.

; reachable: 0 lane moves
define <2 x i8> @"one \22line\22"(<2 x i8> %"1", ptr %7) { "the entry": %10 = shufflevector <2 x i8> %"1", <2 x i8> poison, <2 x i32> <i32 1, i32 0> fence acquire add <2 x i8> %10, <i8 u0xFF, i8 200> /* } */ %"a b" = shufflevector
  <2 x i8> %11, <2 x i8> poison,
  <2 x i32> <i32 1, i32 0> store atomic i8 0, ptr %7 unordered, align 1 ret <2 x i8> %"a b" }

; The constants are laid out anew, so they are printed from their bits.
; reachable: 0 lane moves
; has: <float 0x7FF0000020000000, float 0x36A0000000000000, float -0.000000e+00, float 1.500000e+00>
define <4 x float> @floats(<4 x float> %a) {
  %r = shufflevector <4 x float> %a, <4 x float> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %signed = call <4 x float> @llvm.copysign.v4f32(<4 x float> <float 1.5, float -0.0, float 0x36A0000000000000, float 0x7FF0000020000000>, <4 x float> %r)
  %back = shufflevector <4 x float> %signed, <4 x float> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  ret <4 x float> %back
}

; Blocks and values are used before they are defined.
define i8 @forward(i1 %c) {
  br label %second
first:
  ret i8 %late
second:
  %late = phi i8 [ 0, %0 ], [ %next, %second ]
  %next = add i8 %late, 1
  br i1 %c, label %first, label %second
dead:
  %own = add i8 %own, %next
  unreachable
}
