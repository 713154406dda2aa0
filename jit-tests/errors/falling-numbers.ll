; error: 4:3: numbers must rise
define void @f(i32 %a) {
  %5 = add i32 1, 2
  %3 = add i32 1, 2
  ret void
}
