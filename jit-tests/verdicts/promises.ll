; A promise that is not modelled may be kept or dropped. No verdict relies on what it means.

; Markers that stay hinder no proof.
; verdict: proved
define i32 @src_markers_kept(i32 %x) {
  %slot = alloca i32
  call void @llvm.lifetime.start.p0(ptr %slot)
  %y = add nsw i32 %x, 1
  store i32 %y, ptr %slot
  %r = load i32, ptr %slot
  call void @llvm.lifetime.end.p0(ptr %slot)
  ret i32 %r
}

define i32 @tgt_markers_kept(i32 %x) {
  %slot = alloca i32
  call void @llvm.lifetime.start.p0(ptr %slot)
  %y = add i32 1, %x
  store i32 %y, ptr %slot
  %r = load i32, ptr %slot
  call void @llvm.lifetime.end.p0(ptr %slot)
  ret i32 %r
}

; Nor do markers that go.
; verdict: proved
define i32 @src_markers_dropped(i32 %x) {
  %slot = alloca i32
  call void @llvm.lifetime.start.p0(ptr %slot)
  store i32 %x, ptr %slot
  %r = load i32, ptr %slot
  call void @llvm.lifetime.end.p0(ptr %slot)
  ret i32 %r
}

define i32 @tgt_markers_dropped(i32 %x) {
  ret i32 %x
}

; A lifetime may not end before a use.
; verdict: unknown
define i32 @src_end_moved(i32 %x) {
  %slot = alloca i32
  call void @llvm.lifetime.start.p0(ptr %slot)
  store i32 %x, ptr %slot
  %r = load i32, ptr %slot
  call void @llvm.lifetime.end.p0(ptr %slot)
  ret i32 %r
}

define i32 @tgt_end_moved(i32 %x) {
  %slot = alloca i32
  call void @llvm.lifetime.start.p0(ptr %slot)
  store i32 %x, ptr %slot
  call void @llvm.lifetime.end.p0(ptr %slot)
  %r = load i32, ptr %slot
  ret i32 %r
}

; Not even where every input is tried.
; verdict: unknown
define i8 @src_end_added(i8 %x) {
  %slot = alloca i32
  store i8 %x, ptr %slot
  %r = load i8, ptr %slot
  ret i8 %r
}

define i8 @tgt_end_added(i8 %x) {
  %slot = alloca i32
  store i8 %x, ptr %slot
  call void @llvm.lifetime.end.p0(ptr %slot)
  %r = load i8, ptr %slot
  ret i8 %r
}

; Nor before a store that nobody reads.
; verdict: unknown
define i32 @src_late_store(i32 %x) {
  %slot = alloca i32
  call void @llvm.lifetime.start.p0(ptr %slot)
  call void @llvm.lifetime.end.p0(ptr %slot)
  ret i32 %x
}

define i32 @tgt_late_store(i32 %x) {
  %slot = alloca i32
  call void @llvm.lifetime.start.p0(ptr %slot)
  call void @llvm.lifetime.end.p0(ptr %slot)
  store i32 %x, ptr %slot
  ret i32 %x
}

; What the source reads after the end is not what it stored.
; verdict: unknown
define i32 @src_dead_slot(i32 %x) {
  %slot = alloca i32
  call void @llvm.lifetime.start.p0(ptr %slot)
  store i32 %x, ptr %slot
  call void @llvm.lifetime.end.p0(ptr %slot)
  %r = load i32, ptr %slot
  ret i32 %r
}

define i32 @tgt_dead_slot(i32 %x) {
  ret i32 0
}

; Markers that are respected excuse nothing.
; verdict: wrong
define i32 @src_live_slot(i32 %x) {
  %slot = alloca i32
  call void @llvm.lifetime.start.p0(ptr %slot)
  store i32 %x, ptr %slot
  %r = load i32, ptr %slot
  call void @llvm.lifetime.end.p0(ptr %slot)
  ret i32 %r
}

define i32 @tgt_live_slot(i32 %x) {
  ret i32 0
}

; Metadata is known by its contents.
; verdict: proved
define i32 @src_tbaa_kept(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !2
  %r = load i32, ptr %q, !tbaa !4
  ret i32 %r
}

define i32 @tgt_tbaa_kept(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !2
  %r = load i32, ptr %q, !tbaa !5
  ret i32 %r
}

; It may go.
; verdict: proved
define i32 @src_tbaa_dropped(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !2
  %r = load i32, ptr %q, !tbaa !4
  ret i32 %r
}

define i32 @tgt_tbaa_dropped(ptr %p, ptr %q) {
  store i32 1, ptr %p
  %r = load i32, ptr %q
  ret i32 %r
}

