; What attributes and declarations say of values that the checker cannot see whole.

@open = external global [0 x i32]
@fixed = external constant i32

declare void @sink(ptr)

; A promise counts even on a type that is not modelled.
; verdict: unknown
define bfloat @src_class_added(bfloat %x) {
  ret bfloat %x
}

define nofpclass(nan) bfloat @tgt_class_added(bfloat %x) {
  ret bfloat %x
}

; It may be dropped there.
; verdict: proved
define nofpclass(nan) bfloat @src_class_dropped(bfloat %x) {
  ret bfloat %x
}

define bfloat @tgt_class_dropped(bfloat %x) {
  ret bfloat %x
}

; Bounds that are too wide to model are still told apart.
; verdict: unknown
define range(i256 0, 9) i256 @src_wide_range(i256 %x) {
  ret i256 %x
}

define range(i256 0, 8) i256 @tgt_wide_range(i256 %x) {
  ret i256 %x
}

; Another module may give this array any length.
; verdict: wrong
define void @src_open_array() {
  %p = getelementptr i32, ptr @open, i64 1
  store i32 1, ptr %p
  ret void
}

define void @tgt_open_array() {
  %p = getelementptr i32, ptr @open, i64 1
  store i32 2, ptr %p
  ret void
}

; A constant may not be written, whatever it holds.
; verdict: unknown
define void @src_constant_stored() {
  store i32 1, ptr @fixed
  ret void
}

define void @tgt_constant_stored() {
  ret void
}

; A `tail` call may not see a stack slot, of whatever size.
; verdict: unknown
define void @src_tail_added(i32 %n) {
  %p = alloca i32, i32 %n
  call void @sink(ptr %p)
  ret void
}

define void @tgt_tail_added(i32 %n) {
  %p = alloca i32, i32 %n
  tail call void @sink(ptr %p)
  ret void
}

; `sret` promises the size and the alignment of its type.
; verdict: proved
define void @src_result_aligned(ptr sret(i32) %p) {
  store i32 0, ptr %p, align 1
  ret void
}

define void @tgt_result_aligned(ptr sret(i32) %p) {
  store i32 0, ptr %p, align 4
  ret void
}

; `byref` promises the size.
; verdict: proved
define i32 @src_reference_widened(ptr byref(i64) %p) {
  %r = load i32, ptr %p, align 1
  ret i32 %r
}

define i32 @tgt_reference_widened(ptr byref(i64) %p) {
  %v = load <2 x i32>, ptr %p, align 1
  %r = extractelement <2 x i32> %v, i32 0
  ret i32 %r
}

; An alignment that is spelt out replaces that of `sret`, whichever comes first.
; verdict: wrong
define void @src_result_unaligned(ptr align 1 sret(i32) %p) {
  store i32 0, ptr %p, align 1
  ret void
}

define void @tgt_result_unaligned(ptr align 1 sret(i32) %p) {
  store i32 0, ptr %p, align 4
  ret void
}

; Distinct nodes name different things, though they hold the same.
; verdict: unknown
define i1 @src_distinct_operand(ptr %p) {
  %r = call i1 @llvm.type.test(ptr %p, metadata !0)
  ret i1 %r
}

define i1 @tgt_distinct_operand(ptr %p) {
  %r = call i1 @llvm.type.test(ptr %p, metadata !1)
  ret i1 %r
}

!0 = distinct !{}
!1 = distinct !{}
