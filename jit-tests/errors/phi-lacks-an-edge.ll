; error: 7:3: one value for each branch
define void @f(i1 %c) {
  br i1 %c, label %then, label %end
then:
  br label %end
end:
  %x = phi i32 [ 1, %then ]
  ret void
}
