; Loads that must not pass stores, stack slots, copies and constant data.

@table = constant <8 x i16> <i16 1, i16 2, i16 3, i16 5, i16 8, i16 13, i16 21, i16 34>

define <4 x i32> @a_load_stays_before_an_overlapping_store(ptr %p, <4 x i32> %a) {
  %old = load <4 x i32>, ptr %p, align 1
  %later = getelementptr i8, ptr %p, i64 12
  store <4 x i32> %a, ptr %later, align 1
  %new = load <4 x i32>, ptr %p, align 1
  %r = sub <4 x i32> %old, %new
  ret <4 x i32> %r
}

define i8 @a_variable_index_may_be_the_same(ptr noalias %p, i2 %i, i8 %a) {
  store i8 1, ptr %p
  %index = zext i2 %i to i64
  %at = getelementptr i8, ptr %p, i64 %index
  %old = load i8, ptr %at
  store i8 %a, ptr %at
  %first = load i8, ptr %p
  %r = xor i8 %old, %first
  ret i8 %r
}

define i64 @a_stored_value_is_read_at_another_type(ptr %p, <2 x float> %a) {
  store <2 x float> %a, ptr %p, align 1
  %r = load i64, ptr %p, align 1
  ret i64 %r
}

define <4 x i32> @through_a_slot(<8 x i32> %a, i2 %i) {
  %slot = alloca <8 x i32>, align 64
  store <8 x i32> %a, ptr %slot, align 64
  %index = zext i2 %i to i64
  %at = getelementptr i32, ptr %slot, i64 %index
  %r = load <4 x i32>, ptr %at, align 4
  ret <4 x i32> %r
}

define void @copies_and_fills(ptr %p, i8 %byte) {
  %near = getelementptr i8, ptr %p, i64 3
  %far = getelementptr i8, ptr %p, i64 170
  call void @llvm.memset.p0.i64(ptr %far, i8 %byte, i64 150, i1 false)
  call void @llvm.memmove.p0.p0.i64(ptr %near, ptr %p, i64 200, i1 false)
  call void @llvm.memmove.p0.p0.i64(ptr %near, ptr %p, i64 47, i1 false)
  call void @llvm.memset.p0.i64(ptr %far, i8 %byte, i64 31, i1 false)
  ret void
}

define i32 @a_byval_argument_is_a_copy(ptr byval([4 x i32]) %p, i32 %a) {
  %old = load i32, ptr %p
  store i32 %a, ptr %p
  ret i32 %old
}

define i16 @constant_data(i3 %i) {
  %index = zext i3 %i to i64
  %at = getelementptr i16, ptr @table, i64 %index
  %r = load i16, ptr %at
  ret i16 %r
}

define void @sizes_that_vary(ptr %p, ptr %q, i5 %n) {
  %size = zext i5 %n to i32
  call void @llvm.memcpy.p0.p0.i32(ptr %p, ptr %q, i32 %size, i1 false)
  call void @llvm.memset.p0.i32(ptr %q, i8 7, i32 %size, i1 false)
  ret void
}

@nothing = constant [0 x i8] zeroinitializer

define { {}, i1 } @things_without_a_size({} %empty, i1 %which) {
  %slot = alloca [0 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %slot, ptr @nothing, i64 0, i1 false)
  %null = icmp eq ptr @nothing, null
  %either = select i1 %which, {} %empty, {} zeroinitializer
  %half = insertvalue { {}, i1 } poison, {} %either, 0
  %r = insertvalue { {}, i1 } %half, i1 %null, 1
  ret { {}, i1 } %r
}
