; NaN bits, signed zeros and fast-math flags.

; Arithmetic may leave a NaN as it is.
; verdict: tested
define float @src_identity(float %a, float %b, float %c) {
  %r = fmul float %a, 1.0
  ret float %r
}

define float @tgt_identity(float %a, float %b, float %c) {
  ret float %a
}

; But it need not.
; verdict: wrong
define float @src_quieted(float %a, float %b, float %c) {
  ret float %a
}

define float @tgt_quieted(float %a, float %b, float %c) {
  %r = fmul float %a, 1.0
  ret float %r
}

; Adding zero changes the sign of -0.0.
; verdict: wrong
define float @src_zero(float %a, float %b, float %c) {
  %r = fadd float %a, 0.0
  ret float %r
}

define float @tgt_zero(float %a, float %b, float %c) {
  ret float %a
}

; Under nsz that is allowed.
; verdict: tested
define float @src_nsz(float %a, float %b, float %c) {
  %r = fadd nsz float %a, 0.0
  ret float %r
}

define float @tgt_nsz(float %a, float %b, float %c) {
  ret float %a
}

; A licence cannot be added.
; verdict: wrong
define float @src_nsz_added(float %a, float %b, float %c) {
  %r = fadd float %a, %b
  ret float %r
}

define float @tgt_nsz_added(float %a, float %b, float %c) {
  %r = fadd nsz float %a, %b
  ret float %r
}

; Any can be dropped.
; verdict: proved
define float @src_dropped(float %a, float %b, float %c) {
  %r = fadd fast float %a, %b
  ret float %r
}

define float @tgt_dropped(float %a, float %b, float %c) {
  %r = fadd nnan contract float %b, %a
  ret float %r
}

; Addition is not associative.
; verdict: wrong
define float @src_ordered(float %a, float %b, float %c) {
  %s = fadd float %a, %b
  %r = fadd float %s, %c
  ret float %r
}

define float @tgt_ordered(float %a, float %b, float %c) {
  %s = fadd float %b, %c
  %r = fadd float %a, %s
  ret float %r
}

; Under reassoc it may be taken to be.
; verdict: tested
define float @src_reassoc(float %a, float %b, float %c) {
  %s = fadd reassoc float %a, %b
  %r = fadd reassoc float %s, %c
  ret float %r
}

define float @tgt_reassoc(float %a, float %b, float %c) {
  %s = fadd reassoc float %b, %c
  %r = fadd reassoc float %a, %s
  ret float %r
}

; That does not excuse the wrong operand.
; verdict: wrong
define float @src_reassoc_lane(float %a, float %b, float %c) {
  %s = fadd fast float %a, %b
  %r = fadd fast float %s, %c
  ret float %r
}

define float @tgt_reassoc_lane(float %a, float %b, float %c) {
  %s = fadd fast float %b, %c
  %r = fadd fast float %b, %s
  ret float %r
}

; No run shows what an added rewrite flag will do.
; verdict: unknown
define float @src_reassoc_added(float %a, float %b, float %c) {
  %r = fadd float %a, %b
  ret float %r
}

define float @tgt_reassoc_added(float %a, float %b, float %c) {
  %r = fadd reassoc float %a, %b
  ret float %r
}

; Under contract a product need not be rounded.
; verdict: tested
define float @src_contract(float %a, float %b, float %c) {
  %p = fmul contract float %a, %b
  %r = fadd contract float %p, %c
  ret float %r
}

define float @tgt_contract(float %a, float %b, float %c) {
  %r = call float @llvm.fma.f32(float %a, float %b, float %c)
  ret float %r
}

; fmuladd may round its product.
; verdict: tested
define float @src_unfused(float %a, float %b, float %c) {
  %r = call float @llvm.fmuladd.f32(float %a, float %b, float %c)
  ret float %r
}

define float @tgt_unfused(float %a, float %b, float %c) {
  %p = fmul float %a, %b
  %r = fadd float %p, %c
  ret float %r
}

; fma may not.
; verdict: wrong
define float @src_fma(float %a, float %b, float %c) {
  %r = call float @llvm.fma.f32(float %a, float %b, float %c)
  ret float %r
}

define float @tgt_fma(float %a, float %b, float %c) {
  %p = fmul float %a, %b
  %r = fadd float %p, %c
  ret float %r
}

; minnum may take a signalling NaN for a quiet one.
; verdict: tested
define float @src_signal(float %a, float %b, float %c) {
  %r = call float @llvm.minnum.f32(float %a, float 0x7FF4000000000000)
  ret float %r
}

define float @tgt_signal(float %a, float %b, float %c) {
  ret float %a
}

; minimum passes a NaN on, and minnum does not.
; verdict: wrong
define float @src_minimum(float %a, float %b, float %c) {
  %r = call float @llvm.minimum.f32(float %a, float %b)
  ret float %r
}

define float @tgt_minimum(float %a, float %b, float %c) {
  %r = call float @llvm.minnum.f32(float %a, float %b)
  ret float %r
}
