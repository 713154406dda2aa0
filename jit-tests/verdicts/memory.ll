; Loads, stores and addresses.

; Two pointers may overlap.
; verdict: wrong
define void @src_alias(ptr %p, ptr %q) {
  %v = load i32, ptr %p
  store i32 0, ptr %q
  %n = getelementptr i8, ptr %q, i64 4
  store i32 %v, ptr %n
  ret void
}

define void @tgt_alias(ptr %p, ptr %q) {
  store i32 0, ptr %q
  %v = load i32, ptr %p
  %n = getelementptr i8, ptr %q, i64 4
  store i32 %v, ptr %n
  ret void
}

; Unless one is noalias.
; verdict: proved
define void @src_noalias(ptr noalias %p, ptr %q) {
  %v = load i32, ptr %p
  store i32 0, ptr %q
  %n = getelementptr i8, ptr %q, i64 4
  store i32 %v, ptr %n
  ret void
}

define void @tgt_noalias(ptr noalias %p, ptr %q) {
  store i32 0, ptr %q
  %v = load i32, ptr %p
  %n = getelementptr i8, ptr %q, i64 4
  store i32 %v, ptr %n
  ret void
}

; That promise cannot be added.
; verdict: wrong
define void @src_noalias_added(ptr %p, ptr %q) {
  %v = load i32, ptr %p
  store i32 0, ptr %q
  %n = getelementptr i8, ptr %q, i64 4
  store i32 %v, ptr %n
  ret void
}

define void @tgt_noalias_added(ptr noalias %p, ptr %q) {
  %v = load i32, ptr %p
  store i32 0, ptr %q
  %n = getelementptr i8, ptr %q, i64 4
  store i32 %v, ptr %n
  ret void
}

; Neighbours merge.
; verdict: proved
define void @src_merged(ptr %p, ptr %q) {
  %p1 = getelementptr inbounds i32, ptr %p, i64 1
  %a = load i32, ptr %p, align 4
  %b = load i32, ptr %p1, align 4
  %q1 = getelementptr inbounds i32, ptr %q, i64 1
  store i32 %a, ptr %q1, align 4
  store i32 %b, ptr %q, align 4
  ret void
}

define void @tgt_merged(ptr %p, ptr %q) {
  %v = load <2 x i32>, ptr %p, align 4
  %r = shufflevector <2 x i32> %v, <2 x i32> poison, <2 x i32> <i32 1, i32 0>
  store <2 x i32> %r, ptr %q, align 4
  ret void
}

; An address within a load is in bounds.
; verdict: proved
define i32 @src_narrowed(ptr %p) {
  %v = load <4 x i32>, ptr %p, align 16
  %r = extractelement <4 x i32> %v, i64 2
  ret i32 %r
}

define i32 @tgt_narrowed(ptr %p) {
  %at = getelementptr inbounds nuw i8, ptr %p, i64 8
  %r = load i32, ptr %at, align 8
  ret i32 %r
}

; But it is less aligned.
; verdict: wrong
define i32 @src_aligned(ptr %p) {
  %v = load <4 x i32>, ptr %p, align 16
  %r = extractelement <4 x i32> %v, i64 2
  ret i32 %r
}

define i32 @tgt_aligned(ptr %p) {
  %at = getelementptr i8, ptr %p, i64 8
  %r = load i32, ptr %at, align 16
  ret i32 %r
}

; The source does not promise this alignment.
; verdict: wrong
define i32 @src_raised(ptr %p) {
  %r = load i32, ptr %p, align 4
  ret i32 %r
}

define i32 @tgt_raised(ptr %p) {
  %r = load i32, ptr %p, align 16
  ret i32 %r
}

; A wider load may leave the object.
; verdict: wrong
define i32 @src_widened(ptr %p) {
  %r = load i32, ptr %p, align 4
  ret i32 %r
}

define i32 @tgt_widened(ptr %p) {
  %v = load <2 x i32>, ptr %p, align 4
  %r = extractelement <2 x i32> %v, i64 0
  ret i32 %r
}

