//! Removes needless SIMD shuffles from LLVM IR, proves the result, and times it on Cranelift.
//!
//! | to | use |
//! | --- | --- |
//! | build a function | [`ir::Builder`] |
//! | read and print LLVM text | [`text::parse`], [`text::Module`] |
//! | remove its needless lane moves | [`combine::fold`] |
//! | prove or refute a rewrite | [`check::refines`] |
//! | compile it | [`codegen::Jit`], [`codegen::object`], or [`codegen::define`] for a Cranelift module of your own |
//! | count its cycles | [`timing`] |
//! | fold, check and time in one call | [`report::run`] |
//! | make random functions | [`fuzz`] |
//!
//! The default feature `cli` adds the command line and nothing else.
//!
//! ```
#![doc = include_str!("../examples/jit.rs")]
//! ```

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
