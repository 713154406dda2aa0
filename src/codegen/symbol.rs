//! What generated code refers to outside itself: globals, and a few routines of the C library.

use std::sync::Arc;

use cranelift_codegen::ir::{AbiParam, Signature, Type, types};
use cranelift_codegen::isa::CallConv;

use crate::ir::Global;

/// Something whose address is filled in when the code is linked.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Symbol {
    Global(Arc<Global>),
    Routine(Routine),
}

impl Symbol {
    pub fn name(&self) -> &str {
        match self {
            Self::Global(global) => linker_name(&global.name),
            Self::Routine(routine) => routine.name(),
        }
    }

    /// The bytes of a constant, which the code brings along.
    pub fn contents(&self) -> Option<&[u8]> {
        match self {
            Self::Global(global) => global.contents.as_deref(),
            Self::Routine(_) => None,
        }
    }
}

/// A name without the mark by which the IR says that it is final, as after C's `__asm__`.
pub(super) fn linker_name(name: &str) -> &str {
    name.strip_prefix('\u{1}').unwrap_or(name)
}

/// The registers in which a routine takes or gives a type. Both targets pass an `i128` as two halves.
trait Passed {
    const REGISTERS: &[Type];
}

macro_rules! passed {
    ($($($ty:ty),* => $registers:expr;)*) => {
        $($(impl Passed for $ty {
            const REGISTERS: &[Type] = &$registers;
        })*)*
    };
}

passed! {
    f32 => [types::F32];
    f64 => [types::F64];
    i32 => [types::I32];
    usize, *const u8, *mut u8 => [types::I64];
    i128, u128 => [types::I64; 2];
}

macro_rules! routines {
    ($($routine:ident $name:literal ($($arg:ident: $ty:ty),*) -> $result:ty = $body:expr;)*) => {
        /// A function of libc, libm or the compiler's runtime, for what no target has an instruction for.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(super) enum Routine {
            $($routine,)*
        }

        impl Routine {
            fn name(self) -> &'static str {
                match self {
                    $(Self::$routine => $name,)*
                }
            }

            pub fn signature(self, call_conv: CallConv) -> Signature {
                let (params, returns) = match self {
                    $(Self::$routine => ([$(<$ty>::REGISTERS),*].concat(), <$result>::REGISTERS),)*
                };
                let pass = |types: &[Type]| types.iter().copied().map(AbiParam::new).collect();
                Signature { params: pass(&params), returns: pass(returns), call_conv }
            }
        }

        /// The name and address of every routine that generated code may call, for
        /// `JITBuilder::symbols`. An object file finds them in the C library instead.
        pub fn routines() -> impl Iterator<Item = (&'static str, *const u8)> {
            [$(($name, {
                extern "C" fn routine($($arg: $ty),*) -> $result {
                    $body
                }
                routine as *const u8
            }),)*].into_iter()
        }
    };
}

routines! {
    FmaF32 "fmaf" (a: f32, b: f32, c: f32) -> f32 = libm::fmaf(a, b, c);
    FmaF64 "fma" (a: f64, b: f64, c: f64) -> f64 = libm::fma(a, b, c);
    RemF32 "fmodf" (a: f32, b: f32) -> f32 = libm::fmodf(a, b);
    RemF64 "fmod" (a: f64, b: f64) -> f64 = libm::fmod(a, b);
    ScaleF32 "ldexpf" (a: f32, exponent: i32) -> f32 = libm::ldexpf(a, exponent);
    ScaleF64 "ldexp" (a: f64, exponent: i32) -> f64 = libm::ldexp(a, exponent);
    DivU128 "__udivti3" (a: u128, b: u128) -> u128 = a.checked_div(b).unwrap_or(0);
    DivI128 "__divti3" (a: i128, b: i128) -> i128 = a.checked_div(b).unwrap_or(0);
    RemU128 "__umodti3" (a: u128, b: u128) -> u128 = a.checked_rem(b).unwrap_or(0);
    RemI128 "__modti3" (a: i128, b: i128) -> i128 = a.checked_rem(b).unwrap_or(0);
    U128ToF32 "__floatuntisf" (a: u128) -> f32 = a as f32;
    I128ToF32 "__floattisf" (a: i128) -> f32 = a as f32;
    U128ToF64 "__floatuntidf" (a: u128) -> f64 = a as f64;
    I128ToF64 "__floattidf" (a: i128) -> f64 = a as f64;
    F64ToU128 "__fixunsdfti" (a: f64) -> u128 = a as u128;
    F64ToI128 "__fixdfti" (a: f64) -> i128 = a as i128;
    Move "memmove" (to: *mut u8, from: *const u8, size: usize) -> *mut u8 = {
        // SAFETY: Generated code calls this only for a copy that the IR defines.
        unsafe { to.copy_from(from, size) };
        to
    };
    Fill "memset" (to: *mut u8, byte: i32, size: usize) -> *mut u8 = {
        // SAFETY: Generated code calls this only for a fill that the IR defines.
        unsafe { to.write_bytes(byte as u8, size) };
        to
    };
}
