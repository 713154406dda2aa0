; What passes of LLVM 22.1.8 make of each source. docs/llvm-faults.md explains them.

; A shuffle ladder of odd length becomes a reduction.
; verdict: wrong
define i32 @src_ladder(<3 x i32> %v) {
  %s = shufflevector <3 x i32> %v, <3 x i32> poison, <3 x i32> <i32 1, i32 2, i32 poison>
  %a = mul <3 x i32> %v, %s
  %t = shufflevector <3 x i32> %a, <3 x i32> poison, <3 x i32> <i32 1, i32 poison, i32 poison>
  %b = mul <3 x i32> %a, %t
  %r = extractelement <3 x i32> %b, i32 0
  ret i32 %r
}

define i32 @tgt_ladder(<3 x i32> %v) {
  %r = call i32 @llvm.vector.reduce.mul.v3i32(<3 x i32> %v)
  ret i32 %r
}

; A flag lands on an instruction that others use.
; verdict: wrong
define <2 x float> @src_flag(<2 x float> %x, ptr %p) {
  %a = fneg <2 x float> %x
  store <2 x float> %a, ptr %p, align 8
  %b = fneg <2 x float> %a
  %s = shufflevector <2 x float> %b, <2 x float> poison, <2 x i32> <i32 1, i32 0>
  %n = fneg ninf <2 x float> %s
  %r = shufflevector <2 x float> %n, <2 x float> poison, <2 x i32> <i32 1, i32 0>
  ret <2 x float> %r
}

define <2 x float> @tgt_flag(<2 x float> %x, ptr %p) {
  %r = fneg ninf <2 x float> %x
  store <2 x float> %r, ptr %p, align 8
  ret <2 x float> %r
}

; A lane is stored at the stride of an array.
; verdict: wrong
define void @src_element(ptr %p, i24 %x) {
  %v = load <4 x i24>, ptr %p, align 1
  %w = insertelement <4 x i24> %v, i24 %x, i64 1
  store <4 x i24> %w, ptr %p, align 1
  ret void
}

define void @tgt_element(ptr %p, i24 %x) {
  %1 = getelementptr inbounds <4 x i24>, ptr %p, i64 0, i64 1
  store i24 %x, ptr %1, align 1
  ret void
}

; A shuffle crosses a bitcast whose lane widths do not divide.
; verdict: wrong
define <3 x i16> @src_bitcast(<2 x i24> %x, <3 x i16> %y) {
  %s = shufflevector <2 x i24> %x, <2 x i24> poison, <2 x i32> zeroinitializer
  %v = bitcast <2 x i24> %s to <3 x i16>
  %r = shufflevector <3 x i16> %y, <3 x i16> %v, <3 x i32> <i32 3, i32 4, i32 5>
  ret <3 x i16> %r
}

define <3 x i16> @tgt_bitcast(<2 x i24> %x, <3 x i16> %y) {
  %1 = bitcast <2 x i24> %x to <3 x i16>
  %r = shufflevector <3 x i16> %1, <3 x i16> poison, <3 x i32> zeroinitializer
  ret <3 x i16> %r
}

; A constant keeps its lanes across such a bitcast.
; verdict: wrong
define <8 x i24> @src_constant(<6 x i32> %x, <8 x i24> %y) {
  %v = bitcast <6 x i32> %x to <8 x i24>
  %m = and <8 x i24> %v, splat (i24 1)
  %r = ashr <8 x i24> %y, %m
  ret <8 x i24> %r
}

define <8 x i24> @tgt_constant(<6 x i32> %x, <8 x i24> %y) {
  %m.inner = and <6 x i32> %x, splat (i32 1)
  %m = bitcast <6 x i32> %m.inner to <8 x i24>
  %r = ashr <8 x i24> %y, %m
  ret <8 x i24> %r
}

; A cast sunk below a shuffle turns undef into poison.
; verdict: wrong
define <4 x double> @src_cast(<4 x i16> %x) {
  %c = sitofp <4 x i16> %x to <4 x double>
  %r = shufflevector <4 x double> %c, <4 x double> undef, <4 x i32> <i32 0, i32 4, i32 1, i32 5>
  ret <4 x double> %r
}

define <4 x double> @tgt_cast(<4 x i16> %x) {
  %1 = shufflevector <4 x i16> %x, <4 x i16> poison, <4 x i32> <i32 0, i32 4, i32 1, i32 5>
  %r = sitofp <4 x i16> %1 to <4 x double>
  ret <4 x double> %r
}

; A narrowed load turns undef into poison.
; verdict: wrong
define <8 x i32> @src_load(ptr %p) {
  %v = load <8 x i32>, ptr %p, align 16
  %r = shufflevector <8 x i32> %v, <8 x i32> undef, <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 13>
  ret <8 x i32> %r
}

define <8 x i32> @tgt_load(ptr %p) {
  %1 = load <7 x i32>, ptr %p, align 16
  %r = shufflevector <7 x i32> %1, <7 x i32> poison, <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 13>
  ret <8 x i32> %r
}

