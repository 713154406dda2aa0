; error: 4:1: expected an order of uses
@g = global i8 0
uselistorder ptr @g
define void @f() {
  ret void
}
