//! Cranelift's working memory, which each thread keeps from one function to the next.

use std::cell::RefCell;

use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::Function;
use cranelift_codegen::isa::TargetIsa;
use cranelift_codegen::{CompiledCode, Context};

use super::Error;

thread_local! {
    static CONTEXT: RefCell<Context> = RefCell::new(Context::new());
}

/// An empty function, with the tables of the one that was last compiled.
pub(super) fn blank_function() -> Function {
    CONTEXT.with_borrow_mut(|context| {
        context.func.clear();
        std::mem::replace(&mut context.func, Function::new())
    })
}

pub(super) fn compile(func: Function, isa: &dyn TargetIsa) -> Result<CompiledCode, Error> {
    CONTEXT.with_borrow_mut(|context| {
        context.clear();
        context.func = func;
        context.compile(isa, &mut ControlPlane::default()).map_err(|error| Error::cranelift(error.inner))?;
        Ok(context.take_compiled_code().expect("it has just been compiled"))
    })
}
