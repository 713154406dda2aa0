//! Finds the values that a function needs, and refuses it if one of them is not modelled.

use cranelift_entity::SecondaryMap;

use super::Error;
use super::moves::inserted_lane;
use crate::ir::{Cfg, Function, Op, Value};

/// How often each value is used by instructions that bear on the result.
pub(super) struct Uses {
    counts: SecondaryMap<Value, u32>,
    /// Whether an insert at a constant lane is the vector operand of another.
    continued: SecondaryMap<Value, bool>,
}

impl Uses {
    pub fn new(function: &Function, cfg: &Cfg) -> Result<Self, Error> {
        let mut uses = Self { counts: SecondaryMap::new(), continued: SecondaryMap::new() };
        uses.counts.resize(function.values.len());
        let has_effect = |op: &Op| op.is_pinned() && !matches!(op, Op::Assume | Op::Hint | Op::Debug);
        let mut work: Vec<Value> =
            cfg.insts(function).filter(|&inst| has_effect(&function[inst].op)).rev().collect();
        work.iter().for_each(|&root| uses.counts[root] = 1);
        while let Some(value) = work.pop() {
            let data = &function[value];
            match &data.op {
                Op::Opaque(opaque) if opaque.routine.is_none() => {
                    return Err(Error::Instruction(opaque.name.to_string()));
                }
                Op::OpaqueConst(spelling) => return Err(Error::Constant(spelling.to_string())),
                _ if !data.ty.is_modelled() => return Err(Error::Type(data.ty)),
                _ => {}
            }
            if inserted_lane(function, value).is_some() && inserted_lane(function, data.args[0]).is_some() {
                uses.continued[data.args[0]] = true;
            }
            for (index, &arg) in data.args.iter().enumerate() {
                if !matches!(&data.op, Op::Phi(blocks) if cfg.rank(blocks[index]).is_none()) {
                    uses.counts[arg] += 1;
                    work.extend((uses.counts[arg] == 1).then_some(arg));
                }
            }
        }
        Ok(uses)
    }

    pub fn is_live(&self, value: Value) -> bool {
        self.counts[value] > 0
    }

    pub fn is_used_once(&self, value: Value) -> bool {
        self.counts[value] == 1
    }

    /// Whether `value` is an insert that only the next insert of a chain sees.
    pub fn is_chained(&self, value: Value) -> bool {
        self.continued[value] && self.is_used_once(value)
    }
}
