; Both sides are compares with zero, but on different lane widths, so one compare cannot serve both.
; Input a=<0,0,0,0> b=<0,1>: src gives <-1,0>, tgt gives <-1,-65536>.

; verdict: wrong
define <2 x i32> @src(<4 x i16> %a, <2 x i32> %b) {
  %ca = icmp eq <4 x i16> %a, zeroinitializer
  %ma = sext <4 x i1> %ca to <4 x i16>
  %wa = bitcast <4 x i16> %ma to <2 x i32>
  %cb = icmp eq <2 x i32> %b, zeroinitializer
  %mb = sext <2 x i1> %cb to <2 x i32>
  %r = shufflevector <2 x i32> %wa, <2 x i32> %mb, <2 x i32> <i32 0, i32 3>
  ret <2 x i32> %r
}

define <2 x i32> @tgt(<4 x i16> %a, <2 x i32> %b) {
  %nb = bitcast <2 x i32> %b to <4 x i16>
  %mix = shufflevector <4 x i16> %a, <4 x i16> %nb, <4 x i32> <i32 0, i32 1, i32 6, i32 7>
  %c = icmp eq <4 x i16> %mix, zeroinitializer
  %m = sext <4 x i1> %c to <4 x i16>
  %r = bitcast <4 x i16> %m to <2 x i32>
  ret <2 x i32> %r
}
