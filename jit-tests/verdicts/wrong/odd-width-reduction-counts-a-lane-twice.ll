; The shuffle ladder adds lane 1 twice, so it is not a plain sum of the three lanes.
; Input v=<1,10,100>: src gives 121, tgt gives 111.

; verdict: wrong
define i32 @src(<3 x i32> %v) {
  %s1 = shufflevector <3 x i32> %v, <3 x i32> poison, <3 x i32> <i32 1, i32 2, i32 poison>
  %a1 = add <3 x i32> %v, %s1
  %s2 = shufflevector <3 x i32> %a1, <3 x i32> poison, <3 x i32> <i32 1, i32 poison, i32 poison>
  %a2 = add <3 x i32> %a1, %s2
  %r = extractelement <3 x i32> %a2, i64 0
  ret i32 %r
}

define i32 @tgt(<3 x i32> %v) {
  %r = call i32 @llvm.vector.reduce.add.v3i32(<3 x i32> %v)
  ret i32 %r
}

declare i32 @llvm.vector.reduce.add.v3i32(<3 x i32>)
