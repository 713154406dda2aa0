; Lane order is irrelevant to an any-lane test only if the shuffle moves whole tested lanes; this one splits them.
; Input v=<-1,0,0,0>: src gives 1, tgt gives 0.

; verdict: wrong
define i1 @src(<4 x i16> %v) {
  %s = shufflevector <4 x i16> %v, <4 x i16> poison, <4 x i32> <i32 1, i32 0, i32 3, i32 2>
  %w = bitcast <4 x i16> %s to <2 x i32>
  %n = icmp slt <2 x i32> %w, zeroinitializer
  %k = bitcast <2 x i1> %n to i2
  %r = icmp ne i2 %k, 0
  ret i1 %r
}

define i1 @tgt(<4 x i16> %v) {
  %w = bitcast <4 x i16> %v to <2 x i32>
  %n = icmp slt <2 x i32> %w, zeroinitializer
  %k = bitcast <2 x i1> %n to i2
  %r = icmp ne i2 %k, 0
  ret i1 %r
}
