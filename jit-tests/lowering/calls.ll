; Functions that calls.c calls, one for each way in which C passes something.

@squares = private constant [4 x i16] [i16 0, i16 1, i16 4, i16 9]

define <4 x float> @vectors(<4 x float> %a, float %scale, <4 x i32> %b) {
  %one = insertelement <4 x float> poison, float %scale, i32 0
  %all = shufflevector <4 x float> %one, <4 x float> poison, <4 x i32> zeroinitializer
  %floats = sitofp <4 x i32> %b to <4 x float>
  %r = call <4 x float> @llvm.fma.v4f32(<4 x float> %a, <4 x float> %all, <4 x float> %floats)
  ret <4 x float> %r
}

define <2 x i64> @vector_on_the_stack(double %a, double %b, double %c, double %d, double %e, double %f, double %g, double %h, double %i, <2 x i64> %v) {
  ret <2 x i64> %v
}

define signext i8 @small(i8 signext %a, i16 zeroext %b, i1 zeroext %negate) {
  %low = trunc i16 %b to i8
  %sum = add i8 %a, %low
  %negative = sub i8 0, %sum
  %r = select i1 %negate, i8 %negative, i8 %sum
  ret i8 %r
}

define i128 @long(i64 %a, i128 %b, i128 %c) {
  %quotient = sdiv i128 %b, %c
  %wide = zext i64 %a to i128
  %r = add i128 %quotient, %wide
  ret i128 %r
}

define half @halves(half %a, half %b) {
  %r = fmul half %a, %b
  ret half %r
}

define void @triple(ptr sret([3 x i64]) %out, i64 %x) {
  %first = insertvalue [3 x i64] [i64 0, i64 2, i64 3], i64 %x, 0
  store [3 x i64] %first, ptr %out
  ret void
}

define i16 @square(i32 %n) {
  %index = and i32 %n, 3
  %p = getelementptr i16, ptr @squares, i32 %index
  %r = load i16, ptr %p
  ret i16 %r
}

define <8 x i32> @wide(i32 %n, <8 x i32> %a) {
  %r = insertelement <8 x i32> %a, i32 %n, i32 5
  ret <8 x i32> %r
}
