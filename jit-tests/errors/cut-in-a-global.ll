; error: 2:16: expected a value, but the text ends here
@g = global i32
