; error: 4:1: expected a terminator
define void @f() {
  fence acquire
}
