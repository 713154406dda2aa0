//! Tests that run generated code in their own process. They need no command line, so that they can be
//! built for another machine and run under an emulator.

mod library;
mod matrix;
mod programs;