; Unless it is known to be large enough.
; verdict: proved
define i32 @src_dereferenceable(ptr dereferenceable(8) %p) {
  %r = load i32, ptr %p, align 4
  ret i32 %r
}

define i32 @tgt_dereferenceable(ptr dereferenceable(8) %p) {
  %v = load <2 x i32>, ptr %p, align 4
  %r = extractelement <2 x i32> %v, i64 0
  ret i32 %r
}

; Lanes that are written back need not be.
; verdict: proved
define void @src_one_lane(ptr %p, i32 %x) {
  %v = load <2 x i32>, ptr %p
  %w = insertelement <2 x i32> %v, i32 %x, i64 0
  store <2 x i32> %w, ptr %p
  ret void
}

define void @tgt_one_lane(ptr %p, i32 %x) {
  store i32 %x, ptr %p
  ret void
}

; Memory holds poison too.
; verdict: wrong
define void @src_stored_poison(ptr %p, i8 %x) {
  %a = add i8 %x, 1
  store i8 %a, ptr %p
  ret void
}

define void @tgt_stored_poison(ptr %p, i8 %x) {
  %a = add nuw i8 %x, 1
  store i8 %a, ptr %p
  ret void
}

; The caller does not see a stack slot.
; verdict: proved
define i32 @src_slot(i32 %x) {
  %slot = alloca i32
  store i32 %x, ptr %slot
  %r = load i32, ptr %slot
  ret i32 %r
}

define i32 @tgt_slot(i32 %x) {
  ret i32 %x
}

; A constant global is its contents.
; verdict: proved
define i16 @src_table() {
  %at = getelementptr i16, ptr @table, i64 1
  %r = load i16, ptr %at
  ret i16 %r
}

define i16 @tgt_table() {
  ret i16 7
}

; A pointer in memory gets a buffer of its own.
; verdict: wrong
define i32 @src_indirect(ptr %p) {
  %q = load ptr, ptr %p
  %r = load i32, ptr %q
  ret i32 %r
}

define i32 @tgt_indirect(ptr %p) {
  %r = load i32, ptr %p
  ret i32 %r
}

; inbounds is a promise.
; verdict: wrong
define ptr @src_inbounds(ptr %p) {
  %r = getelementptr i8, ptr %p, i64 4
  ret ptr %r
}

define ptr @tgt_inbounds(ptr %p) {
  %r = getelementptr inbounds i8, ptr %p, i64 4
  ret ptr %r
}

; It holds at each step.
; verdict: wrong
define ptr @src_each_step(ptr %p) {
  ret ptr %p
}

define ptr @tgt_each_step(ptr %p) {
  %r = getelementptr inbounds [4 x i8], ptr %p, i64 1, i64 -4
  ret ptr %r
}

; A byte keeps its value when it is read again at another width.
; verdict: tested
define void @src_overlapping_copy(ptr %p, ptr %q) {
  %a = load i8, ptr %p
  %v = load i32, ptr %p, align 1
  %n = getelementptr i8, ptr %p, i64 1
  %b = load i8, ptr %n
  %s = sub i8 %b, %a
  %t = mul i8 %s, 3
  store i32 %v, ptr %p, align 1
  store i8 %t, ptr %q
  ret void
}

define void @tgt_overlapping_copy(ptr %p, ptr %q) {
  %a = load i8, ptr %p
  %n = getelementptr i8, ptr %p, i64 1
  %b = load i8, ptr %n
  %s = sub i8 %b, %a
  %d = add i8 %s, %s
  %t = add i8 %d, %s
  store i8 %t, ptr %q
  ret void
}

; An access of no bytes may be harmless wherever it points.
; verdict: unknown
define void @src_empty_access() {
  ret void
}

define void @tgt_empty_access() {
  %v = load {}, ptr null, align 1
  ret void
}

@table = constant [2 x i16] [i16 5, i16 7]
