//! A Cranelift function under construction, in which pure instructions have no place yet.
//!
//! Pure instructions are numbered by value, so asking twice gives one [`Node`], and they float until
//! [`super::schedule`] places those that are used. The lowering can therefore be careless about
//! repeated and unused work. Everything else is appended to the current block.

use std::cell::RefCell;

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::immediates::{Ieee32, Ieee64};
use cranelift_codegen::ir::{
    self as clif, Block, Endianness, Inst, InstBuilder, InstructionData, MemFlagsData, Opcode, Type, Value,
    types,
};
use cranelift_codegen::isa::TargetIsa;
use cranelift_entity::SecondaryMap;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::access::{Access, Region};
use super::context::blank_function;
use super::node::Node;
use super::symbol::{Routine, Symbol};
use crate::target::Target;

/// Builds a [`Body`]. It is shared by its nodes, so that they can be combined with operators.
pub(super) struct Graph {
    pub target: Target,
    pub has_loop: bool,
    position_independent: bool,
    state: RefCell<State>,
}

/// A Cranelift function, with what the scheduler and the linker must know about it.
pub(super) struct Body {
    pub func: clif::Function,
    pub roles: SecondaryMap<Inst, Role>,
    /// What each of the function's external names stands for, by index.
    pub symbols: IndexSet<Symbol, FxBuildHasher>,
}

/// How free the scheduler is to place an instruction.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) enum Role {
    /// It stays in its block, in order.
    #[default]
    Pinned,
    /// It may go wherever its operands are known.
    Floating,
    /// It costs nothing, or is part of a pattern that Cranelift turns into one instruction. Each user
    /// gets a copy.
    Absorbed,
    /// A vector constant, which is either held in a register or read anew by each user.
    Constant,
    /// It stays in its block, between the stores that may touch the same bytes.
    Load(Access),
    /// It is pinned, and changes these bytes.
    Store(Access),
}

impl Role {
    pub fn written_region(&self) -> Option<Region> {
        if let Self::Store(access) = self { Some(access.region) } else { None }
    }
}

struct State {
    body: Body,
    block: Option<Block>,
    numbers: FxHashMap<(InstructionData, Type, bool), Value>,
    constants: FxHashMap<(u128, Type), Value>,
    /// The bits of each value that is a constant.
    bits: SecondaryMap<Value, Option<u128>>,
    masks: FxHashMap<[u8; 16], clif::Immediate>,
    /// What the current block has lately read from or written to memory.
    contents: Vec<(Access, Value)>,
}

/// How many accesses are remembered. It bounds the work for each load and store.
const REMEMBERED: usize = 32;

/// The tables start with room for a kernel of the usual size.
const USUAL_SIZE: usize = 128;

impl Body {
    fn add(&mut self, role: Role, data: InstructionData, ty: Type) -> Value {
        let inst = self.func.dfg.make_inst(data);
        self.func.dfg.make_inst_results(inst, ty);
        self.roles[inst] = role;
        self.func.dfg.first_result(inst)
    }
}

impl Graph {
    pub fn new(signature: clif::Signature, target: Target, isa: &dyn TargetIsa, has_loop: bool) -> Self {
        let mut func = blank_function();
        func.signature = signature;
        let (mut roles, mut bits) = (SecondaryMap::new(), SecondaryMap::new());
        roles.resize(USUAL_SIZE);
        bits.resize(USUAL_SIZE);
        let state = State {
            body: Body { func, roles, symbols: IndexSet::default() },
            block: None,
            numbers: FxHashMap::with_capacity_and_hasher(USUAL_SIZE, FxBuildHasher),
            constants: FxHashMap::with_capacity_and_hasher(USUAL_SIZE / 8, FxBuildHasher),
            bits,
            masks: FxHashMap::default(),
            contents: Vec::with_capacity(REMEMBERED),
        };
        Self { target, has_loop, position_independent: isa.flags().is_pic(), state: RefCell::new(state) }
    }

    pub fn finish(self) -> Body {
        self.state.into_inner().body
    }

    pub fn is_x86(&self) -> bool {
        self.target.is_x86()
    }

    /// Lends out the function, for what has no method here.
    pub fn with_func<T>(&self, action: impl FnOnce(&mut clif::Function) -> T) -> T {
        action(&mut self.state.borrow_mut().body.func)
    }

