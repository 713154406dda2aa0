; Where the source may choose, the target may do whatever some choice allows, and nothing else.

; An undef operand may be any value.
; verdict: proved
define i32 @src_undef_lane(i32 noundef %x, i32 noundef %y) {
  %r = mul i32 %x, undef
  ret i32 %r
}

define i32 @tgt_undef_lane(i32 noundef %x, i32 noundef %y) {
  %r = mul i32 %x, %y
  ret i32 %r
}

; But it may not be poison.
; verdict: wrong
define i32 @src_undef_not_poison(i32 noundef %x, i32 %y) {
  %r = mul i32 %x, undef
  ret i32 %r
}

define i32 @tgt_undef_not_poison(i32 noundef %x, i32 %y) {
  %r = mul i32 %x, %y
  ret i32 %r
}

; No undef makes this odd.
; verdict: wrong
define i32 @src_even() {
  %r = shl i32 undef, 1
  ret i32 %r
}

define i32 @tgt_even() {
  ret i32 1
}

; One choice in four billion explains this.
; verdict: tested
define float @src_solved(float %x) {
  %r = fmul float undef, undef
  ret float %r
}

define float @tgt_solved(float %x) {
  ret float undef
}

; No square is 2 modulo 256, which only trying every choice shows.
; verdict: wrong
define i8 @src_enumerated() {
  %f = freeze i8 poison
  %r = mul i8 %f, %f
  ret i8 %r
}

define i8 @tgt_enumerated() {
  ret i8 2
}

; At 32 bits they cannot all be tried.
; verdict: unknown
define i32 @src_too_many() {
  %f = freeze i32 poison
  %r = mul i32 %f, %f
  ret i32 %r
}

define i32 @tgt_too_many() {
  ret i32 2
}

; A frozen lane is one value, and undef is not.
; verdict: wrong
define i32 @src_thawed() {
  %f = freeze i32 undef
  ret i32 %f
}

define i32 @tgt_thawed() {
  ret i32 undef
}

; Two uses of a value computed from undef need not cancel, so this is not refuted.
; verdict: unknown
define i32 @src_undef_twice(i32 noundef %x) {
  %u = and i32 undef, %x
  %r = xor i32 %u, %u
  ret i32 %r
}

define i32 @tgt_undef_twice(i32 noundef %x) {
  %u = and i32 undef, %x
  ret i32 %u
}

; Copies of a frozen lane are equal.
; verdict: wrong
define <2 x i32> @src_copies(<2 x i32> %v) {
  %f = freeze <2 x i32> %v
  %r = shufflevector <2 x i32> %f, <2 x i32> poison, <2 x i32> zeroinitializer
  ret <2 x i32> %r
}

define <2 x i32> @tgt_copies(<2 x i32> %v) {
  %s = shufflevector <2 x i32> %v, <2 x i32> poison, <2 x i32> zeroinitializer
  %r = freeze <2 x i32> %s
  ret <2 x i32> %r
}

; Lanes that freeze the same value are told apart by their uses.
; verdict: proved
define <2 x i32> @src_frozen_splat(<2 x i32> %v) {
  %s = shufflevector <2 x i32> %v, <2 x i32> poison, <2 x i32> zeroinitializer
  %f = freeze <2 x i32> %s
  %r = shufflevector <2 x i32> %f, <2 x i32> poison, <2 x i32> <i32 1, i32 0>
  ret <2 x i32> %r
}

define <2 x i32> @tgt_frozen_splat(<2 x i32> %v) {
  %s = shufflevector <2 x i32> %v, <2 x i32> poison, <2 x i32> zeroinitializer
  %r = freeze <2 x i32> %s
  ret <2 x i32> %r
}

; A poison arm may become the other.
; verdict: proved
define i32 @src_poison_arm(i1 %c, i32 %x) {
  %r = select i1 %c, i32 %x, i32 poison
  ret i32 %r
}

define i32 @tgt_poison_arm(i1 %c, i32 %x) {
  ret i32 %x
}

