; error: 3:12: this function lacks `define` or `declare`
@g = global i8 0
defin void @f() {
  ret void
}
