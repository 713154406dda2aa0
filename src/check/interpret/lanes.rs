//! The instructions that compute lanes, or pick one by an index.

use super::{Domain, Interpreter, Stop, lane_type};
use crate::check::program::lane_types;
use crate::ir::{Flags, IntPredicate, LaneOp, Operation, Scalar, Value, ValueData};

impl<D: Domain> Interpreter<'_, D> {
    pub(super) fn lanewise(&mut self, inst: Value, op: LaneOp) -> Result<(), Stop> {
        let data = &self.function[inst];
        // The first lane of each operand, and the step to the next, which is 0 for a scalar.
        let mut operands = [(0, 0); 3];
        for (position, &arg) in data.args.iter().enumerate() {
            let place = self.program.place(arg);
            operands[position] = (place.start, usize::from(place.len() > 1));
            if self.program.annotated.contains(inst) {
                // What the attributes make of the operand is for this call alone.
                let lanes = self.argument(inst, position)?;
                operands[position].0 = self.lanes.len();
                self.lanes.extend(lanes);
            }
        }
        let from = data.args.last().and_then(|&last| self.function[last].ty.lane());
        for (index, to) in lane_types(data.ty).enumerate() {
            let lane = |position: usize| self.lanes[operands[position].0 + index * operands[position].1];
            let args = [lane(0), lane(1), lane(2)];
            let operation = Operation { op, flags: data.flags, from: from.unwrap_or(to), to };
            self.result.push(self.domain.apply(operation, &args[..data.args.len()])?);
        }
        self.lanes.truncate(self.program.lanes);
        Ok(())
    }

    /// Fast-math flags do to a `phi` what they do to a `select`.
    pub(super) fn phi(&mut self, phi: &ValueData, lanes: &[D::Lane]) -> Result<(), Stop> {
        if phi.flags.is_empty() {
            self.result.extend(lanes);
            return Ok(());
        }
        let always = self.int(1, Scalar::BOOL);
        for (&lane, ty) in lanes.iter().zip(lane_types(phi.ty)) {
            let select = Operation::plain(LaneOp::Select, ty).with(phi.flags);
            self.result.push(self.domain.apply(select, &[always, lane, lane])?);
        }
        Ok(())
    }

    pub(super) fn reduce(&mut self, inst: Value, op: LaneOp) -> Result<(), Stop> {
        let (data, mut lanes) = (&self.function[inst], self.arguments(inst)?.concat());
        let operation = Operation::plain(op, lane_type(data.ty)).with(data.flags);
        if op.reduces_in_any_order(data.flags) {
            self.domain.reorder(&mut lanes);
        }
        let mut total = lanes[0];
        for &lane in &lanes[1..] {
            total = self.domain.apply(operation, &[total, lane])?;
        }
        // With one lane there is no step to carry the flags.
        if lanes.len() == 1 {
            self.phi(data, &[total])?
        } else {
            self.result.push(total)
        }
        Ok(())
    }

    pub(super) fn insert_element(&mut self, vector: Value, lane: Value, index: Value) -> Result<(), Stop> {
        let (mut lanes, (new, ty)) = (std::mem::take(&mut self.result), self.scalar(lane));
        lanes.extend(self.get(vector));
        match self.known_index(index, lanes.len()) {
            Some(index) => lanes[index] = new,
            None => {
                let within = self.index_is(IntPredicate::Ult, index, lanes.len())?;
                for (position, old) in lanes.iter_mut().enumerate() {
                    let here = self.index_is(IntPredicate::Eq, index, position)?;
                    let picked =
                        self.domain.apply(Operation::plain(LaneOp::Select, ty), &[here, new, *old])?;
                    *old = self.domain.guard(picked, within);
                }
            }
        }
        self.result = lanes;
        Ok(())
    }

    pub(super) fn extract_element(&mut self, vector: Value, index: Value) -> Result<(), Stop> {
        let ((mut picked, ty), count) = (self.scalar(vector), self.get(vector).len());
        if let Some(index) = self.known_index(index, count) {
            self.result.push(self.get(vector)[index]);
            return Ok(());
        }
        for position in 1..count {
            let args =
                [self.index_is(IntPredicate::Eq, index, position)?, self.get(vector)[position], picked];
            picked = self.domain.apply(Operation::plain(LaneOp::Select, ty), &args)?;
        }
        let within = self.index_is(IntPredicate::Ult, index, count)?;
        self.result.push(self.domain.guard(picked, within));
        Ok(())
    }

    fn known_index(&self, index: Value, count: usize) -> Option<usize> {
        usize::try_from(self.domain.known(self.get(index)[0])?).ok().filter(|&index| index < count)
    }

    /// Compares an index, whose type may be too narrow for `position`, with `position`.
    fn index_is(&mut self, predicate: IntPredicate, index: Value, position: usize) -> Result<D::Lane, Stop> {
        let (index, ty) = self.scalar(index);
        let wide = Scalar::Int(ty.bits().max(64) as u8);
        let index = self.resize(index, ty, wide, LaneOp::ZExt, Flags::empty())?;
        self.compare(predicate, index, position as u128, wide)
    }
}
