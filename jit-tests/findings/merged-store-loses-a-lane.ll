; Merging the first four stores must leave the last its lane of the same bitcast.
; target: x86-64-v3
; passes: all
; verdict: wrong

define void @src(ptr %0, i16 %1, i64 %2, ptr %3) {
  %5 = bitcast i64 %2 to <4 x i16>
  %6 = extractelement <4 x i16> %5, i32 0
  %7 = getelementptr i8, ptr %0, i64 2
  store i16 %6, ptr %7, align 2
  %8 = extractelement <4 x i16> %5, i32 1
  %9 = getelementptr i8, ptr %0, i64 4
  store i16 %8, ptr %9, align 4
  %10 = getelementptr i8, ptr %0, i64 6
  store i16 0, ptr %10, align 2
  store i16 %1, ptr %0, align 16
  %11 = extractelement <4 x i16> %5, i32 3
  store i16 %11, ptr %3, align 2
  ret void
}

define void @tgt(ptr %0, i16 %1, i64 %2, ptr %3) {
  %5 = bitcast i64 %2 to <4 x i16>
  %6 = shufflevector <4 x i16> %5, <4 x i16> <i16 poison, i16 poison, i16 poison, i16 0>, <4 x i32> <i32 poison, i32 0, i32 1, i32 7>
  %7 = insertelement <4 x i16> %6, i16 %1, i64 0
  store <4 x i16> %7, ptr %0, align 16
  store i16 poison, ptr %3, align 2
  ret void
}
