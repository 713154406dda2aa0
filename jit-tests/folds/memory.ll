; Loads and stores merge only where that is provably safe.

; reachable: 0 lane moves
; has: load <4 x i32>, ptr %p
define <4 x i32> @neighbouring_loads(ptr %p) {
  %next = getelementptr i8, ptr %p, i64 8
  %a = load <2 x i32>, ptr %p
  %b = load <2 x i32>, ptr %next
  %r = shufflevector <2 x i32> %a, <2 x i32> %b, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  ret <4 x i32> %r
}

; unchanged
define <4 x i32> @store_between_may_alias(ptr %p, ptr %q) {
  %next = getelementptr i8, ptr %p, i64 8
  %a = load <2 x i32>, ptr %p
  store <4 x i32> zeroinitializer, ptr %q
  %b = load <2 x i32>, ptr %next
  %r = shufflevector <2 x i32> %a, <2 x i32> %b, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  ret <4 x i32> %r
}

; reachable: 0 lane moves
define <4 x i32> @store_between_cannot_alias(ptr noalias %p, ptr %q) {
  %next = getelementptr i8, ptr %p, i64 8
  %a = load <2 x i32>, ptr %p
  store <4 x i32> zeroinitializer, ptr %q
  %b = load <2 x i32>, ptr %next
  %r = shufflevector <2 x i32> %a, <2 x i32> %b, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  ret <4 x i32> %r
}

; unchanged
define <4 x i32> @volatile_load(ptr %p) {
  %next = getelementptr i8, ptr %p, i64 8
  %a = load <2 x i32>, ptr %p
  %b = load volatile <2 x i32>, ptr %next
  %r = shufflevector <2 x i32> %a, <2 x i32> %b, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  ret <4 x i32> %r
}

; unchanged
define <4 x i32> @call_between_may_not_return(ptr %p) {
  %next = getelementptr i8, ptr %p, i64 8
  %a = load <2 x i32>, ptr %p
  call void @may_exit()
  %b = load <2 x i32>, ptr %next
  %r = shufflevector <2 x i32> %a, <2 x i32> %b, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  ret <4 x i32> %r
}

declare void @may_exit()

; reachable: 0 lane moves
; has: store <4 x i32> %v
define i32 @neighbouring_stores(ptr noalias %p, ptr %q, <4 x i32> %v) {
  %next = getelementptr i8, ptr %p, i64 8
  %low = shufflevector <4 x i32> %v, <4 x i32> poison, <2 x i32> <i32 0, i32 1>
  %high = shufflevector <4 x i32> %v, <4 x i32> poison, <2 x i32> <i32 2, i32 3>
  store <2 x i32> %low, ptr %p
  %x = load i32, ptr %q
  store <2 x i32> %high, ptr %next
  ret i32 %x
}

; has: store <2 x i32> %low
define i32 @load_between_may_alias(ptr %p, ptr %q, <4 x i32> %v) {
  %next = getelementptr i8, ptr %p, i64 8
  %low = shufflevector <4 x i32> %v, <4 x i32> poison, <2 x i32> <i32 0, i32 1>
  %high = shufflevector <4 x i32> %v, <4 x i32> poison, <2 x i32> <i32 2, i32 3>
  store <2 x i32> %low, ptr %p
  %x = load i32, ptr %q
  store <2 x i32> %high, ptr %next
  ret i32 %x
}

; reachable: 0 lane moves
; has: load i32
define i32 @one_lane_of_a_load(ptr %p) {
  %v = load <4 x i32>, ptr %p
  %r = extractelement <4 x i32> %v, i32 2
  ret i32 %r
}

; unchanged
define <4 x i32> @bytes_past_the_load_are_not_touched(ptr %p) {
  %v = load <2 x i32>, ptr %p
  %r = shufflevector <2 x i32> %v, <2 x i32> poison, <4 x i32> <i32 0, i32 1, i32 poison, i32 poison>
  ret <4 x i32> %r
}

; reachable: 0 lane moves
define <4 x i32> @dereferenceable_bytes_may_be(ptr dereferenceable(16) %p) {
  %v = load <2 x i32>, ptr %p
  %r = shufflevector <2 x i32> %v, <2 x i32> poison, <4 x i32> <i32 0, i32 1, i32 poison, i32 poison>
  ret <4 x i32> %r
}

; reachable: 0 lane moves
define <4 x i32> @equal_indices_that_are_spelled_apart(ptr %p, i64 %i) {
  %even = shl nuw i64 %i, 1
  %again = mul nsw i64 %i, 2
  %odd = or disjoint i64 %again, 1
  %first = getelementptr <2 x i32>, ptr %p, i64 %even
  %second = getelementptr <2 x i32>, ptr %p, i64 %odd
  %a = load <2 x i32>, ptr %first
  %b = load <2 x i32>, ptr %second
  %r = shufflevector <2 x i32> %a, <2 x i32> %b, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  ret <4 x i32> %r
}

