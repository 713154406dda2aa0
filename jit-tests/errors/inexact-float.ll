; error: 3:19: no `float` has exactly this value
define void @f(i32 %a) {
  %s = fneg float 0.1
  ret void
}
