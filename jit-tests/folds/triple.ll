; A module without a data layout has that of its triple, where this field is at byte 8.

target triple = "x86_64-unknown-linux-gnu"

; unchanged
define <2 x i32> @field_after_padding(ptr %p) {
  %q = getelementptr {i32, i64}, ptr %p, i64 0, i32 1
  %a = load i32, ptr %p
  %b = load i32, ptr %q
  %v = insertelement <2 x i32> poison, i32 %a, i32 0
  %r = insertelement <2 x i32> %v, i32 %b, i32 1
  ret <2 x i32> %r
}
