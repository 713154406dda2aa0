; error: 3:3: cannot have the flag `exact`
define void @f(i32 %a) {
  %b = add exact i32 %a, %a
  ret void
}
