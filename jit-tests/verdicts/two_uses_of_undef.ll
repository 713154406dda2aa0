; %10 comes from undef and is used twice, so its copies may differ. This right rewrite was once refuted.
; A proof would be better than today's verdict.

; verdict: unknown
define { <8 x i8>, <8 x i8> } @src(<2 x i8> %0, <2 x i8> %1, <2 x i8> %2, { <8 x i8>, <8 x i8> } %3) {
  %5 = shufflevector <8 x i8> poison, <8 x i8> poison, <2 x i32> <i32 0, i32 1>
  %6 = ashr <2 x i8> zeroinitializer, %2
  %7 = ashr <2 x i8> <i8 0, i8 undef>, %0
  %8 = add <2 x i8> <i8 poison, i8 0>, <i8 7, i8 poison>
  %9 = shufflevector <2 x i8> %5, <2 x i8> %6, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  %10 = shufflevector <2 x i8> %7, <2 x i8> %8, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  %11 = shufflevector <4 x i8> %9, <4 x i8> %10, <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7>
  %12 = ashr <2 x i8> zeroinitializer, %1
  %13 = shufflevector <2 x i8> %5, <2 x i8> %12, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  %14 = shufflevector <4 x i8> %13, <4 x i8> %10, <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7>
  %15 = insertvalue { <8 x i8>, <8 x i8> } %3, <8 x i8> %14, 0
  %16 = insertvalue { <8 x i8>, <8 x i8> } %15, <8 x i8> %11, 1
  ret { <8 x i8>, <8 x i8> } %16
}

define { <8 x i8>, <8 x i8> } @tgt(<2 x i8> %0, <2 x i8> %1, <2 x i8> %2, { <8 x i8>, <8 x i8> } %3) {
  %5 = shufflevector <2 x i8> %2, <2 x i8> %0, <8 x i32> <i32 poison, i32 poison, i32 0, i32 1, i32 2, i32 3, i32 poison, i32 poison>
  %6 = ashr <8 x i8> <i8 poison, i8 poison, i8 0, i8 0, i8 0, i8 undef, i8 poison, i8 poison>, %5
  %7 = shufflevector <2 x i8> %1, <2 x i8> %0, <8 x i32> <i32 poison, i32 poison, i32 0, i32 1, i32 2, i32 3, i32 poison, i32 poison>
  %8 = ashr <8 x i8> <i8 poison, i8 poison, i8 0, i8 0, i8 0, i8 undef, i8 poison, i8 poison>, %7
  %9 = insertvalue { <8 x i8>, <8 x i8> } %3, <8 x i8> %8, 0
  %10 = insertvalue { <8 x i8>, <8 x i8> } %9, <8 x i8> %6, 1
  ret { <8 x i8>, <8 x i8> } %10
}
