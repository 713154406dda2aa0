; A lane under `nsz` was computed twice, so that its copies could be zeros of different signs.
; target: x86-64-v2
; passes: all
; verdict: wrong

define { <4 x double>, <4 x double> } @src(<4 x i1> %0, <4 x double> %1, <3 x double> %2, double %3, double %4, double %5, double %6, { <4 x double>, <4 x double> } %7) {
  %9 = extractelement <4 x i1> %0, i32 3
  %10 = select nsz i1 %9, double %3, double %4
  %11 = insertelement <4 x double> poison, double %10, i32 3
  %12 = extractelement <4 x i1> %0, i32 0
  %13 = select nsz i1 %12, double %5, double %6
  %14 = shufflevector <4 x double> %1, <4 x double> poison, <3 x i32> <i32 1, i32 0, i32 0>
  %15 = select <3 x i1> zeroinitializer, <3 x double> zeroinitializer, <3 x double> %14
  %16 = shufflevector <3 x double> %2, <3 x double> %15, <4 x i32> <i32 4, i32 3, i32 1, i32 0>
  %17 = shufflevector <4 x double> %11, <4 x double> %16, <4 x i32> <i32 4, i32 2, i32 2, i32 3>
  %18 = insertelement <4 x double> %11, double %13, i32 0
  %19 = insertvalue { <4 x double>, <4 x double> } %7, <4 x double> %17, 0
  %20 = insertvalue { <4 x double>, <4 x double> } %19, <4 x double> %18, 1
  ret { <4 x double>, <4 x double> } %20
}

define { <4 x double>, <4 x double> } @tgt(<4 x i1> %0, <4 x double> %1, <3 x double> %2, double %3, double %4, double %5, double %6, { <4 x double>, <4 x double> } %7) {
  %9 = insertelement <4 x double> poison, double %5, i64 0
  %10 = insertelement <4 x double> %9, double %3, i64 3
  %11 = insertelement <4 x double> poison, double %6, i64 0
  %12 = insertelement <4 x double> %11, double %4, i64 3
  %13 = select nsz <4 x i1> %0, <4 x double> %10, <4 x double> %12
  %14 = shufflevector <4 x i1> %0, <4 x i1> <i1 false, i1 poison, i1 poison, i1 poison>, <4 x i32> <i32 4, i32 poison, i32 poison, i32 3>
  %15 = shufflevector <4 x double> %10, <4 x double> <double 0.000000e+00, double poison, double poison, double poison>, <4 x i32> <i32 4, i32 poison, i32 poison, i32 3>
  %16 = shufflevector <4 x double> %1, <4 x double> %12, <4 x i32> <i32 0, i32 poison, i32 poison, i32 7>
  %17 = select <4 x i1> %14, <4 x double> %15, <4 x double> %16
  %18 = insertvalue { <4 x double>, <4 x double> } %7, <4 x double> %17, 0
  %19 = insertvalue { <4 x double>, <4 x double> } %18, <4 x double> %13, 1
  ret { <4 x double>, <4 x double> } %19
}