; Freezing what comes from undef keeps its choices.
; verdict: proved
define i32 @src_frozen_undef(i32 noundef %x) {
  %a = mul i32 %x, undef
  %r = freeze i32 %a
  ret i32 %r
}

define i32 @tgt_frozen_undef(i32 noundef %x) {
  %a = mul i32 undef, %x
  %r = freeze i32 %a
  ret i32 %r
}

; A flag before a freeze adds results.
; verdict: wrong
define i8 @src_frozen_flag(i8 noundef %x) {
  %a = add i8 %x, 1
  %r = freeze i8 %a
  ret i8 %r
}

define i8 @tgt_frozen_flag(i8 noundef %x) {
  %a = add nsw i8 %x, 1
  %r = freeze i8 %a
  ret i8 %r
}

; A choice may lead to poison, which then spreads over the whole lane.
; verdict: tested
define i32 @src_picked_poison(i32 %x, i32 %y) {
  %c = freeze i1 poison
  %s = select i1 %c, i1 poison, i1 true
  %r = select i1 %s, i32 %x, i32 %y
  ret i32 %r
}

define i32 @tgt_picked_poison(i32 %x, i32 %y) {
  ret i32 poison
}

; A branch on a frozen condition may go either way.
; verdict: tested
define i32 @src_frozen_branch(i32 %x) {
  %c = freeze i1 poison
  br i1 %c, label %a, label %b
a:
  ret i32 %x
b:
  ret i32 0
}

define i32 @tgt_frozen_branch(i32 %x) {
  ret i32 %x
}

; What a loop has frozen needs no second freeze.
; verdict: proved
define i32 @src_refrozen(i32 %x, i1 %c) {
entry:
  br label %loop
loop:
  %p = phi i32 [ %x, %entry ], [ %next, %loop ]
  %q = phi i32 [ %x, %entry ], [ %next, %loop ]
  %f = freeze i32 %p
  %g = freeze i32 %f
  %next = sub i32 %f, %g
  br i1 %c, label %loop, label %exit
exit:
  ret i32 %q
}

define i32 @tgt_refrozen(i32 %x, i1 %c) {
entry:
  br label %loop
loop:
  %p = phi i32 [ %x, %entry ], [ %next, %loop ]
  %q = phi i32 [ %x, %entry ], [ %next, %loop ]
  %f = freeze i32 %p
  %next = sub i32 %f, %f
  br i1 %c, label %loop, label %exit
exit:
  ret i32 %q
}

; One operand is one use, so the copies that a shuffle makes of an undef lane agree in it.
; verdict: proved
define <3 x i16> @src_undef_copied(<2 x i1> %c, <2 x i8> %x) {
  %s = select <2 x i1> %c, <2 x i8> %x, <2 x i8> <i8 1, i8 undef>
  %w = sext <2 x i8> %s to <2 x i16>
  %r = shufflevector <2 x i16> %w, <2 x i16> poison, <3 x i32> <i32 1, i32 0, i32 1>
  ret <3 x i16> %r
}

define <3 x i16> @tgt_undef_copied(<2 x i1> %c, <2 x i8> %x) {
  %s = select <2 x i1> %c, <2 x i8> %x, <2 x i8> <i8 1, i8 undef>
  %w = shufflevector <2 x i8> %s, <2 x i8> poison, <3 x i32> <i32 1, i32 0, i32 1>
  %r = sext <3 x i8> %w to <3 x i16>
  ret <3 x i16> %r
}

; The same through memory and other lane widths, and with algebra that leaves it to the inputs.
; verdict: tested
define <2 x i32> @src_undef_copied_in_bytes(i16 %x, i32 %y) {
  %p = alloca <2 x i16>
  %v = insertelement <2 x i16> undef, i16 %x, i32 0
  store <2 x i16> %v, ptr %p
  %l = load <2 x i16>, ptr %p
  %w = zext <2 x i16> %l to <2 x i32>
  %m = urem <2 x i32> %w, splat (i32 16)
  %r = shufflevector <2 x i32> %m, <2 x i32> poison, <2 x i32> <i32 1, i32 1>
  ret <2 x i32> %r
}

