//! Puts vectors together from lanes of others and from scalars, by the target's shuffle plans.

use cranelift_codegen::ir::{InstructionData, Opcode, Type, types};
use smallvec::SmallVec;

use super::bits::low_lane;
use super::graph::Graph;
use super::lanes::{Lanes, Registers, register_type};
use super::node::{Node, ints_of};
use crate::ir::{Extension, Scalar, Shape};
use crate::target::{self, Cost, Instruction, Pick, Step};

/// Where one lane of a new vector comes from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Piece<'g> {
    Any,
    /// A lane of a vector register, seen at the width of the new vector's lanes.
    Lane(Node<'g>, u32),
    Scalar(Node<'g>),
}

impl<'g> Piece<'g> {
    /// A lane of `width` bits, from the operand of the shuffle that makes `register`, if one does.
    pub fn before_shuffle(register: Node<'g>, width: u32, index: u32) -> Self {
        let (graph, size) = (register.graph, width as usize / 8);
        let Some(InstructionData::Shuffle { args, imm, .. }) = register.uncast().definition() else {
            return Self::Lane(register, index);
        };
        let first = graph.with_func(|func| {
            let bytes = &func.dfg.immediates[imm].as_slice()[index as usize * size..][..size];
            let first = usize::from(bytes[0]);
            (first % size == 0 && bytes.iter().map(|&byte| usize::from(byte)).eq(first..first + size))
                .then_some(first)
        });
        first.map_or(Self::Lane(register, index), |first| {
            Self::Lane(graph.node(args[first / 16]), (first % 16 / size) as u32)
        })
    }

    /// The piece in the form that is cheapest to gather: a constant, else a lane, else a scalar.
    fn normalised(self, ty: Type) -> Self {
        match self {
            Self::Lane(register, index) if register.bits().is_some() => {
                Self::Scalar(register.cast(ty).lane(index))
            }
            Self::Lane(register, index) => Self::Lane(register.uncast(), index),
            Self::Scalar(scalar) => match scalar.uncast().extracted_from() {
                Some((register, index)) => Self::Lane(register.uncast(), index),
                None => Self::Scalar(scalar.cast(ty.lane_type())),
            },
            Self::Any => Self::Any,
        }
    }

    fn constant(self) -> Option<u128> {
        if let Self::Scalar(scalar) = self { scalar.bits() } else { None }
    }

    /// The scalar that the piece is, if it takes no instruction to know.
    fn known(self, ty: Type) -> Option<Node<'g>> {
        match self {
            Self::Lane(register, index) => (register.ty == ty).then(|| register.known_lane(index))?,
            Self::Scalar(scalar) => Some(scalar),
            Self::Any => None,
        }
    }
}

/// The vector registers of type `ty` that hold `pieces`.
pub(super) fn gather<'g>(
    graph: &'g Graph,
    ty: Type,
    pieces: impl IntoIterator<Item = Piece<'g>>,
) -> Registers<'g> {
    let mut pieces: SmallVec<[Piece; 16]> = pieces.into_iter().map(|piece| piece.normalised(ty)).collect();
    let per_register = ty.lane_count() as usize;
    pieces.chunks_mut(per_register).for_each(|pieces| broadcast(ty, pieces));
    let shuffled = shuffle(graph, ty, &pieces);
    let registers = shuffled.into_iter().zip(pieces.chunks(per_register)).map(|(register, pieces)| {
        let mut register = register.map(|register| register.cast(ty));
        for (index, piece) in (0..).zip(pieces) {
            if let (Piece::Scalar(scalar), None) = (*piece, piece.constant()) {
                register = Some(match register {
                    Some(register) => register.with_lane(index, scalar),
                    None if index == 0 => low_lane(scalar),
                    None => scalar.splat(),
                });
            }
        }
        register.unwrap_or_else(|| graph.constant(ty, 0))
    });
    registers.collect()
}

/// If the pieces of a register are one scalar several times, makes them the lanes of its splat.
fn broadcast<'g>(ty: Type, pieces: &mut [Piece<'g>]) {
    let mut wanted = pieces.iter().filter(|&&piece| piece != Piece::Any);
    let Some(&first) = wanted.next() else { return };
    let is_repeated = wanted.clone().next().is_some() && wanted.all(|&piece| piece == first);
    if let Some(scalar) = is_repeated.then(|| first.known(ty)).flatten() {
        let splat = scalar.splat();
        (0..).zip(pieces).for_each(|(index, piece)| *piece = Piece::Lane(splat, index));
    }
}

/// The registers that hold those of `pieces` that are lanes or constants.
fn shuffle<'g>(graph: &'g Graph, ty: Type, pieces: &[Piece<'g>]) -> SmallVec<[Option<Node<'g>>; 4]> {
    let mut sources = SmallVec::<[Node; 8]>::new();
    let mut pick = |register: Node<'g>, lane| {
        let source = sources.iter().rposition(|&source| source == register).unwrap_or_else(|| {
            sources.push(register);
            sources.len() - 1
        });
        Pick::Lane { source: source as u32, lane }
    };
    let mut picks = SmallVec::<[Pick; 32]>::new();
    for pieces in pieces.chunks(ty.lane_count() as usize) {
        // A register's constants are made where they are wanted, so that a blend is all they take.
        let constants =
            pieces.iter().any(|piece| piece.constant().is_some_and(|bits| bits != 0)).then(|| {
                graph.constant_lanes(ty, |lane| {
                    pieces.get(lane as usize).and_then(|piece| piece.constant()).unwrap_or(0)
                })
            });
        picks.extend((0..).zip(pieces).map(|(index, &piece)| match piece {
            Piece::Lane(register, lane) => pick(register, lane),
            _ if piece.constant().is_some() => {
                constants.map_or(Pick::Zero, |constants| pick(constants, index))
            }
            _ => Pick::Any,
        }));
    }
    let plan = graph.target.plan_shuffle(ty.lane_bits(), &picks);
    let mut made = SmallVec::<[Node; 8]>::new();
    for step in &plan.steps {
        made.push(match *step {
            Step::Source { source, .. } => sources[source as usize],
            Step::Zero => graph.constant(ty, 0),
            Step::Apply(instruction, operands) => apply(&instruction, operands.map(|at| made[at])),
        });
    }
    plan.results.iter().map(|result| result.map(|at| made[at])).collect()
}

