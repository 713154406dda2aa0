//! Tests that drive the binary or the library, one module a topic.

mod check;
mod codegen;
mod combine;
mod explain;
mod fuzz;
mod intrinsics;
mod job;
mod manual;
mod operations;
mod support;
mod text;
