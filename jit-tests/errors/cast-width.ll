; error: 3:3: `zext` widens each integer
define void @f(i32 %a) {
  %b = zext i32 %a to i8
  ret void
}
