; error: 3:12: `%next` is not defined
define void @f(i32 %a) {
  br label %next
}
