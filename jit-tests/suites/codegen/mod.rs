//! `emit`, and the code that it writes. The tests of the JIT are in `jit-tests/lowering`.

mod emit;
mod quality;
