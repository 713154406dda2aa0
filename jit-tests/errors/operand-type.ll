; error: 3:19: `%a` has type `i32`, not `i64`
define void @f(i32 %a) {
  %b = add i64 1, %a
  ret void
}
