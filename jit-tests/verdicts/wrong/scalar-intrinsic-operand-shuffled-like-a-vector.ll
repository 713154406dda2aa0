; The exponent is one scalar for all lanes; tgt treats it as lane 0 of a vector and permutes it.
; Input v=<1.0,3.0> k=2: src gives <12.0,12.0>, tgt gives <poison,poison>.

; verdict: wrong
define <2 x double> @src(<2 x double> %v, i32 %k) {
  %l = call <2 x double> @llvm.ldexp.v2f64.i32(<2 x double> %v, i32 %k)
  %r = shufflevector <2 x double> %l, <2 x double> poison, <2 x i32> <i32 1, i32 1>
  ret <2 x double> %r
}

define <2 x double> @tgt(<2 x double> %v, i32 %k) {
  %k0 = insertelement <2 x i32> poison, i32 %k, i64 0
  %ks = shufflevector <2 x i32> %k0, <2 x i32> poison, <2 x i32> <i32 1, i32 1>
  %vs = shufflevector <2 x double> %v, <2 x double> poison, <2 x i32> <i32 1, i32 1>
  %r = call <2 x double> @llvm.ldexp.v2f64.v2i32(<2 x double> %vs, <2 x i32> %ks)
  ret <2 x double> %r
}

declare <2 x double> @llvm.ldexp.v2f64.i32(<2 x double>, i32)
declare <2 x double> @llvm.ldexp.v2f64.v2i32(<2 x double>, <2 x i32>)
