; Identities of integers, and what attributes promise.

; A shift is a multiplication.
; verdict: proved
define i32 @src_shift(i32 %x) {
  %r = shl nsw i32 %x, 3
  ret i32 %r
}

define i32 @tgt_shift(i32 %x) {
  %r = mul nsw i32 %x, 8
  ret i32 %r
}

; But the highest bit is a negative factor.
; verdict: wrong
define i32 @src_sign_shift(i32 %x) {
  %r = shl nsw i32 %x, 31
  ret i32 %r
}

define i32 @tgt_sign_shift(i32 %x) {
  %r = mul nsw i32 %x, -2147483648
  ret i32 %r
}

; Disjoint bits add without a carry.
; verdict: proved
define i32 @src_disjoint(i32 %x, i32 %y) {
  %r = or disjoint i32 %x, %y
  ret i32 %r
}

define i32 @tgt_disjoint(i32 %x, i32 %y) {
  %r = add nuw nsw i32 %y, %x
  ret i32 %r
}

; A bitwise operation may be done in narrower lanes.
; verdict: proved
define i32 @src_bytes(i32 %x, i32 %y) {
  %r = xor i32 %x, %y
  ret i32 %r
}

define i32 @tgt_bytes(i32 %x, i32 %y) {
  %a = bitcast i32 %x to <4 x i8>
  %b = bitcast i32 %y to <4 x i8>
  %c = xor <4 x i8> %a, %b
  %r = bitcast <4 x i8> %c to i32
  ret i32 %r
}

; A ladder is a reduction.
; verdict: proved
define i32 @src_ladder(<4 x i32> %v) {
  %h = shufflevector <4 x i32> %v, <4 x i32> poison, <4 x i32> <i32 2, i32 3, i32 poison, i32 poison>
  %s = add nsw <4 x i32> %v, %h
  %a = extractelement <4 x i32> %s, i64 0
  %b = extractelement <4 x i32> %s, i64 1
  %r = add i32 %a, %b
  ret i32 %r
}

define i32 @tgt_ladder(<4 x i32> %v) {
  %r = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %v)
  ret i32 %r
}

; Trying every input is a proof too.
; verdict: proved
define i8 @src_exhaustive(i8 %x) {
  %r = urem i8 %x, 8
  ret i8 %r
}

define i8 @tgt_exhaustive(i8 %x) {
  %r = and i8 %x, 7
  ret i8 %r
}

; Trying some is not.
; verdict: tested
define i32 @src_sampled(i32 %x) {
  %r = urem i32 %x, 8
  ret i32 %r
}

define i32 @tgt_sampled(i32 %x) {
  %r = and i32 %x, 7
  ret i32 %r
}

; The function's own constants are tried.
; verdict: wrong
define i1 @src_needle(i32 %x) {
  %r = icmp slt i32 %x, 123456789
  ret i1 %r
}

define i1 @tgt_needle(i32 %x) {
  %r = icmp sle i32 %x, 123456789
  ret i1 %r
}

; Arguments keep within their range.
; verdict: tested
define i32 @src_range(i32 range(i32 1000, 1010) %x) {
  %r = udiv i32 %x, 100
  ret i32 %r
}

define i32 @tgt_range(i32 range(i32 1000, 1010) %x) {
  ret i32 10
}

; And outside their excluded classes.
; verdict: tested
define i1 @src_nofpclass(float nofpclass(nan) %x) {
  %r = fcmp ord float %x, 0.0
  ret i1 %r
}

define i1 @tgt_nofpclass(float nofpclass(nan) %x) {
  ret i1 true
}

; And to what is assumed.
; verdict: tested
define i32 @src_assumed(i32 %x) {
  %c = icmp ult i32 %x, 4
  call void @llvm.assume(i1 %c)
  %r = lshr i32 %x, 2
  ret i32 %r
}

define i32 @tgt_assumed(i32 %x) {
  ret i32 0
}

; Inputs that are all undefined test nothing.
; verdict: unknown
define i32 @src_never_defined(i32 %x) {
  %p = mul i32 %x, %x
  %c = icmp eq i32 %p, 3
  call void @llvm.assume(i1 %c)
  ret i32 %x
}

define i32 @tgt_never_defined(i32 %x) {
  ret i32 0
}

; An attribute that is true may be added.
; verdict: tested
define i32 @src_inferred(i32 noundef %x) {
  %r = and i32 %x, 7
  ret i32 %r
}

define noundef range(i32 0, 8) i32 @tgt_inferred(i32 noundef %x) {
  %r = and i32 %x, 7
  ret i32 %r
}

; One that is false may not.
; verdict: wrong
define i32 @src_invented(i32 %x) {
  ret i32 %x
}

define noundef i32 @tgt_invented(i32 %x) {
  ret i32 %x
}