; A funnel shift by zero becomes a shift by the width.
; verdict: wrong
define <2 x i32> @src_funnel(<2 x i32> %x) {
  %r = call <2 x i32> @llvm.fshl.v2i32(<2 x i32> zeroinitializer, <2 x i32> %x, <2 x i32> <i32 2, i32 0>)
  ret <2 x i32> %r
}

define <2 x i32> @tgt_funnel(<2 x i32> %x) {
  %r = lshr <2 x i32> %x, <i32 30, i32 32>
  ret <2 x i32> %r
}

; A splat fills an undef lane with what may be poison.
; verdict: wrong
define <2 x i32> @src_splat(<2 x i32> %x) {
  %s = shufflevector <2 x i32> %x, <2 x i32> poison, <2 x i32> zeroinitializer
  %r = shufflevector <2 x i32> %s, <2 x i32> undef, <2 x i32> <i32 0, i32 3>
  ret <2 x i32> %r
}

define <2 x i32> @tgt_splat(<2 x i32> %x) {
  %s = shufflevector <2 x i32> %x, <2 x i32> poison, <2 x i32> zeroinitializer
  ret <2 x i32> %s
}

; A negation's flag moves onto a division.
; verdict: wrong
define <2 x double> @src_quotient(<2 x double> %x, <2 x double> %y) {
  %q = fdiv <2 x double> %x, %y
  %r = fneg ninf <2 x double> %q
  ret <2 x double> %r
}

define <2 x double> @tgt_quotient(<2 x double> %x, <2 x double> %y) {
  %1 = fneg ninf <2 x double> %x
  %r = fdiv ninf <2 x double> %1, %y
  ret <2 x double> %r
}

; A disjoint crosses a bitcast to wider lanes.
; verdict: wrong
define <2 x i16> @src_disjoint_bitcast(i32 %x) {
  %v = bitcast i32 %x to <2 x i16>
  %r = or disjoint <2 x i16> %v, <i16 1, i16 2>
  ret <2 x i16> %r
}

define <2 x i16> @tgt_disjoint_bitcast(i32 %x) {
  %r.inner = or disjoint i32 %x, 131073
  %r = bitcast i32 %r.inner to <2 x i16>
  ret <2 x i16> %r
}

; A disjoint crosses a truncation.
; verdict: wrong
define <4 x i16> @src_disjoint_trunc(<4 x i32> %x, <4 x i32> %y) {
  %a = trunc <4 x i32> %x to <4 x i16>
  %b = trunc <4 x i32> %y to <4 x i16>
  %r = or disjoint <4 x i16> %a, %b
  ret <4 x i16> %r
}

define <4 x i16> @tgt_disjoint_trunc(<4 x i32> %x, <4 x i32> %y) {
  %r.inner = or disjoint <4 x i32> %x, %y
  %r = trunc <4 x i32> %r.inner to <4 x i16>
  ret <4 x i16> %r
}

; A select moves past an interleave.
; verdict: wrong
define <4 x i32> @src_interleave(i1 %c, <2 x i32> %x) {
  %s = select i1 %c, <2 x i32> %x, <2 x i32> zeroinitializer
  %r = call <4 x i32> @llvm.vector.interleave2.v4i32(<2 x i32> %s, <2 x i32> zeroinitializer)
  ret <4 x i32> %r
}

define <4 x i32> @tgt_interleave(i1 %c, <2 x i32> %x) {
  %1 = call <4 x i32> @llvm.vector.interleave2.v4i32(<2 x i32> %x, <2 x i32> zeroinitializer)
  %r = select i1 %c, <4 x i32> %1, <4 x i32> zeroinitializer
  ret <4 x i32> %r
}

; A product of signs loses its sign.
; verdict: wrong
define i8 @src_product_of_signs(<3 x i1> %m) {
  %s = sext <3 x i1> %m to <3 x i8>
  %r = call i8 @llvm.vector.reduce.mul.v3i8(<3 x i8> %s)
  ret i8 %r
}

define i8 @tgt_product_of_signs(<3 x i1> %m) {
  %1 = bitcast <3 x i1> %m to i3
  %2 = icmp eq i3 %1, -1
  %r = zext i1 %2 to i8
  ret i8 %r
}

; A bound is lost to an undef lane.
; verdict: wrong
define <2 x i8> @src_lost_bound(<2 x i8> %x) {
  %a = call <2 x i8> @llvm.smin.v2i8(<2 x i8> %x, <2 x i8> zeroinitializer)
  %r = call <2 x i8> @llvm.smin.v2i8(<2 x i8> %a, <2 x i8> <i8 4, i8 undef>)
  ret <2 x i8> %r
}

define <2 x i8> @tgt_lost_bound(<2 x i8> %x) {
  %r = call <2 x i8> @llvm.smin.v2i8(<2 x i8> %x, <2 x i8> <i8 0, i8 undef>)
  ret <2 x i8> %r
}
