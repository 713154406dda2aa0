//! Each pointer as a base, plus scaled indices, plus a constant, spelled alike for equal addresses.
//!
//! Flags are ignored. They can only make an address poison, and then its access is undefined.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::ir::{Address, Flags, Function, LaneOp, Op, Scalar, Type, Value};

/// The most variable indices in an address that is compared with others.
const MAX_TERMS: usize = 4;
/// How many operations deep an index is looked into.
const MAX_DEPTH: usize = 4;

pub struct Addresses<'f> {
    function: &'f Function,
    pointers: SecondaryMap<Value, Option<Address>>,
    /// The first index that was met with each operation, type and operands.
    indices: FxHashMap<(LaneOp, Type, SmallVec<[Value; 2]>), Value>,
}

impl<'f> Addresses<'f> {
    pub fn new(function: &'f Function) -> Self {
        Self { function, pointers: SecondaryMap::new(), indices: FxHashMap::default() }
    }

    pub fn of(&self, pointer: Value) -> Address {
        self.pointers[pointer].clone().unwrap_or(Address { base: pointer, terms: SmallVec::new(), offset: 0 })
    }

    /// Notes what `inst` points to, if it is a pointer made from one that was noted before.
    pub fn note(&mut self, inst: Value) {
        let data = &self.function[inst];
        if matches!(data.op, Op::Bitcast) && data.ty.lane().is_some_and(Scalar::is_pointer) {
            self.pointers[inst] = Some(self.of(data.args[0]));
        } else if let Some(step) = self.function.address(inst) {
            let mut sum = self.of(step.base);
            sum.offset = sum.offset.wrapping_add(step.offset);
            step.terms.into_iter().for_each(|(index, stride)| self.add_term(&mut sum, index, stride));
            self.pointers[inst] = (sum.terms.len() <= MAX_TERMS).then_some(sum);
        }
    }

    /// Adds `index` times `stride`. Arithmetic with constants moves out of an index as wide as an address.
    fn add_term(&mut self, sum: &mut Address, mut index: Value, mut stride: i64) {
        for _ in 0..MAX_DEPTH {
            let data = &self.function[index];
            let (Op::Lanewise(op), &[left, right], Type::Scalar(Scalar::I64)) =
                (&data.op, &data.args[..], data.ty)
            else {
                break;
            };
            let Some(constant) = self.function.splat(right).map(|bits| bits as i64) else { break };
            match op {
                LaneOp::Or if !data.flags.contains(Flags::DISJOINT) => break,
                LaneOp::Add | LaneOp::Or => {
                    sum.offset = sum.offset.wrapping_add(constant.wrapping_mul(stride))
                }
                LaneOp::Mul => stride = stride.wrapping_mul(constant),
                LaneOp::Shl => stride = stride.wrapping_shl(constant as u32),
                _ => break,
            }
            index = left;
        }
        sum.terms.push((self.first_equal(index, MAX_DEPTH), stride));
    }

    fn first_equal(&mut self, index: Value, depth: usize) -> Value {
        let data = &self.function[index];
        match data.op {
            Op::Lanewise(op)
                if op != LaneOp::Freeze
                    && data
                        .args
                        .iter()
                        .all(|&arg| self.function[arg].ty.lane().is_some_and(Scalar::is_int))
                    && depth > 0 =>
            {
                let args = data.args.iter().map(|&arg| self.first_equal(arg, depth - 1)).collect();
                *self.indices.entry((op, data.ty, args)).or_insert(index)
            }
            _ => index,
        }
    }
}