define <2 x i32> @tgt_undef_copied_in_bytes(i16 %x, i32 %y) {
  %p = alloca <2 x i16>
  %v = insertelement <2 x i16> undef, i16 %x, i32 0
  store <2 x i16> %v, ptr %p
  %l = load <4 x i8>, ptr %p
  %s = shufflevector <4 x i8> %l, <4 x i8> poison, <4 x i32> <i32 2, i32 3, i32 2, i32 3>
  %b = bitcast <4 x i8> %s to <2 x i16>
  %w = zext <2 x i16> %b to <2 x i32>
  %r = and <2 x i32> %w, splat (i32 15)
  ret <2 x i32> %r
}

; Two undef lanes are not copies of one.
; verdict: wrong
define <2 x i16> @src_two_undef_lanes() {
  %w = sext <2 x i8> <i8 1, i8 undef> to <2 x i16>
  %r = shufflevector <2 x i16> %w, <2 x i16> poison, <2 x i32> <i32 1, i32 1>
  ret <2 x i16> %r
}

define <2 x i16> @tgt_two_undef_lanes() {
  %r = sext <2 x i8> undef to <2 x i16>
  ret <2 x i16> %r
}

; Two operands are two uses.
; verdict: wrong
define i8 @src_undef_in_two_operands(i1 %c) {
  %s = select i1 %c, i8 1, i8 undef
  %r = mul i8 %s, 0
  ret i8 %r
}

define i8 @tgt_undef_in_two_operands(i1 %c) {
  %s = select i1 %c, i8 1, i8 undef
  %e = icmp ne i8 %s, %s
  %r = zext i1 %e to i8
  ret i8 %r
}

; Each use of a constant has undef lanes of its own.
; verdict: wrong
define <2 x i8> @src_undef_inserted_twice() {
  %f = freeze <1 x i8> undef
  %r = shufflevector <1 x i8> %f, <1 x i8> poison, <2 x i32> zeroinitializer
  ret <2 x i8> %r
}

define <2 x i8> @tgt_undef_inserted_twice() {
  %v = insertelement <2 x i8> poison, i8 undef, i32 0
  %w = insertelement <2 x i8> %v, i8 undef, i32 1
  %r = freeze <2 x i8> %w
  ret <2 x i8> %r
}

; So has each byte of a new stack slot.
; verdict: wrong
define <2 x i8> @src_unwritten_slot() {
  %f = freeze <1 x i8> undef
  %r = shufflevector <1 x i8> %f, <1 x i8> poison, <2 x i32> zeroinitializer
  ret <2 x i8> %r
}

define <2 x i8> @tgt_unwritten_slot() {
  %p = alloca <2 x i8>
  %v = load <2 x i8>, ptr %p
  %r = freeze <2 x i8> %v
  ret <2 x i8> %r
}

; The source too may choose an undef address that wraps.
; verdict: tested
define ptr @src_undef_address(ptr %p, i1 %c) {
  %s = select i1 %c, ptr %p, ptr undef
  %r = getelementptr nusw i8, ptr %s, i64 4
  ret ptr %r
}

define ptr @tgt_undef_address(ptr %p, i1 %c) {
  %n = mul i1 %c, %c
  %s = select i1 %n, ptr %p, ptr undef
  %r = getelementptr nusw nuw i8, ptr %s, i64 4
  ret ptr %r
}

; Or one that is misaligned.
; verdict: tested
define align 16 ptr @src_undef_misaligned(ptr align 16 %p, i8 %x) {
  %m = urem i8 %x, 8
  %c = icmp eq i8 %m, 0
  %r = select i1 %c, ptr %p, ptr undef
  ret ptr %r
}

define align 16 ptr @tgt_undef_misaligned(ptr align 16 %p, i8 %x) {
  %m = and i8 %x, 7
  %c = icmp eq i8 %m, 0
  %r = select i1 %c, ptr %p, ptr undef
  ret ptr %r
}
