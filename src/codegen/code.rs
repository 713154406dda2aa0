//! One function's machine code, before it has an address.

use cranelift_codegen::binemit::Reloc;

use cranelift_codegen::FinalizedRelocTarget;
use cranelift_codegen::ir::{self as clif, ExternalName};
use cranelift_codegen::isa::TargetIsa;
use cranelift_entity::EntityRef;
use cranelift_module::Linkage;

use super::graph::Body;
use super::lower::lower;
use super::symbol::Symbol;
use super::{Convention, Error, context, isa};
use crate::ir::{self, Function};
use crate::target::Target;

const CACHE_LINE: u32 = 64;

/// x86's `nopl 0(%rax,%rax)`.
const NOP: [u8; 8] = [0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0];

/// A compiled function, as it goes into an object file.
#[derive(Clone, Debug)]
pub struct Code {
    pub(super) name: String,
    pub(super) target: Target,
    pub(super) linkage: Linkage,
    pub(super) signature: clif::Signature,
    pub(super) bytes: Vec<u8>,
    pub(super) alignment: u64,
    pub(super) relocations: Vec<Relocation>,
    block_starts: Vec<u32>,
}

/// A place in the code that the linker fills with an address.
#[derive(Clone, Debug)]
pub(super) struct Relocation {
    pub offset: u32,
    pub kind: Reloc,
    pub symbol: Symbol,
    pub addend: i64,
}

impl Code {
    /// Compiles a function to position-independent code, in the convention that
    /// [`Convention::of`] gives it.
    pub fn compile(function: &Function, target: Target) -> Result<Self, Error> {
        let isa = &**isa::for_objects(target);
        let convention = Convention::of(function, isa);
        Self::finish(function, convention, lower(function, convention, target, isa)?, target, isa)
    }

    pub(super) fn finish(
        function: &Function,
        convention: Convention,
        body: Body,
        target: Target,
        isa: &dyn TargetIsa,
    ) -> Result<Self, Error> {
        let signature = body.func.signature.clone();
        let compiled = context::compile(body.func, isa)?;
        let relocations = compiled.buffer.relocs().iter().map(|reloc| {
            let FinalizedRelocTarget::ExternalName(ExternalName::User(name)) = reloc.target else {
                return Err(Error::Cranelift(format!("the code needs {}", reloc.target.display(None))));
            };
            let symbol = body.symbols[name.index()].clone();
            Ok(Relocation { offset: reloc.offset, kind: reloc.kind, symbol, addend: reloc.addend })
        });
        let mut code = Self {
            name: convention.symbol(function),
            target,
            linkage: linkage(function.linkage),
            signature,
            bytes: compiled.code_buffer().to_vec(),
            alignment: compiled.buffer.alignment.max(isa.function_alignment().preferred).into(),
            relocations: relocations.collect::<Result<_, _>>()?,
            block_starts: compiled.bb_starts,
        };
        code.align_loop(&compiled.bb_edges);
        Ok(code)
    }

    /// Shifts the code so that its shortest loop spans the fewest cache lines, and ends late in the last.
    /// Cranelift aligns no loops, and on Zen 5 a line more, or a short last one, costs up to a third.
    fn align_loop(&mut self, edges: &[(u32, u32)]) {
        let end_of =
            |start| self.block_starts.get(self.block_starts.partition_point(|&other| other <= start));
        let loops =
            edges.iter().filter(|(from, to)| to <= from).filter_map(|&(from, to)| Some(to..*end_of(from)?));
        let Some(body) = loops.min_by_key(|body| body.len()).filter(|_| self.target.is_x86()) else { return };
        let waste = |shift: &u32| {
            let (start, end) = (body.start + shift, body.end + shift);
            (end.div_ceil(CACHE_LINE) - start / CACHE_LINE, end.next_multiple_of(CACHE_LINE) - end)
        };
        // The constants after the code must stay aligned.
        let shift = (0..CACHE_LINE).step_by(16).min_by_key(waste).unwrap_or(0);
        self.bytes.splice(..0, NOP.repeat(shift as usize / NOP.len()));
        self.relocations.iter_mut().for_each(|relocation| relocation.offset += shift);
        self.block_starts.iter_mut().for_each(|start| *start += shift);
        self.alignment = self.alignment.max(CACHE_LINE.into());
    }

    /// Its symbol, which ends in `.packed` if it does not follow the C convention.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The machine that it runs on.
    pub fn target(&self) -> Target {
        self.target
    }

    /// Its instructions, with the constants and jump tables that they read.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The offset of each basic block.
    pub fn block_starts(&self) -> &[u32] {
        &self.block_starts
    }

    /// The offsets at which the linker puts an address, each with the name of what it points to.
    pub fn references(&self) -> impl Iterator<Item = (u32, &str)> {
        self.relocations.iter().map(|relocation| (relocation.offset, relocation.symbol.name()))
    }
}

fn linkage(linkage: ir::Linkage) -> Linkage {
    match linkage {
        ir::Linkage::External => Linkage::Export,
        ir::Linkage::Hidden => Linkage::Hidden,
        ir::Linkage::Local => Linkage::Local,
        ir::Linkage::Weak | ir::Linkage::Copy => Linkage::Preemptible,
    }
}

/// The Cranelift IR that [`Code::compile`] compiles.
pub fn clif(function: &Function, target: Target) -> Result<clif::Function, Error> {
    let isa = &**isa::for_objects(target);
    let convention = Convention::of(function, isa);
    let mut func = lower(function, convention, target, isa)?.func;
    func.name = clif::UserFuncName::testcase(convention.symbol(function));
    Ok(func)
}
