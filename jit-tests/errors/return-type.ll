; error: 3:3: the function returns `i8`
define i8 @f(i32 %a) {
  ret i32 %a
}