; reachable: 2 lane moves
define <8 x i16> @channels_loaded_lane_by_lane(ptr %p) {
  %p0 = getelementptr i16, ptr %p, i64 0
  %s0 = load i16, ptr %p0
  %v0 = insertelement <8 x i16> poison, i16 %s0, i64 0
  %p2 = getelementptr i16, ptr %p, i64 2
  %s2 = load i16, ptr %p2
  %v2 = insertelement <8 x i16> %v0, i16 %s2, i64 1
  %p4 = getelementptr i16, ptr %p, i64 4
  %s4 = load i16, ptr %p4
  %v4 = insertelement <8 x i16> %v2, i16 %s4, i64 2
  %p6 = getelementptr i16, ptr %p, i64 6
  %s6 = load i16, ptr %p6
  %v6 = insertelement <8 x i16> %v4, i16 %s6, i64 3
  %p8 = getelementptr i16, ptr %p, i64 8
  %s8 = load i16, ptr %p8
  %v8 = insertelement <8 x i16> %v6, i16 %s8, i64 4
  %p10 = getelementptr i16, ptr %p, i64 10
  %s10 = load i16, ptr %p10
  %v10 = insertelement <8 x i16> %v8, i16 %s10, i64 5
  %p12 = getelementptr i16, ptr %p, i64 12
  %s12 = load i16, ptr %p12
  %v12 = insertelement <8 x i16> %v10, i16 %s12, i64 6
  %p14 = getelementptr i16, ptr %p, i64 14
  %s14 = load i16, ptr %p14
  %v14 = insertelement <8 x i16> %v12, i16 %s14, i64 7
  %p1 = getelementptr i16, ptr %p, i64 1
  %s1 = load i16, ptr %p1
  %v1 = insertelement <8 x i16> poison, i16 %s1, i64 0
  %p3 = getelementptr i16, ptr %p, i64 3
  %s3 = load i16, ptr %p3
  %v3 = insertelement <8 x i16> %v1, i16 %s3, i64 1
  %p5 = getelementptr i16, ptr %p, i64 5
  %s5 = load i16, ptr %p5
  %v5 = insertelement <8 x i16> %v3, i16 %s5, i64 2
  %p7 = getelementptr i16, ptr %p, i64 7
  %s7 = load i16, ptr %p7
  %v7 = insertelement <8 x i16> %v5, i16 %s7, i64 3
  %p9 = getelementptr i16, ptr %p, i64 9
  %s9 = load i16, ptr %p9
  %v9 = insertelement <8 x i16> %v7, i16 %s9, i64 4
  %p11 = getelementptr i16, ptr %p, i64 11
  %s11 = load i16, ptr %p11
  %v11 = insertelement <8 x i16> %v9, i16 %s11, i64 5
  %p13 = getelementptr i16, ptr %p, i64 13
  %s13 = load i16, ptr %p13
  %v13 = insertelement <8 x i16> %v11, i16 %s13, i64 6
  %p15 = getelementptr i16, ptr %p, i64 15
  %s15 = load i16, ptr %p15
  %v15 = insertelement <8 x i16> %v13, i16 %s15, i64 7
  %r = sub <8 x i16> %v14, %v15
  ret <8 x i16> %r
}

; unchanged
define void @streaming_stores(ptr %p, <8 x i32> %v) {
  %next = getelementptr i8, ptr %p, i64 16
  %low = shufflevector <8 x i32> %v, <8 x i32> poison, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  %high = shufflevector <8 x i32> %v, <8 x i32> poison, <4 x i32> <i32 4, i32 5, i32 6, i32 7>
  store <4 x i32> %low, ptr %p, !nontemporal !0
  store <4 x i32> %high, ptr %next, !nontemporal !0
  ret void
}

; unchanged
define <4 x i32> @no_more_bytes_under_a_sanitizer(ptr dereferenceable(16) %p) sanitize_thread {
  %v = load <2 x i32>, ptr %p
  %r = shufflevector <2 x i32> %v, <2 x i32> poison, <4 x i32> <i32 0, i32 1, i32 poison, i32 poison>
  ret <4 x i32> %r
}

!0 = !{i32 1}

; unchanged
define void @whole_registers_are_not_joined_for_one_wide_shuffle(ptr %p, <2 x double> %re, <2 x double> %im) {
  %next = getelementptr i8, ptr %p, i64 16
  %first = shufflevector <2 x double> %re, <2 x double> %im, <2 x i32> <i32 0, i32 2>
  %second = shufflevector <2 x double> %re, <2 x double> %im, <2 x i32> <i32 1, i32 3>
  store <2 x double> %first, ptr %p
  store <2 x double> %second, ptr %next
  ret void
}
