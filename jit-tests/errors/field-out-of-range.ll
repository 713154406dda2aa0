; error: 3:3: `extractvalue` takes an aggregate that has the field
define void @f({ i8 } %s) {
  %b = extractvalue { i8 } %s, 1
  ret void
}
