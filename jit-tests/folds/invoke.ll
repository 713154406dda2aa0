; No move can be hoisted into the block of the invoke that it reads.

declare <16 x i8> @g()
declare i32 @pers(...)
declare i1 @use(<16 x i8>)

define void @move_of_an_invoke_that_enters_a_loop() personality ptr @pers {
entry:
  %v = invoke <16 x i8> @g() to label %loop unwind label %pad
loop:
  %s = call <16 x i8> @llvm.x86.ssse3.pshuf.b.128(<16 x i8> %v, <16 x i8> <i8 3, i8 2, i8 1, i8 0, i8 7, i8 6, i8 5, i8 4, i8 11, i8 10, i8 9, i8 8, i8 15, i8 14, i8 13, i8 12>)
  %c = call i1 @use(<16 x i8> %s)
  br i1 %c, label %loop, label %out
out:
  ret void
pad:
  %l = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %l
}
