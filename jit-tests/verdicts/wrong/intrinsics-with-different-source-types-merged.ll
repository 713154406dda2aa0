; Same intrinsic and result type but different source types; tgt forces one type and loses precision.
; Input d=<16777217.0,0.0> f=<0.0,0.0>: lane 0 is 16777217 in src and 16777216 in tgt.

; verdict: wrong
define <4 x i64> @src(<2 x double> %d, <2 x float> %f) {
  %x = call <2 x i64> @llvm.fptosi.sat.v2i64.v2f64(<2 x double> %d)
  %y = call <2 x i64> @llvm.fptosi.sat.v2i64.v2f32(<2 x float> %f)
  %r = shufflevector <2 x i64> %x, <2 x i64> %y, <4 x i32> <i32 0, i32 2, i32 1, i32 3>
  ret <4 x i64> %r
}

define <4 x i64> @tgt(<2 x double> %d, <2 x float> %f) {
  %n = fptrunc <2 x double> %d to <2 x float>
  %s = shufflevector <2 x float> %n, <2 x float> %f, <4 x i32> <i32 0, i32 2, i32 1, i32 3>
  %r = call <4 x i64> @llvm.fptosi.sat.v4i64.v4f32(<4 x float> %s)
  ret <4 x i64> %r
}

declare <2 x i64> @llvm.fptosi.sat.v2i64.v2f64(<2 x double>)
declare <2 x i64> @llvm.fptosi.sat.v2i64.v2f32(<2 x float>)
declare <4 x i64> @llvm.fptosi.sat.v4i64.v4f32(<4 x float>)