    pub fn node(&self, value: Value) -> Node<'_> {
        Node { graph: self, value, ty: self.state.borrow().body.func.dfg.value_type(value) }
    }

    /// The instruction that gives `value`, unless it is a block's parameter.
    pub fn definition(&self, value: Value) -> Option<InstructionData> {
        let dfg = &self.state.borrow().body.func.dfg;
        dfg.value_def(value).inst().map(|inst| dfg.insts[inst])
    }

    /// The result of a pure instruction whose controlling type is `ty`.
    pub fn pure(&self, role: Role, data: InstructionData, ty: Type) -> Node<'_> {
        let State { body, numbers, .. } = &mut *self.state.borrow_mut();
        let value =
            *numbers.entry((data, ty, role == Role::Absorbed)).or_insert_with(|| body.add(role, data, ty));
        Node { graph: self, value, ty: body.func.dfg.value_type(value) }
    }

    /// The constant of type `ty` that has the low bits of `bits`.
    pub fn constant(&self, ty: Type, bits: u128) -> Node<'_> {
        let bits = bits & ones(ty.bits());
        let known = self.state.borrow().constants.get(&(bits, ty)).copied();
        let value = known.unwrap_or_else(|| {
            let (data, controlling) = self.instruction_for(ty, bits);
            let state = &mut *self.state.borrow_mut();
            let value = state.body.add(
                if ty.is_vector() { Role::Constant } else { Role::Floating },
                data,
                controlling,
            );
            state.constants.insert((bits, ty), value);
            state.bits[value] = Some(bits);
            value
        });
        Node { graph: self, value, ty }
    }

    fn instruction_for(&self, ty: Type, bits: u128) -> (InstructionData, Type) {
        let data = match ty {
            types::I128 => {
                let args = [bits, bits >> 64].map(|half| self.constant(types::I64, half).value);
                return (InstructionData::Binary { opcode: Opcode::Iconcat, args }, types::I64);
            }
            types::F32 => {
                InstructionData::UnaryIeee32 { opcode: Opcode::F32const, imm: Ieee32::with_bits(bits as u32) }
            }
            types::F64 => {
                InstructionData::UnaryIeee64 { opcode: Opcode::F64const, imm: Ieee64::with_bits(bits as u64) }
            }
            _ if ty.is_int() => {
                InstructionData::UnaryImm { opcode: Opcode::Iconst, imm: (bits as i64).into() }
            }
            _ => {
                let constant_handle =
                    self.with_func(|func| func.dfg.constants.insert(bits.to_le_bytes()[..].into()));
                InstructionData::UnaryConst { opcode: Opcode::Vconst, constant_handle }
            }
        };
        (data, ty)
    }

    /// The constant of type `ty` whose lanes are given by their index.
    pub fn constant_lanes(&self, ty: Type, mut lane: impl FnMut(u32) -> u128) -> Node<'_> {
        let width = ty.lane_bits();
        let placed = (0..ty.lane_count()).map(|index| (lane(index) & ones(width)) << (index * width));
        self.constant(ty, placed.fold(0, |all, lane| all | lane))
    }

    /// The bits of `value`, if it is a constant.
    pub fn bits(&self, value: Value) -> Option<u128> {
        self.state.borrow().bits[value]
    }

    /// Cranelift's `shuffle`, with this very mask.
    pub fn shuffle<'g>(&'g self, operands: [Node<'g>; 2], mask: [u8; 16]) -> Node<'g> {
        let args = operands.map(|operand| operand.cast(types::I8X16).value);
        let imm = {
            let State { body, masks, .. } = &mut *self.state.borrow_mut();
            *masks.entry(mask).or_insert_with(|| body.func.dfg.immediates.push(mask[..].into()))
        };
        self.pure(
            Role::Floating,
            InstructionData::Shuffle { opcode: Opcode::Shuffle, args, imm },
            types::I8X16,
        )
    }

    /// Cranelift's `bitcast`.
    pub fn bitcast(&self, role: Role, arg: Value, to: Type) -> Node<'_> {
        let little = MemFlagsData::new().with_endianness(Endianness::Little);
        let flags = self.with_func(|func| func.dfg.mem_flags.insert_unchecked(little));
        self.pure(role, InstructionData::LoadNoOffset { opcode: Opcode::Bitcast, flags, arg }, to)
    }

    /// The address of a new stack slot.
    pub fn stack_slot(&self, size: u32, align: u64) -> Node<'_> {
        // Cranelift aligns its frames to 16 bytes and no more.
        let slack = align.saturating_sub(16) as u32;
        let data = clif::StackSlotData::new(clif::StackSlotKind::ExplicitSlot, size + slack, 4);
        let stack_slot = self.with_func(|func| func.create_sized_stack_slot(data));
        let data = InstructionData::StackAddr { opcode: Opcode::StackAddr, stack_slot, offset: 0.into() };
        let start = self.pure(Role::Floating, data, types::I64);
        if slack == 0 {
            start
        } else {
            (start + start.like(slack.into())) & start.like(!u128::from(align - 1))
        }
    }

    fn name(&self, symbol: Symbol) -> clif::ExternalName {
        let body = &mut self.state.borrow_mut().body;
        // Cranelift numbers the names in the order that it first sees them, as `symbols` does.
        let index = body.symbols.insert_full(symbol).0 as u32;
        clif::ExternalName::user(
            body.func.declare_imported_user_function(clif::UserExternalName::new(0, index)),
        )
    }

    /// The address of `symbol`.
    pub fn address_of(&self, symbol: Symbol) -> Node<'_> {
        // A JIT may map data too far from the code for a relative address.
        let colocated = self.position_independent && symbol.contents().is_some();
        let data = clif::GlobalValueData::Symbol {
            name: self.name(symbol),
            offset: 0.into(),
            colocated,
            tls: false,
        };
        let global_value = self.with_func(|func| func.create_global_value(data));
        self.pure(
            Role::Floating,
            InstructionData::UnaryGlobalValue { opcode: Opcode::SymbolValue, global_value },
            types::I64,
        )
    }

    /// Appends `block` to the function, and makes it the current one.
    pub fn enter(&self, block: Block) {
        let mut state = self.state.borrow_mut();
        state.body.func.layout.append_block(block);
        state.block = Some(block);
        state.contents.clear();
    }

    /// Appends one instruction to the current block.
    pub fn append<T>(&self, role: Role, build: impl FnOnce(&mut FuncCursor) -> T) -> T {
        let State { body, block, contents, .. } = &mut *self.state.borrow_mut();
        let block = block.expect("a block has been entered");
        let result = build(&mut FuncCursor::new(&mut body.func).at_bottom(block));
        body.roles[body.func.layout.last_inst(block).expect("an instruction was appended")] = role;
        if let Role::Store(written) = role {
            contents.retain(|(access, _)| !access.may_overlap(&written));
        }
        result
    }

    /// Loads a `ty`, unless the current block already holds those bytes.
    pub fn load(&self, ty: Type, access: Access) -> Node<'_> {
        let known = self.state.borrow().contents.iter().rfind(|row| row.0.is_same(&access)).map(|row| row.1);
        if let Some(value) = known.filter(|&value| self.node(value).ty.is_vector() == ty.is_vector()) {
            return self.node(value).cast(ty);
        }
        let load =
            |cursor: &mut FuncCursor| cursor.ins().load(ty, access.flags(), access.base, access.offset);
        let value = self.append(Role::Load(access), load);
        self.remember(access, value);
        self.node(value)
    }

    pub fn store(&self, node: Node, access: Access) {
        self.append(Role::Store(access), |cursor| {
            cursor.ins().store(access.flags(), node.value, access.base, access.offset)
        });
        self.remember(access, node.value);
    }

    fn remember(&self, access: Access, value: Value) {
        let contents = &mut self.state.borrow_mut().contents;
        if contents.len() == REMEMBERED {
            contents.drain(..REMEMBERED / 2);
        }
        contents.push((access, value));
    }

    /// Calls `routine`, and gives its result.
    pub fn call<'g>(&'g self, role: Role, routine: Routine, args: &[Node<'g>]) -> Node<'g> {
        let args: SmallVec<[Node; 4]> = args.iter().flat_map(|arg| arg.words()).collect();
        let name = self.name(Symbol::Routine(routine));
        let call = self.append(role, |cursor| {
            let signature = routine.signature(cursor.func.signature.call_conv);
            let signature = cursor.func.import_signature(signature);
            let callee = clif::ExtFuncData { name, signature, colocated: false, patchable: false };
            let callee = cursor.func.import_function(callee);
            cursor.ins().call(callee, &args.iter().map(|arg| arg.value).collect::<Vec<_>>())
        });
        let results = self.with_func(|func| func.dfg.inst_results(call).to_vec());
        results
            .into_iter()
            .map(|value| self.node(value))
            .reduce(Node::concat)
            .expect("a routine has a result")
    }
}

/// The number whose `bits` low bits are set.
pub(super) fn ones(bits: u32) -> u128 {
    !u128::MAX.unbounded_shl(bits)
}
