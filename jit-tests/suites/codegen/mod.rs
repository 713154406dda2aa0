//! The lowering, the JIT and `emit`.

mod emit;
mod library;
mod matrix;
mod programs;
mod quality;
