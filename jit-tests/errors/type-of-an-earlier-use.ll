; error: 7:3: this has type `i32`, but is used as `i8`
define i8 @f(i32 %a) {
  br label %b
a2:
  ret i8 %x
b:
  %x = add i32 1, 2
  br label %a2
}
