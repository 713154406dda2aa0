; error: 3:3: `fadd` works on floats
define void @f(i32 %a) {
  %b = fadd i32 %a, %a
  ret void
}
