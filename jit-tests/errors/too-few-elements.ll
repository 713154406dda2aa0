; error: 3:25: has 2 elements
define void @f(<2 x i8> %v) {
  %s = add <2 x i8> %v, <i8 1>
  ret void
}
