; error: 2:16: the type `%pair` is not defined
define void @f(%pair %p) {
  ret void
}
