//! Lowers the IR to Cranelift, and on to the JIT or an object file.
