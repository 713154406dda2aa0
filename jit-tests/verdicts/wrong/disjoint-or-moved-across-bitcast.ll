; An overlap in one narrow lane poisons only that lane; on the wide value it poisons all of them.
; Input x=16: src gives <poison,32,64,8>, tgt gives all poison.

; verdict: wrong
define <4 x i8> @src(i32 %x) {
  %v = bitcast i32 %x to <4 x i8>
  %r = or disjoint <4 x i8> %v, <i8 16, i8 32, i8 64, i8 8>
  ret <4 x i8> %r
}

define <4 x i8> @tgt(i32 %x) {
  %o = or disjoint i32 %x, 138420240
  %r = bitcast i32 %o to <4 x i8>
  ret <4 x i8> %r
}
