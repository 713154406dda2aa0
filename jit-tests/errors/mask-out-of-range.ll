; error: 3:48: mask element 4 is out of range
define void @f(<2 x i8> %v) {
  %s = shufflevector <2 x i8> %v, <2 x i8> %v, <2 x i32> <i32 0, i32 4>
  ret void
}
