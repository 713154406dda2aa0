; The fold once depended on the numbers of values, so that its printed result folded again.

; target: x86-64-v2
define void @settles(ptr %0, i32 %1, i64 %2, i32 %3, ptr %4, ptr %5) {
  %7 = load <2 x i32>, ptr %5, align 4
  %8 = insertelement <2 x i32> %7, i32 %1, i8 0
  %9 = shufflevector <2 x i32> %8, <2 x i32> poison, <2 x i32> <i32 1, i32 0>
  %10 = shufflevector <2 x i32> %8, <2 x i32> poison, <2 x i32> <i32 1, i32 0>
  %11 = mul <2 x i32> %9, %10
  %12 = shufflevector <2 x i32> %11, <2 x i32> poison, <2 x i32> <i32 1, i32 0>
  %13 = bitcast i64 %2 to <2 x i32>
  %14 = getelementptr i8, ptr %0, i64 0
  %15 = load <2 x i32>, ptr %14, align 4
  store i32 %3, ptr %4, align 8
  %16 = shufflevector <2 x i32> %13, <2 x i32> poison, <1 x i32> zeroinitializer
  %17 = shufflevector <2 x i32> %15, <2 x i32> poison, <1 x i32> zeroinitializer
  %18 = mul <1 x i32> %16, %17
  %19 = shufflevector <2 x i32> %13, <2 x i32> poison, <1 x i32> <i32 1>
  %20 = extractelement <2 x i32> %15, i32 1
  %21 = insertelement <1 x i32> zeroinitializer, i32 %20, i32 0
  %22 = mul <1 x i32> %19, %21
  %23 = shufflevector <1 x i32> %18, <1 x i32> %22, <2 x i32> <i32 0, i32 1>
  %24 = add <2 x i32> %12, %23
  %25 = extractelement <2 x i32> %24, i32 1
  store i32 %25, ptr %0, align 4
  %26 = extractelement <2 x i32> %24, i32 0
  store i32 %26, ptr %0, align 8
  ret void
}