fn apply<'g>(instruction: &Instruction, [a, b]: [Node<'g>; 2]) -> Node<'g> {
    let graph = a.graph;
    let constant = |bytes| graph.constant(types::I8X16, u128::from_le_bytes(bytes));
    let ints = |node: Node<'g>, width: u8| node.cast(ints_of(width.into()));
    match instruction.opcode {
        // Cranelift reads the mask of its own `pshufb` from memory in every round of a loop.
        target::Opcode::Shuffle
            if graph.has_loop && graph.is_x86() && a == b && instruction.cost > Cost::UNIT =>
        {
            lookup(a, constant(instruction.bytes.map(|byte| byte % 16)))
        }
        target::Opcode::Shuffle => graph.shuffle([a, b], instruction.bytes),
        target::Opcode::Lookup => lookup(a, constant(instruction.bytes)),
        target::Opcode::Select => {
            constant(instruction.mask()).ternary(Opcode::Bitselect, ints(a, 8), ints(b, 8))
        }
        target::Opcode::And => ints(a, 8) & constant(instruction.mask()),
        target::Opcode::Or => ints(a, 8) | ints(b, 8),
        target::Opcode::ShiftLeft { width, bits } => ints(a, width) << bits.into(),
        target::Opcode::ShiftRight { width, bits } => ints(a, width) >> bits.into(),
        target::Opcode::Widen { width } => ints(a, width).widen(Extension::Zero, false),
        target::Opcode::Narrow { width } => ints(a, width).binary(Opcode::Unarrow, ints(b, width)),
        target::Opcode::Insert { width, lane } => {
            let ty = if width == 32 { types::F32X4 } else { types::F64X2 };
            a.cast(ty).with_lane(lane.into(), b.cast(ty).lane(0))
        }
    }
}

/// The bytes of `table` at `indices`. An index is below 16, or has its top bit set and gives zero.
pub(super) fn lookup<'g>(table: Node<'g>, indices: Node<'g>) -> Node<'g> {
    let opcode = if table.graph.is_x86() { Opcode::X86Pshufb } else { Opcode::Swizzle };
    table.cast(types::I8X16).binary(opcode, indices)
}

impl<'g> Node<'g> {
    /// This register with its parts of `width` bits rearranged: part `at` is taken from `from(at)`.
    pub fn permute(self, width: u32, from: impl Fn(u32) -> u32) -> Self {
        let pieces = (0..128 / width).map(|at| Piece::Lane(self, from(at)));
        gather(self.graph, ints_of(width), pieces)[0].cast(self.ty)
    }
}

impl<'g> Lanes<'g> {
    /// One lane, for a new vector whose registers have the same type as these.
    pub fn piece(&self, index: u32) -> Piece<'g> {
        let (register, index) = self.locate(index);
        if self.is_packed() { Piece::Lane(register, index) } else { Piece::Scalar(register) }
    }

    /// The value in registers of type `ty` that has these lanes. A scalar for a mask is 0 or 1.
    pub fn from_pieces(
        graph: &'g Graph,
        shape: Shape,
        ty: Type,
        pieces: impl IntoIterator<Item = Piece<'g>>,
    ) -> Self {
        if !ty.is_vector() {
            let lanes = pieces.into_iter().map(|piece| match piece {
                Piece::Any => graph.constant(ty, 0),
                Piece::Lane(register, index) => Self::new(shape, [register]).lane(index),
                Piece::Scalar(scalar) => scalar,
            });
            return Self::new(shape, lanes);
        }
        let pieces = pieces.into_iter().map(|piece| match piece {
            Piece::Scalar(bit) if shape.lane == Scalar::BOOL => {
                Piece::Scalar(-bit.resize(ty.lane_type(), Extension::Zero))
            }
            _ => piece,
        });
        Self { shape, registers: gather(graph, ty, pieces) }
    }

    /// The value that has these scalars as its lanes.
    pub fn from_scalars(graph: &'g Graph, shape: Shape, scalars: impl IntoIterator<Item = Node<'g>>) -> Self {
        Self::from_pieces(graph, shape, register_type(shape), scalars.into_iter().map(Piece::Scalar))
    }

    /// The registers cut into integers of `width` bits, and these taken. `None` gives zero.
    pub fn pick_parts(&self, width: u32, parts: impl Iterator<Item = Option<u32>>) -> Self {
        let (graph, ty) = (self.graph(), ints_of(width));
        let zero = Piece::Scalar(graph.constant(ty.lane_type(), 0));
        let piece = |part: u32| {
            Piece::Lane(self.registers[(part / ty.lane_count()) as usize], part % ty.lane_count())
        };
        Self { shape: self.shape, registers: gather(graph, ty, parts.map(|part| part.map_or(zero, piece))) }
    }

    /// Consecutive lanes, in registers of the same type.
    pub fn slice(&self, range: std::ops::Range<u32>) -> Self {
        let shape = Shape { count: range.len() as u32, ..self.shape };
        Self::from_pieces(self.graph(), shape, self.ty(), range.map(|index| self.piece(index)))
    }
}
