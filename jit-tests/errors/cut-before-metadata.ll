; error: 3:18: `!0` is not defined
define void @f(i32 %a) {
  ret void, !dbg !0
}
