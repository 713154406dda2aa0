; error: 3:3: `%a` is defined twice
define void @f(i32 %a) {
  %a = add i32 1, 2
  ret void
}
