; The NaNs share no bit of their payloads, and the result must still be a NaN.
define i1 @maxnum_of_two_nans(i32 %a) {
  %low = and i32 %a, 1
  %bits = or i32 %low, 2139095042
  %signalling = bitcast i32 %bits to float
  %max = call float @llvm.maxnum.f32(float %signalling, float 0x7FF8000000000000)
  %r = fcmp uno float %max, %max
  ret i1 %r
}
