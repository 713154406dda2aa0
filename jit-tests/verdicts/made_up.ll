; A run makes up addresses, the contents of globals and the bits of undef. No verdict relies on them.

; A stack slot may lie on either side of an argument.
; verdict: unknown
define i1 @src_slot_order(ptr %p) {
  %a = alloca i32
  %r = icmp ult ptr %a, %p
  ret i1 %r
}

define i1 @tgt_slot_order(ptr %p) {
  ret i1 true
}

; Its address may be odd.
; verdict: unknown
define i8 @src_slot_parity() {
  %a = alloca i8, align 1
  %i = ptrtoint ptr %a to i8
  %r = and i8 %i, 1
  ret i8 %r
}

define i8 @tgt_slot_parity() {
  ret i8 1
}

; Slots are not told apart by their order.
; verdict: unknown
define ptr @src_slot_number() {
  %a = alloca i32
  %b = alloca i32
  store i32 0, ptr %a
  ret ptr %b
}

define ptr @tgt_slot_number() {
  %c = alloca i32
  ret ptr %c
}

; A slot that happens to be aligned proves nothing.
; verdict: tested
define i8 @src_slot_alignment(i8 %x) {
  ret i8 %x
}

define i8 @tgt_slot_alignment(i8 %x) {
  %a = alloca i8, align 1
  store i8 %x, ptr %a, align 16
  ret i8 %x
}

; Nor does a global.
; verdict: tested
define i8 @src_global_alignment() {
  ret i8 5
}

define i8 @tgt_global_alignment() {
  %r = load i8, ptr @five, align 16
  ret i8 %r
}

; Other contents might make the source defined.
; verdict: tested
define i8 @src_global_contents(i1 %c) {
  br i1 %c, label %a, label %b
a:
  %v = load i64, ptr @word
  %m = mul i64 %v, 987654321987
  %e = icmp eq i64 %m, 1234567
  call void @llvm.assume(i1 %e)
  ret i8 1
b:
  ret i8 0
}

define i8 @tgt_global_contents(i1 %c) {
  ret i8 0
}

; A constant address can break its flags.
; verdict: unknown
define ptr @src_constant_address() {
  ret ptr getelementptr (i8, ptr @word, i64 100)
}

define ptr @tgt_constant_address() {
  ret ptr getelementptr inbounds (i8, ptr @word, i64 100)
}

; Two uses of undef may give halves that do not fit. That is not proved, though no run shows it.
; verdict: tested
define i16 @src_halves() {
  %x = select i1 undef, i16 0, i16 -1
  ret i16 %x
}

define i16 @tgt_halves() {
  %x = select i1 undef, i16 0, i16 -1
  %l = and i16 %x, 255
  %h = and i16 %x, -256
  %r = or i16 %l, %h
  ret i16 %r
}

; Nor if a loop carries the undef.
; verdict: tested
define i16 @src_carried_halves() {
entry:
  %x = select i1 undef, i16 0, i16 -1
  br label %loop
loop:
  %p = phi i16 [ %x, %entry ], [ %p, %loop ]
  br i1 false, label %loop, label %exit
exit:
  ret i16 %p
}

define i16 @tgt_carried_halves() {
entry:
  %x = select i1 undef, i16 0, i16 -1
  br label %loop
loop:
  %p = phi i16 [ %x, %entry ], [ %p, %loop ]
  br i1 false, label %loop, label %exit
exit:
  %l = and i16 %p, 255
  %h = and i16 %p, -256
  %r = or i16 %l, %h
  ret i16 %r
}

; The source's two uses may see what the target's do.
; verdict: proved
define i16 @src_same_halves() {
entry:
  %x = select i1 undef, i16 0, i16 -1
  br label %loop
loop:
  %p = phi i16 [ %x, %entry ], [ %p, %loop ]
  br i1 false, label %loop, label %exit
exit:
  %l = shl nuw i16 %p, 8
  %h = lshr i16 %p, 8
  %r = or i16 %l, %h
  ret i16 %r
}

define i16 @tgt_same_halves() {
entry:
  %x = select i1 undef, i16 0, i16 -1
  br label %loop
loop:
  %p = phi i16 [ %x, %entry ], [ %p, %loop ]
  br i1 false, label %loop, label %exit
exit:
  %l = shl i16 %p, 8
  %h = lshr i16 %p, 8
  %r = or i16 %h, %l
  ret i16 %r
}

; What is opaque may be undef.
; verdict: unknown
define i8 @src_opaque_undef() {
  %x = trunc i256 undef to i8
  %r = and i8 %x, 0
  ret i8 %r
}

define i8 @tgt_opaque_undef() {
  %x = trunc i256 undef to i8
  %r = sub i8 %x, %x
  ret i8 %r
}

@five = constant i8 5, align 1
@word = global i64 0
