; Functions on which the combiner once went wrong.

define <4 x float> @scalar_read_as_bytes_beside_constants(float %x, <4 x i8> %bytes) {
  %a = insertelement <4 x float> <float 1.0, float 0.5, float 2.0, float 0.25>, float %x, i32 1
  %f = bitcast <4 x i8> %bytes to float
  %r = insertelement <4 x float> %a, float %f, i8 0
  ret <4 x float> %r
}

; unchanged
define i32 @variable_index(<4 x i32> %v, i32 %i) {
  %r = extractelement <4 x i32> %v, i32 %i
  ret i32 %r
}

; reachable: 1 lane moves
define <4 x i32> @operands_that_agree_in_one_lane_only(<4 x i32> %a) {
  %x = shufflevector <4 x i32> %a, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %y = shufflevector <4 x i32> %a, <4 x i32> poison, <4 x i32> <i32 2, i32 3, i32 1, i32 0>
  %s = add <4 x i32> %x, %y
  %r = shufflevector <4 x i32> %s, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  ret <4 x i32> %r
}

; Two copies of a lane that comes from undef agree, and two comparisons with undef need not.
define <4 x i1> @lane_of_undef_is_computed_once(<4 x i1> %v) {
  %a = icmp eq <4 x i1> %v, zeroinitializer
  %b = icmp eq <4 x i1> %v, <i1 poison, i1 false, i1 undef, i1 false>
  %r = shufflevector <4 x i1> %a, <4 x i1> %b, <4 x i32> <i32 2, i32 2, i32 6, i32 6>
  ret <4 x i1> %r
}

; reachable: 2 lane moves
define <2 x i8> @equal_operations_on_undef_are_not_one_lane(<2 x i8> %v) {
  %s = shufflevector <2 x i8> %v, <2 x i8> poison, <2 x i32> zeroinitializer
  %a = add <2 x i8> %s, undef
  %r = shufflevector <2 x i8> %a, <2 x i8> poison, <2 x i32> zeroinitializer
  ret <2 x i8> %r
}

; unchanged
define <4 x float> @approximate_twin(<4 x float> %a, <4 x float> %b) {
  %rough = fdiv <4 x float> %a, %b, !fpmath !0
  %exact = fdiv <4 x float> %a, %b
  %r = shufflevector <4 x float> %rough, <4 x float> %exact, <4 x i32> <i32 0, i32 4, i32 1, i32 5>
  ret <4 x float> %r
}

!0 = !{float 2.5}

; lacks: <2 x ptr>, ptr
define <2 x i64> @pointer_beside_a_number(ptr %p, ptr %o) {
  %p1 = getelementptr i8, ptr %p, i64 8
  %a = load ptr, ptr %p
  %b = load i64, ptr %p1
  %v = insertelement <2 x ptr> poison, ptr %a, i32 0
  %w = insertelement <2 x i64> poison, i64 %b, i32 1
  store <2 x ptr> %v, ptr %o
  ret <2 x i64> %w
}

; verdict: proved
define <4 x i32> @field_of_a_call_with_attributes(<4 x i32> %a, <4 x i32> %b, ptr %p) {
  %c = call {<4 x i32>, <4 x i1>} @llvm.uadd.with.overflow.v4i32(<4 x i32> range(i32 0, 10) %a, <4 x i32> %b)
  %x = extractvalue {<4 x i32>, <4 x i1>} %c, 0
  store <4 x i32> %x, ptr %p
  %d = call {<4 x i32>, <4 x i1>} @llvm.uadd.with.overflow.v4i32(<4 x i32> %a, <4 x i32> %b)
  %y = extractvalue {<4 x i32>, <4 x i1>} %d, 0
  %r = shufflevector <4 x i32> %y, <4 x i32> poison, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  ret <4 x i32> %r
}

; A bitcast puts a scalar into a vector as cheaply as an insert does.
; reachable: 1 lane moves
define i32 @half_of_an_inserted_scalar(i64 %x) {
  %v = insertelement <2 x i64> zeroinitializer, i64 %x, i32 0
  %w = bitcast <2 x i64> %v to <4 x i32>
  %r = extractelement <4 x i32> %w, i32 0
  ret i32 %r
}
