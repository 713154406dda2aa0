//! Removes needless SIMD shuffles from LLVM IR, proves the result, and times it on Cranelift.

pub mod check;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
pub mod codegen;
pub mod combine;
pub mod fuzz;
pub mod ir;
pub mod report;
pub mod target;
pub mod text;
pub mod timing;
