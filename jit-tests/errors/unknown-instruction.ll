; error: 3:8: expected an instruction, found `shuffle`
define void @f(<2 x i8> %v) {
  %s = shuffle <2 x i8> %v
  ret void
}
