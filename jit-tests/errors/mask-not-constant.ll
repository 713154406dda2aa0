; error: 3:58: a mask is a constant
define void @f(<2 x i8> %v, <2 x i32> %m) {
  %s = shufflevector <2 x i8> %v, <2 x i8> %v, <2 x i32> %m
  ret void
}
