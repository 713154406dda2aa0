//! Runs functions in this process.

use std::borrow::Cow;

use cranelift_codegen::isa::TargetIsa;
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module, default_libcall_names};

use super::graph::Body;
use super::link::Linker;
use super::lower::lower;
use super::symbol::{Symbol, routines};
use super::{Code, Convention, Error, isa};
use crate::ir::{Function, Op, Value};
use crate::target::Target;

/// The most stack that a function may take: half of what Rust gives a new thread.
const MAX_FRAME: u64 = 1 << 20;

type Entry = unsafe extern "C" fn(arguments: *const u8, result: *mut u8);

/// Functions compiled into this process, in the [`Convention::Packed`] convention. Dropping it frees
/// their memory.
///
/// Their code reaches nothing else in the process but the [`routines`]: a function that calls
/// another, or names a global that is not a constant, is refused. The exception is a call that never
/// returns, such as a panic, which becomes a trap.
pub struct Jit {
    /// It is there until the drop, which needs it by value.
    module: Option<JITModule>,
    entries: Vec<Entry>,
}

impl Jit {
    /// Compiles `functions` for `target`, which this machine must be able to run.
    pub fn compile(functions: &[&Function], target: Target) -> Result<Self, Error> {
        let isa = isa::for_jit(target)?;
        let mut builder = JITBuilder::with_isa(isa.clone(), default_libcall_names());
        builder.symbol_lookup_fn(Box::new(|name| {
            routines().find(|routine| routine.0 == name).map(|routine| routine.1)
        }));
        let mut jit = Self { module: None, entries: Vec::new() };
        let module = jit.module.insert(JITModule::new(builder));
        let mut compiled = Vec::new();
        for function in functions {
            let code = Code::finish(
                function,
                Convention::Packed,
                lower_closed(function, target, &**isa)?,
                target,
                &**isa,
            )?;
            compiled.push((module.declare_anonymous_function(&code.signature)?, code));
        }
        let mut linker = Linker::new(module);
        compiled.iter().try_for_each(|(id, code)| linker.define(*id, code))?;
        module.finalize_definitions()?;
        // SAFETY: Each function was compiled with the signature of `Entry`.
        let entry =
            |(id, _)| unsafe { std::mem::transmute::<*const u8, Entry>(module.get_finalized_function(id)) };
        jit.entries = compiled.into_iter().map(entry).collect();
        Ok(jit)
    }

    /// Calls the function that was at `index` in the list.
    ///
    /// # Safety
    ///
    /// `arguments` must be readable and `result` writable as [`Convention::Packed`] says, and the IR
    /// must define the function's behaviour on those arguments and on the memory that they point to.
    /// The run must not reach a call that never returns.
    ///
    /// # Panics
    ///
    /// If `index` is past the end of the list.
    pub unsafe fn call(&self, index: usize, arguments: *const u8, result: *mut u8) {
        // SAFETY: The code lives as long as `self`, and never faults on a run that the IR defines.
        unsafe { self.entries[index](arguments, result) }
    }
}

impl Drop for Jit {
    fn drop(&mut self) {
        if let Some(module) = self.module.take() {
            // SAFETY: The code runs only within `call`, which borrows `self`.
            unsafe { module.free_memory() }
        }
    }
}

/// Why a [`Jit`] would refuse `function`, if it would, on a machine that can run `target`.
pub fn supports(function: &Function, target: Target) -> Result<(), Error> {
    lower_closed(function, target, &**isa::for_objects(target)).map(drop)
}

/// `function` with only a trap in each block that leads through an opaque instruction to `unreachable`,
/// as a failed bounds check does. The entry block stays, so that it is refused.
fn without_panics(function: &Function) -> Cow<'_, Function> {
    let op = |&inst: &Value| function.values.get(inst).map(|data| &data.op);
    let mut result = Cow::Borrowed(function);
    for (block, data) in function.blocks.iter().skip(1) {
        let has_opaque = data.insts.iter().any(|inst| matches!(op(inst), Some(Op::Opaque(_))));
        if has_opaque && data.insts.last().and_then(op) == Some(&Op::Unreachable) {
            result.to_mut().blocks[block].insts.drain(..data.insts.len() - 1);
        }
    }
    result
}

/// Lowers a function that must need nothing from the process but some stack.
fn lower_closed(function: &Function, target: Target, isa: &dyn TargetIsa) -> Result<Body, Error> {
    let body = lower(&without_panics(function), Convention::Packed, target, isa)?;
    let is_foreign = |symbol: &&Symbol| matches!(symbol, Symbol::Global(global) if global.contents.is_none());
    if let Some(symbol) = body.symbols.iter().find(is_foreign) {
        return Err(Error::Global(symbol.name().into()));
    }
    let frame: u64 = body.func.sized_stack_slots.values().map(|slot| u64::from(slot.size)).sum();
    if frame > MAX_FRAME { Err(Error::Frame { limit: MAX_FRAME }) } else { Ok(body) }
}
