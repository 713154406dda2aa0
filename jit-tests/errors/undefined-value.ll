; error: 3:20: `%b` is not defined
define void @f(i32 %a) {
  %c = add i32 %a, %b
  ret void
}
