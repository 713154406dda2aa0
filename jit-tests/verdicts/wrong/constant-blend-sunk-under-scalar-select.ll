; Lane 0 of src is a constant whatever the condition is; in tgt a poison condition poisons it too.
; Input c=poison v=<1,2>: src gives <99,poison>, tgt gives <poison,poison>.

; verdict: wrong
define <2 x i32> @src(i1 %c, <2 x i32> %v) {
  %s = select i1 %c, <2 x i32> %v, <2 x i32> <i32 5, i32 6>
  %r = shufflevector <2 x i32> %s, <2 x i32> <i32 99, i32 98>, <2 x i32> <i32 2, i32 1>
  ret <2 x i32> %r
}

define <2 x i32> @tgt(i1 %c, <2 x i32> %v) {
  %t = shufflevector <2 x i32> %v, <2 x i32> <i32 99, i32 98>, <2 x i32> <i32 2, i32 1>
  %r = select i1 %c, <2 x i32> %t, <2 x i32> <i32 99, i32 6>
  ret <2 x i32> %r
}
