; error: 3:13: `@g` is not defined
define void @f(i32 %a) {
  call void @g()
  ret void
}
