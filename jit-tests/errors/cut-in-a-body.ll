; error: 2:24: never closed
define void @f(i32 %a) {
  %b = add i32 %a,
