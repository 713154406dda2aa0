; A lane is read through a freeze only if it is neither poison nor undef.

; has: ret i32 0
define i32 @constant_lane_behind_freeze_and_bitcast(<2 x float> %v) {
  %w = shufflevector <2 x float> %v, <2 x float> poison, <4 x i32> <i32 0, i32 1, i32 poison, i32 poison>
  %s = shufflevector <4 x float> %w, <4 x float> <float poison, float poison, float 0.0, float undef>, <4 x i32> <i32 0, i32 1, i32 6, i32 7>
  %f = freeze <4 x float> %s
  %b = bitcast <4 x float> %f to <4 x i32>
  %r = extractelement <4 x i32> %b, i64 2
  ret i32 %r
}

; has: freeze
define i32 @lane_that_may_be_poison(<4 x i32> %v, i32 %x) {
  %i = insertelement <4 x i32> %v, i32 %x, i64 1
  %f = freeze <4 x i32> %i
  %r = extractelement <4 x i32> %f, i64 1
  ret i32 %r
}

; has: freeze
define i32 @undef_lane(<4 x i32> %v) {
  %i = insertelement <4 x i32> %v, i32 undef, i64 1
  %f = freeze <4 x i32> %i
  %r = extractelement <4 x i32> %f, i64 1
  ret i32 %r
}

; has: freeze
define i64 @wide_lane_with_one_defined_half(<4 x i32> %v) {
  %i = insertelement <4 x i32> %v, i32 7, i64 0
  %w = bitcast <4 x i32> %i to <2 x i64>
  %f = freeze <2 x i64> %w
  %r = extractelement <2 x i64> %f, i64 0
  ret i64 %r
}

; unchanged
define <4 x i32> @a_repeated_lane_is_not_frozen_twice(<4 x i32> %v) {
  %f = freeze <4 x i32> %v
  %r = shufflevector <4 x i32> %f, <4 x i32> poison, <4 x i32> <i32 0, i32 0, i32 2, i32 2>
  ret <4 x i32> %r
}
