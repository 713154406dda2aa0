//! Where each lane of a function comes from, one step at a time.
//!
//! This follows single instructions only, so the drawing shows the IR as it stands and not what the
//! combiner made of it.

use rustc_hash::FxHashMap;

use crate::ir::{Function, Lane, LaneSource, Op, Scalar, Type, Value};

/// One flattened lane of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub value: Value,
    pub lane: usize,
}

/// How a lane is made.
pub enum Making {
    /// It comes from outside: an argument, a load or a call.
    Input,
    /// It is known.
    Constant(Lane),
    /// It copies these lanes: one, or after a bitcast the bits of several.
    Moved(Vec<Place>),
    /// It is worked out from these lanes.
    Computed(Vec<Place>),
}

/// The lane of an input that a lane goes back to. Inputs are numbered in the order of the text.
#[derive(Clone, Copy)]
pub struct Ancestor {
    pub input: usize,
    pub lane: usize,
    /// The lanes in that input.
    pub of: usize,
}

pub struct LaneData {
    /// Its number within the function.
    pub id: usize,
    pub ty: Scalar,
    pub making: Making,
    /// What it holds, if it is a constant or a copy of one.
    pub known: Option<Lane>,
    /// Of several, that in the earliest input, so that commuting an operation changes no colour.
    pub ancestor: Option<Ancestor>,
}

/// The lanes of every value of a function. A store and a return have those that they are given.
pub struct Lanes(FxHashMap<Value, Vec<LaneData>>);

impl Lanes {
    /// How many lanes of a value are drawn.
    pub const MOST: usize = 128;

    pub fn new(function: &Function, values: impl Iterator<Item = Value>) -> Self {
        let (mut all, mut ids, mut inputs) = (Self(FxHashMap::default()), 0.., 0);
        let values: Vec<Value> = values.collect();
        for &value in &values {
            let ty = shown_type(function, value);
            let (of, moves) = (count(ty), function.lane_sources(value));
            let new = |((lane, ty), id)| {
                let making = making(function, value, lane, moves.as_deref());
                let ancestor =
                    matches!(making, Making::Input).then_some(Ancestor { input: inputs, lane, of });
                let known = match &making {
                    Making::Constant(known) => Some(*known),
                    Making::Moved(places) => places
                        .first()
                        .and_then(|&from| all.get(from))
                        .filter(|from| from.ty == ty)
                        .and_then(|from| from.known),
                    _ => None,
                };
                LaneData { id, ty, making, known, ancestor }
            };
            let lanes: Vec<_> = ty.lanes().take(Self::MOST).enumerate().zip(&mut ids).map(new).collect();
            inputs += usize::from(lanes.iter().any(|lane| lane.ancestor.is_some()));
            all.0.insert(value, lanes);
        }
        // The second pass is for what comes round a loop.
        values.iter().chain(&values).for_each(|&value| all.inherit(function, value));
        all
    }

    fn inherit(&mut self, function: &Function, value: Value) {
        let earliest = |lane: &LaneData| {
            let ancestors = lane.making.places().iter().filter_map(|&place| self.get(place)?.ancestor);
            let earliest = ancestors.min_by_key(|ancestor| ancestor.input)?;
            // A reduction goes back to a whole input, and to no one lane of it.
            let whole = matches!(function[value].op, Op::Reduce(_));
            Some(if whole { Ancestor { lane: 0, of: 1, ..earliest } } else { earliest })
        };
        let inherited: Vec<_> = self.of(value).iter().map(earliest).collect();
        for (lane, inherited) in self.0.get_mut(&value).into_iter().flatten().zip(inherited) {
            lane.ancestor = lane.ancestor.or(inherited);
        }
    }

    pub fn of(&self, value: Value) -> &[LaneData] {
        self.0.get(&value).map_or(&[], Vec::as_slice)
    }

    pub fn get(&self, place: Place) -> Option<&LaneData> {
        self.of(place.value).get(place.lane)
    }
}

impl Making {
    /// The lanes that it reads.
    pub fn places(&self) -> &[Place] {
        match self {
            Self::Moved(places) | Self::Computed(places) => places,
            Self::Input | Self::Constant(_) => &[],
        }
    }
}

/// The value whose lanes are drawn for `value`.
pub fn shown(function: &Function, value: Value) -> Value {
    match (&function[value].op, function[value].args.first()) {
        (Op::Store(_) | Op::Return, Some(&given)) => given,
        _ => value,
    }
}

/// The type of the lanes that are drawn for `value`. An address has none.
pub fn shown_type(function: &Function, value: Value) -> Type {
    let ty = function[shown(function, value)].ty;
    if ty.is_modelled() && !ty.lane().is_some_and(Scalar::is_pointer) { ty } else { Type::Void }
}

/// The number of flattened lanes.
pub fn count(ty: Type) -> usize {
    ty.lane_count().unwrap_or(0) as usize
}

fn making(function: &Function, value: Value, lane: usize, moves: Option<&[LaneSource]>) -> Making {
    let data = &function[value];
    let width = |operand: usize| count(function[data.args[operand]].ty);
    let place = |operand: usize, lane: usize| Place { value: data.args[operand], lane };
    let copy = |operand: usize, lane: usize| match function.constant(data.args[operand]) {
        _ if lane >= width(operand) => Making::Constant(Lane::Poison),
        Some(constant) => Making::Constant(constant[lane]),
        None => Making::Moved(vec![place(operand, lane)]),
    };
    let index = || function.splat(*data.args.last()?).map(|index| index.min(Type::MAX_LANES.into()) as usize);
    // The lanes of each operand that lie alongside this one: all of them, for a scalar result.
    let alongside = || {
        let operands =
            (0..data.args.len()).filter(|&operand| shown_type(function, data.args[operand]) != Type::Void);
        let share = |operand: usize| {
            let (theirs, ours) = (width(operand), count(data.ty));
            (lane * theirs / ours..((lane + 1) * theirs).div_ceil(ours)).map(move |lane| place(operand, lane))
        };
        operands.flat_map(share).collect()
    };
    match &data.op {
        Op::Param(_) | Op::Load(_) | Op::Opaque(_) => Making::Input,
        Op::Store(_) | Op::Return => copy(0, lane),
        Op::Shuffle(mask) => match mask[lane].map(|from| from as usize) {
            None => Making::Constant(Lane::Poison),
            Some(from) => copy(from / width(0), from % width(0)),
        },
        Op::InsertElement if let Some(index) = index() => {
            if lane == index {
                copy(1, 0)
            } else {
                copy(0, lane)
            }
        }
        Op::ExtractElement if let Some(index) = index() => copy(0, index),
        Op::InsertValue(path) if let Some(field) = data.ty.lanes_at(path) => {
            if field.contains(&lane) {
                copy(1, lane - field.start)
            } else {
                copy(0, lane)
            }
        }
        Op::ExtractValue(path) if let Some(field) = function[data.args[0]].ty.lanes_at(path) => {
            copy(0, field.start + lane)
        }
        Op::Bitcast => Making::Moved(alongside()),
        _ => match moves.map(|moves| moves[lane]) {
            Some(LaneSource::Operand { operand, lane }) => copy(operand as usize, lane as usize),
            Some(LaneSource::Zero) => Making::Constant(Lane::Bits(0)),
            Some(LaneSource::Poison) => Making::Constant(Lane::Poison),
            None => Making::Computed(alongside()),
        },
    }
}
