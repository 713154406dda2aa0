; error: 2:21: `i64:x` is malformed
target datalayout = "e-i64:x"