; It may not change.
; verdict: unknown
define i32 @src_tbaa_changed(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !2
  %r = load i32, ptr %q, !tbaa !2
  ret i32 %r
}

define i32 @tgt_tbaa_changed(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !2
  %r = load i32, ptr %q, !tbaa !4
  ret i32 %r
}

; The pointers overlap only if the source breaks its promise.
; verdict: unknown
define i32 @src_tbaa_used(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !2
  %r = load i32, ptr %q, !tbaa !4
  ret i32 %r
}

define i32 @tgt_tbaa_used(ptr %p, ptr %q) {
  %r = load i32, ptr %q, !tbaa !4
  store i32 1, ptr %p, !tbaa !2
  ret i32 %r
}

; Accesses of one type may overlap.
; verdict: wrong
define i32 @src_tbaa_misused(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !2
  %r = load i32, ptr %q, !tbaa !2
  ret i32 %r
}

define i32 @tgt_tbaa_misused(ptr %p, ptr %q) {
  %r = load i32, ptr %q, !tbaa !2
  store i32 1, ptr %p, !tbaa !2
  ret i32 %r
}

; Scopes are told apart by where they are first used.
; verdict: proved
define i32 @src_scopes_kept(ptr %p, ptr %q) {
  call void @llvm.experimental.noalias.scope.decl(metadata !7)
  store i32 1, ptr %p, !alias.scope !7
  %r = load i32, ptr %q, !noalias !7
  ret i32 %r
}

define i32 @tgt_scopes_kept(ptr %p, ptr %q) {
  call void @llvm.experimental.noalias.scope.decl(metadata !9)
  store i32 1, ptr %p, !alias.scope !9
  %r = load i32, ptr %q, !noalias !9
  ret i32 %r
}

; Two that are spelled alike still differ.
; verdict: unknown
define i32 @src_scope_changed(ptr %p, ptr %q) {
  store i32 1, ptr %p, !alias.scope !7
  %r = load i32, ptr %q, !noalias !9
  ret i32 %r
}

define i32 @tgt_scope_changed(ptr %p, ptr %q) {
  store i32 1, ptr %p, !alias.scope !7
  %r = load i32, ptr %q, !noalias !7
  ret i32 %r
}

; Accesses in a scope that they do not alias are promised not to overlap each other.
; verdict: unknown
define i32 @src_scope_excludes_itself(ptr %p, ptr %q) {
  store i32 1, ptr %p, !alias.scope !7, !noalias !7
  %r = load i32, ptr %q, !alias.scope !7, !noalias !7
  ret i32 %r
}

define i32 @tgt_scope_excludes_itself(ptr %p, ptr %q) {
  %r = load i32, ptr %q, !alias.scope !7, !noalias !7
  store i32 1, ptr %p, !alias.scope !7, !noalias !7
  ret i32 %r
}

; verdict: wrong
define i32 @src_scope_excludes_another(ptr %p, ptr %q) {
  store i32 1, ptr %p, !alias.scope !7, !noalias !9
  %r = load i32, ptr %q, !alias.scope !7, !noalias !9
  ret i32 %r
}

define i32 @tgt_scope_excludes_another(ptr %p, ptr %q) {
  %r = load i32, ptr %q, !alias.scope !7, !noalias !9
  store i32 1, ptr %p, !alias.scope !7, !noalias !9
  ret i32 %r
}

; Nothing may be stored under a tag for constant memory.
; verdict: unknown
define void @src_constant_written(ptr %p) {
  store i32 1, ptr %p, !tbaa !11
  ret void
}

define void @tgt_constant_written(ptr %p) {
  ret void
}

; A scalar tag has that flag as its third field.
; verdict: unknown
define void @src_scalar_constant_written(ptr %p) {
  store i8 1, ptr %p, !tbaa !12
  ret void
}

define void @tgt_scalar_constant_written(ptr %p) {
  ret void
}

; In the newer format the fourth field is a size.
; verdict: wrong
define void @src_byte_written(ptr %p) {
  store i8 1, ptr %p, !tbaa !14
  ret void
}

define void @tgt_byte_written(ptr %p) {
  ret void
}

; A load is not invariant for the target's saying so.
; verdict: unknown
define i32 @src_invariant(ptr %p, ptr %q) {
  store i32 1, ptr %p
  %r = load i32, ptr %q
  ret i32 %r
}

define i32 @tgt_invariant(ptr %p, ptr %q) {
  store i32 1, ptr %p
  %r = load i32, ptr %q, !invariant.load !{}
  ret i32 %r
}

