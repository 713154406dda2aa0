//! Puts compiled functions, and the constants that they read, into a Cranelift module.

use cranelift_module::{
    DataDescription, FuncId, FuncOrDataId, Linkage, Module, ModuleReloc, default_libcall_names,
};
use cranelift_object::{ObjectBuilder, ObjectModule};
use rustc_hash::FxHashMap;

use super::lower::lower;
use super::symbol::Symbol;
use super::{Code, Convention, Error, isa};
use crate::ir::Function;
use crate::target::Target;

/// Declares and defines a function in a Cranelift module of the caller's, under the name
/// that [`Convention::symbol`] gives.
///
/// The module's ISA must be AArch64, or x86-64 with SSE4.2 at least. Its `opt_level` is best left at
/// `none`: the lowering does what pays by itself. The module must resolve the globals that the
/// function names, constants aside, and any of the [`super::routines`].
pub fn define(module: &mut dyn Module, function: &Function, convention: Convention) -> Result<FuncId, Error> {
    let (isa, target) = (module.isa(), isa::target_of(module.isa())?);
    let code = Code::finish(function, convention, lower(function, convention, target, isa)?, target, isa)?;
    let id = module.declare_function(&code.name, code.linkage, &code.signature)?;
    Linker::new(module).define(id, &code)?;
    Ok(id)
}

/// An ELF object file that holds these functions, which must all be compiled for `target`.
pub fn object(functions: &[Code], target: Target) -> Result<Vec<u8>, Error> {
    if let Some(stray) = functions.iter().find(|code| code.target != target) {
        return Err(Error::Invalid(format!(
            "`{}` is compiled for {}, not {target}",
            stray.name, stray.target
        )));
    }
    let builder = ObjectBuilder::new(isa::for_objects(target).clone(), "lanefold", default_libcall_names())?;
    let mut module = ObjectModule::new(builder);
    // All are declared first, because one may take the address of a later one.
    let declare = |code: &Code| Ok(module.declare_function(&code.name, code.linkage, &code.signature)?);
    let ids = functions.iter().map(declare).collect::<Result<Vec<_>, Error>>()?;
    let mut linker = Linker::new(&mut module);
    ids.into_iter().zip(functions).try_for_each(|(id, code)| linker.define(id, code))?;
    module.finish().emit().map_err(Error::cranelift)
}

/// Defines functions in a module, and each constant that they read once.
pub(super) struct Linker<'m> {
    module: &'m mut dyn Module,
    known: FxHashMap<Symbol, FuncOrDataId>,
}

impl<'m> Linker<'m> {
    pub fn new(module: &'m mut dyn Module) -> Self {
        Self { module, known: FxHashMap::default() }
    }

    pub fn define(&mut self, id: FuncId, code: &Code) -> Result<(), Error> {
        let mut relocs = Vec::new();
        for relocation in &code.relocations {
            let name = self.resolve(&relocation.symbol)?.into();
            relocs.push(ModuleReloc {
                offset: relocation.offset,
                kind: relocation.kind,
                name,
                addend: relocation.addend,
            });
        }
        Ok(self.module.define_function_bytes(id, code.alignment, &code.bytes, &relocs)?)
    }

    fn resolve(&mut self, symbol: &Symbol) -> Result<FuncOrDataId, Error> {
        if let Some(&id) = self.known.get(symbol) {
            return Ok(id);
        }
        let module = &mut *self.module;
        let id = match (symbol, symbol.contents(), module.get_name(symbol.name())) {
            (Symbol::Global(global), Some(contents), _) => {
                let mut data = DataDescription::new();
                data.define(contents.into());
                data.set_align(global.align.bytes());
                let id = module.declare_anonymous_data(false, false)?;
                module.define_data(id, &data)?;
                FuncOrDataId::Data(id)
            }
            (_, _, Some(id)) => id,
            (Symbol::Global(_), ..) => {
                FuncOrDataId::Data(module.declare_data(symbol.name(), Linkage::Import, true, false)?)
            }
            (Symbol::Routine(routine), ..) => {
                let signature = routine.signature(module.isa().default_call_conv());
                FuncOrDataId::Func(module.declare_function(symbol.name(), Linkage::Import, &signature)?)
            }
        };
        self.known.insert(symbol.clone(), id);
        Ok(id)
    }
}
