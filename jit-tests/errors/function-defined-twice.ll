; error: 3:14: `@f` is defined twice
declare void @f()
declare void @f()
