; Functions on which the combiner once went wrong.

define <4 x float> @scalar_read_as_bytes_beside_constants(float %x, <4 x i8> %bytes) {
  %a = insertelement <4 x float> <float 1.0, float 0.5, float 2.0, float 0.25>, float %x, i32 1
  %f = bitcast <4 x i8> %bytes to float
  %r = insertelement <4 x float> %a, float %f, i8 0
  ret <4 x float> %r
}

; unchanged
define i32 @variable_index(<4 x i32> %v, i32 %i) {
  %r = extractelement <4 x i32> %v, i32 %i
  ret i32 %r
}

; reachable: 1 lane moves
define <4 x i32> @operands_that_agree_in_one_lane_only(<4 x i32> %a) {
  %x = shufflevector <4 x i32> %a, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %y = shufflevector <4 x i32> %a, <4 x i32> poison, <4 x i32> <i32 2, i32 3, i32 1, i32 0>
  %s = add <4 x i32> %x, %y
  %r = shufflevector <4 x i32> %s, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  ret <4 x i32> %r
}
