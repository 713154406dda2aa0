; error: 2:19: this string is never closed
source_filename = "kernel.
