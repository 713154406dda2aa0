//! LLVM text in and out.