; The extent of a loaded pointer is modelled.
; verdict: wrong
define ptr @src_loaded_extent(ptr %p) {
  %r = load ptr, ptr %p, !noundef !{}
  ret ptr %r
}

define ptr @tgt_loaded_extent(ptr %p) {
  %r = load ptr, ptr %p, !dereferenceable !{i64 8}
  ret ptr %r
}

; So it allows a wider load.
; verdict: proved
define i32 @src_extent_used(ptr %p) {
  %q = load ptr, ptr %p, !dereferenceable !{i64 8}
  %r = load i32, ptr %q
  ret i32 %r
}

define i32 @tgt_extent_used(ptr %p) {
  %q = load ptr, ptr %p
  %v = load i64, ptr %q, align 4
  %r = load i32, ptr %q
  ret i32 %r
}

; And so is that of a result.
; verdict: wrong
define ptr @src_result_extent(ptr noundef %p) {
  ret ptr %p
}

define dereferenceable(4) ptr @tgt_result_extent(ptr noundef %p) {
  ret ptr %p
}

; A function that reads may not say that it does not.
; verdict: unknown
define i32 @src_memory_added(ptr %p) {
  %r = load i32, ptr %p
  ret i32 %r
}

define i32 @tgt_memory_added(ptr %p) memory(none) {
  %r = load i32, ptr %p
  ret i32 %r
}

; A promise that no run puts at risk is tested.
; verdict: tested
define i32 @src_memory_inferred(ptr %p) {
  %r = load i32, ptr %p
  ret i32 %r
}

define i32 @tgt_memory_inferred(ptr %p) nounwind memory(argmem: read) {
  %r = load i32, ptr %p
  ret i32 %r
}

; A source that breaks its promise refutes nothing.
; verdict: unknown
define i32 @src_memory_broken(ptr %p) memory(none) {
  %r = load i32, ptr %p
  ret i32 %r
}

define i32 @tgt_memory_broken(ptr %p) memory(none) {
  ret i32 0
}

; One that keeps its promises does.
; verdict: wrong
define i32 @src_memory_honoured(ptr captures(none) %p) nounwind willreturn memory(argmem: read) {
  %r = load i32, ptr %p
  ret i32 %r
}

define i32 @tgt_memory_honoured(ptr captures(none) %p) nounwind willreturn memory(argmem: read) {
  ret i32 0
}

; Trying every input does not show a promise kept.
; verdict: unknown
define i8 @src_noreturn(i8 %x) {
  ret i8 %x
}

define i8 @tgt_noreturn(i8 %x) noreturn {
  ret i8 %x
}

; A callee may never return.
; verdict: unknown
define i32 @src_willreturn(i32 %x) {
  call void @effect()
  ret i32 %x
}

define i32 @tgt_willreturn(i32 %x) willreturn {
  call void @effect()
  ret i32 %x
}

; Or unwind.
; verdict: unknown
define i32 @src_nounwind(i32 %x) {
  call void @effect()
  ret i32 %x
}

define i32 @tgt_nounwind(i32 %x) {
  call void @effect() #0
  ret i32 %x
}

; A pointer that is returned is captured.
; verdict: unknown
define ptr @src_captures(ptr %p) {
  ret ptr %p
}

define ptr @tgt_captures(ptr captures(none) %p) {
  ret ptr %p
}

; A pointer that is read is not writeonly.
; verdict: unknown
define i32 @src_writeonly(ptr %p) {
  %r = load i32, ptr %p
  ret i32 %r
}

define i32 @tgt_writeonly(ptr writeonly %p) {
  %r = load i32, ptr %p
  ret i32 %r
}

; The two sides of a memmove may overlap.
; verdict: unknown
define void @src_memcpy(ptr %p, ptr %q) {
  call void @llvm.memmove.p0.p0.i64(ptr %p, ptr %q, i64 16, i1 false)
  ret void
}

define void @tgt_memcpy(ptr %p, ptr %q) {
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 16, i1 false)
  ret void
}

; The other way round is right.
; verdict: proved
define void @src_memmove(ptr %p, ptr %q) {
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 16, i1 false)
  ret void
}

define void @tgt_memmove(ptr %p, ptr %q) {
  call void @llvm.memmove.p0.p0.i64(ptr %p, ptr %q, i64 16, i1 false)
  ret void
}

; An exact quotient may not become a rough one.
; verdict: unknown
define float @src_fpmath_added(float %a, float %b) {
  %r = fdiv float %a, %b
  ret float %r
}

define float @tgt_fpmath_added(float %a, float %b) {
  %r = fdiv float %a, %b, !fpmath !{float 2.5}
  ret float %r
}

