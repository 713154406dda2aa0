; error: 4:3: other than the entry
define void @f(i32 %a) {
entry:
  br label %entry
}
