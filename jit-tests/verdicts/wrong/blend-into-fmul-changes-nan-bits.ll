; Lane 0 was copied bit for bit; multiplying it by 1.0 may change a NaN. The bitcasts make the bits visible.
; Input bits=<0x7FF0000000000001,0>: lane 0 must stay as it is, tgt may quiet it or change its sign or payload.

; verdict: wrong
define <2 x i64> @src(<2 x i64> %bits) {
  %v = bitcast <2 x i64> %bits to <2 x double>
  %m = fmul <2 x double> %v, <double 3.0, double 5.0>
  %s = shufflevector <2 x double> %v, <2 x double> %m, <2 x i32> <i32 0, i32 3>
  %r = bitcast <2 x double> %s to <2 x i64>
  ret <2 x i64> %r
}

define <2 x i64> @tgt(<2 x i64> %bits) {
  %v = bitcast <2 x i64> %bits to <2 x double>
  %m = fmul <2 x double> %v, <double 1.0, double 5.0>
  %r = bitcast <2 x double> %m to <2 x i64>
  ret <2 x i64> %r
}