; Nor is it proved to be its rough twin.
; verdict: tested
define float @src_fpmath_twin(float %a, float %b) {
  %rough = fdiv float %a, %b, !fpmath !{float 2.5}
  %r = fdiv float %a, %b
  ret float %r
}

define float @tgt_fpmath_twin(float %a, float %b) {
  %r = fdiv float %a, %b, !fpmath !{float 2.5}
  ret float %r
}

; A rough one may be exact.
; verdict: proved
define float @src_fpmath_dropped(float %a, float %b) {
  %r = fdiv float %a, %b, !fpmath !{float 2.5}
  ret float %r
}

define float @tgt_fpmath_dropped(float %a, float %b) {
  %r = fdiv float %a, %b
  ret float %r
}

; A parameter that is not written is not initialised.
; verdict: unknown
define void @src_initializes(ptr %p) {
  store i16 0, ptr %p
  ret void
}

define void @tgt_initializes(ptr initializes((0, 4)) %p) {
  store i16 0, ptr %p
  ret void
}

; One that is excuses nothing.
; verdict: wrong
define void @src_initialized(ptr writeonly initializes((0, 4)) %p) {
  store i32 0, ptr %p
  ret void
}

define void @tgt_initialized(ptr writeonly initializes((0, 4)) %p) {
  store i32 1, ptr %p
  ret void
}

; A tail call may not reach the stack.
; verdict: unknown
define void @src_tail() {
  %slot = alloca i32
  call void @use(ptr %slot)
  ret void
}

define void @tgt_tail() {
  %slot = alloca i32
  tail call void @use(ptr %slot)
  ret void
}

; Without a stack there is none to reach.
; verdict: proved
define i32 @src_harmless_tail(i32 %x) {
  call void @effect()
  ret i32 %x
}

define i32 @tgt_harmless_tail(i32 %x) {
  tail call void @effect()
  ret i32 %x
}

; Poison does not become an argument that is returned.
; verdict: tested
define i32 @src_returned(i32 %x) {
  ret i32 poison
}

define i32 @tgt_returned(i32 returned %x) {
  ret i32 1
}

; A function may not stop taking null for an address.
; verdict: tested
define i32 @src_null(ptr %p) null_pointer_is_valid {
  %r = load i32, ptr %p
  ret i32 %r
}

define i32 @tgt_null(ptr %p) {
  %r = load i32, ptr %p
  ret i32 %r
}

; The caller relies on how a result is extended.
; verdict: unknown
define zeroext i8 @src_extension(i8 %x) {
  ret i8 %x
}

define signext i8 @tgt_extension(i8 %x) {
  ret i8 %x
}

; The attributes of a reduction's argument count.
; verdict: wrong
define i32 @src_reduced_range(<2 x i32> %x) {
  %r = call i32 @llvm.vector.reduce.add.v2i32(<2 x i32> %x)
  ret i32 %r
}

define i32 @tgt_reduced_range(<2 x i32> %x) {
  %r = call i32 @llvm.vector.reduce.add.v2i32(<2 x i32> range(i32 0, 5) %x)
  ret i32 %r
}

; So do those of a copy of nothing.
; verdict: wrong
define void @src_empty_copy(ptr %p, ptr %q) {
  ret void
}

define void @tgt_empty_copy(ptr %p, ptr %q) {
  call void @llvm.memmove.p0.p0.i64(ptr noundef %p, ptr %q, i64 0, i1 false)
  ret void
}

; And those of a hint.
; verdict: wrong
define void @src_prefetch(ptr %p, ptr %q) {
  ret void
}

define void @tgt_prefetch(ptr %p, ptr %q) {
  call void @llvm.prefetch.p0(ptr noundef %p, i32 0, i32 0, i32 1)
  ret void
}

; A private copy may be readonly too.
; verdict: wrong
define void @src_readonly_copy(ptr readonly byval(i32) %p) {
  ret void
}

define void @tgt_readonly_copy(ptr readonly byval(i32) %p) {
  store i32 0, ptr %p
  ret void
}

declare void @effect()
declare void @use(ptr)

attributes #0 = { nounwind }

!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!1, !1, i64 0}
!3 = !{!"float", !0, i64 0}
!4 = !{!3, !3, i64 0}
!5 = !{!3, !3, i64 0}
!6 = distinct !{!6, !10}
!7 = !{!6}
!8 = distinct !{!8, !10}
!9 = !{!8}
!10 = distinct !{!10}
!11 = !{!1, !1, i64 0, i64 1}
!12 = !{!"char", !0, i1 true}
!13 = !{!0, i64 1, !"char"}
!14 = !{!13, !13, i64 0, i64 1}
