//! Makes up inputs that are aimed at a pair of functions.
//!
//! Arguments are drawn at the start of a round. Memory is drawn as the source reads it, when its
//! type is known.

use cranelift_entity::EntitySet;
use fastrand::Rng;

use super::input::{Buffer, Input, Kind};
use super::program::{Program, lane_types};
use crate::ir::{Attributes, Format, Lane, LaneOp, Op, Scalar, Slot, Type, Value};

/// The values tried in turn for a scalar integer, which may be a count, an index or a shift.
const COUNTS: [u128; 8] = [64, 16, 4, 1, 2, 8, 3, 0];

/// What most lanes of an input look like.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Style {
    #[default]
    Zero,
    /// Floats between one and two, and random integers, on which code runs at its usual speed.
    Tame,
    /// 1, 2, 3 and so on, which tell every lane apart.
    Tags,
    /// Whole numbers near zero, which often collide, and on which float arithmetic is exact.
    Small,
    Random,
    /// One special value in every lane.
    Uniform(u64),
}

#[derive(Clone, Copy, Debug, Default)]
struct Plan {
    style: Style,
    /// How many lanes in 64 hold a special value, and how many poison.
    special: u8,
    poison: u8,
    /// The one lane that is poison in any case.
    poisoned: Option<usize>,
    /// Whether scalar integers are small.
    counts: bool,
    /// Whether they are as large as may be, so that loops do some work.
    typical: bool,
    /// Whether pointers may overlap, be misaligned or be null.
    awkward: bool,
}

pub(super) struct Sampler {
    rng: Rng,
    /// The constants of the functions, with the lane counts of their vectors.
    constants: Vec<(Scalar, u128)>,
    plan: Plan,
    /// For each parameter, whether it looks like the end of the range that the one before it starts.
    ends: Vec<bool>,
    round: usize,
    /// The lanes drawn in this round.
    drawn: Vec<u128>,
    most_drawn: usize,
}

impl Sampler {
    /// Until its first round, a sampler draws only zeros.
    pub fn new(programs: &[Program], seed: u64) -> Self {
        let mut constants = Vec::new();
        for program in programs {
            for &value in &program.constants {
                let data = &program.function[value];
                if let Op::Const(lanes) = &data.op {
                    let typed = lane_types(data.ty).zip(lanes.iter());
                    constants.extend(typed.filter_map(|(ty, lane)| Some((ty, lane.bits()?))));
                }
            }
            let shapes = program.function.values.values().filter_map(|data| data.ty.shape());
            constants.extend(shapes.map(|shape| (Scalar::I32, shape.count.into())));
        }
        constants.sort_unstable_by_key(|&(ty, bits)| (bits, ty.bits(), ty.is_float()));
        constants.dedup();
        let rng = Rng::with_seed(seed);
        Self {
            rng,
            constants,
            ends: programs.first().map_or(Vec::new(), ends),
            plan: Plan::default(),
            round: 0,
            drawn: Vec::new(),
            most_drawn: 1,
        }
    }

    /// Whether this round's numbers are so mild that rewriting float arithmetic barely moves a result.
    pub fn is_mild(&self) -> bool {
        self.plan.style == Style::Small && self.plan.special == 0
    }

    /// The next input for timing.
    pub fn tame(&mut self, programs: &[Program]) -> Input {
        let style = if self.round < 2 * COUNTS.len() { Style::Tame } else { Style::Small };
        self.draw(Plan { style, counts: true, typical: true, ..Plan::default() }, programs)
    }

    /// The next input for testing. The first few are the likeliest to be defined.
    pub fn next(&mut self, programs: &[Program]) -> Input {
        use Style::*;
        let plain = Plan { counts: true, ..Plan::default() };
        let rng = &mut self.rng;
        let plan = match self.round {
            0 => Plan { style: Tame, ..plain },
            1 => Plan { style: Random, special: 32, ..plain },
            2 => Plan { style: Tags, ..plain },
            3 => Plan { style: Small, ..plain },
            4..8 => Plan { style: Tame, ..plain },
            round if round % 4 == 0 => {
                let style = [Tags, Small, Tame][rng.usize(..3)];
                Plan { style, poisoned: Some((round / 4 - 2) % self.most_drawn), ..plain }
            }
            _ => Plan {
                style: [Tame, Tags, Small, Small, Random, Random, Zero, Uniform(rng.u64(..))][rng.usize(..8)],
                special: [0, 4, 16, 64][rng.usize(..4)],
                poison: [0, 0, 0, 0, 0, 0, 8, 32][rng.usize(..8)],
                poisoned: None,
                counts: rng.u8(..3) == 0,
                typical: false,
                awkward: rng.u8(..3) == 0,
            },
        };
        self.draw(plan, programs)
    }

    fn draw(&mut self, plan: Plan, programs: &[Program]) -> Input {
        self.most_drawn = self.most_drawn.max(self.drawn.len());
        self.drawn.clear();
        self.plan = plan;
        let mut input = Input { salt: self.rng.u64(..), ..Input::default() };
        let mut shareable = Vec::new();
        for (position, (ty, attributes)) in programs[0].params().enumerate() {
            for scalar in lane_types(ty) {
                let lane = match scalar.is_pointer() {
                    true if self.ends[position] && !self.plan.awkward => {
                        let start = input.arguments.last().and_then(|start| start.bits());
                        start.map_or(Lane::Poison, |start| Lane::Bits(start + 96 * self.rng.u128(1..4)))
                    }
                    true => self.pointer(&mut input, attributes, &mut shareable),
                    false => self.argument(scalar, ty, attributes),
                };
                // A buffer keeps the promises of all the functions, so that none is blamed for inferring one.
                if let Some((buffer, offset)) = input.pointee(lane).filter(|_| scalar.is_pointer()) {
                    let buffer = &mut input.buffers[buffer];
                    for (_, promised) in programs.iter().filter_map(|program| program.params().nth(position))
                    {
                        let size = promised.dereferenceable.max(promised.byval.unwrap_or(0));
                        buffer.cover(0..offset.saturating_add_unsigned(size));
                        buffer.align = buffer.align.max(promised.align);
                    }
                }
                input.arguments.push(lane);
            }
        }
        self.round += 1;
        input
    }

    fn pointer(&mut self, input: &mut Input, attributes: &Attributes, shareable: &mut Vec<u64>) -> Lane {
        let alone = attributes.noalias || attributes.byval.is_some();
        let awkward = self.plan.awkward && attributes.byval.is_none();
        if awkward && attributes.dereferenceable == 0 && self.rng.u8(..16) == 0 {
            return if self.rng.bool() { Lane::Bits(0) } else { Lane::Poison };
        }
        let origin = match self.rng.choice(shareable.iter()) {
            Some(&shared) if awkward && !alone && self.rng.u8(..4) > 0 => shared,
            _ => {
                input.add(Buffer::new(if attributes.byval.is_some() { Kind::Private } else { Kind::Elastic }))
            }
        };
        shareable.extend((!alone).then_some(origin));
        let skew: u64 = if awkward { [0, 0, 1, 2, 4, 8, 16, 32][self.rng.usize(..8)] } else { 0 };
        Lane::Bits((origin + skew.next_multiple_of(attributes.align.bytes())).into())
    }

    fn argument(&mut self, scalar: Scalar, ty: Type, attributes: &Attributes) -> Lane {
        let mut bits = match self.lane(scalar, ty) {
            Lane::Bits(bits) => bits,
            poison if !attributes.noundef => return poison,
            _ => self.special(scalar),
        };
        if let Some(&(start, end)) = self.rng.choice(&attributes.ranges) {
            let (distance, length) = (bits.wrapping_sub(start), end.wrapping_sub(start));
            let within = (distance & scalar.ones()).checked_rem(length & scalar.ones());
            bits = within.map_or(bits, |within| start.wrapping_add(within) & scalar.ones());
        }
        Lane::Bits(bits)
    }

    /// A lane of type `scalar`, which is no pointer, within a value of type `ty`.
    pub fn lane(&mut self, scalar: Scalar, ty: Type) -> Lane {
        let Plan { style, special, poison, poisoned, counts, .. } = self.plan;
        let position = self.drawn.len();
        let whole =
            |value: i64| Format::of(scalar).map_or(value as u128, |format| format.encode(value as f64));
        let bits = match (style, Format::of(scalar)) {
            (_, None) if counts && !ty.is_vector() && scalar != Scalar::BOOL => match style {
                Style::Tame if self.plan.typical => COUNTS[self.round % COUNTS.len()],
                Style::Tame => [3, 1, 37, 2][self.round % 4],
                _ => self.rng.u128(..9),
            },
            _ if self.rng.u8(..64) < special => self.special(scalar),
            (Style::Zero, _) => 0,
            (Style::Tags, _) if scalar.bits() >= 8 => whole(position as i64 % 255 + 1),
            (Style::Small, _) => whole(self.rng.i64(-4..9)),
            (Style::Uniform(seed), _) => {
                let own = std::mem::replace(&mut self.rng, Rng::with_seed(seed));
                let bits = self.special(scalar);
                self.rng = own;
                bits
            }
            (Style::Tame, Some(format)) => format.encode(1.0 + self.rng.f64()),
            (Style::Tame, None) => self.rng.u128(..=scalar.ones()).max((scalar != Scalar::BOOL).into()),
            _ => self.rng.u128(..),
        } & scalar.ones();
        self.drawn.push(bits);
        if poisoned == Some(position) || self.rng.u8(..64) < poison { Lane::Poison } else { Lane::Bits(bits) }
    }

    /// A boundary, a constant of the functions or a lane drawn earlier, or a neighbour of one.
    fn special(&mut self, ty: Scalar) -> u128 {
        let rng = &mut self.rng;
        let (sign, width) = (ty.sign_bit(), u128::from(ty.bits()));
        let known = match rng.u8(..8) {
            0 => rng.choice(&self.drawn).copied(),
            1..4 => rng.choice(&self.constants).map(|&(of, bits)| match (Format::of(of), Format::of(ty)) {
                (Some(from), Some(to)) if of != ty => to.encode(from.decode(bits)),
                (None, Some(to)) if rng.bool() => to.encode(of.signed(bits) as f64),
                _ => of.signed(bits) as u128,
            }),
            _ => None,
        };
        let power = 1u128 << rng.u32(..ty.bits());
        let bits = known.unwrap_or_else(|| match Format::of(ty) {
            Some(format) => {
                let (infinity, nan, payload) =
                    (format.infinity(), format.nan(), rng.u128(1..format.quiet_bit()));
                let [one, tie, large] = [1.0, rng.u8(..4) as f64 + 0.5, (1u128 << rng.u8(..65)) as f64];
                let [one, tie, large] = [one, tie, large].map(|value| format.encode(value));
                let edges = [
                    0,
                    0,
                    one,
                    tie,
                    large,
                    format.mantissa(),
                    infinity,
                    nan,
                    nan | payload,
                    infinity | payload,
                ];
                edges[rng.usize(..edges.len())] | if rng.bool() { sign } else { 0 }
            }
            None => [0, 0, 1, ty.ones(), sign, sign - 1, width, power, power - 1, rng.u128(..width)]
                [rng.usize(..10)],
        });
        let near = match rng.u8(..12) {
            0 => bits.wrapping_add(1),
            1 => bits.wrapping_sub(1),
            2 if ty.is_float() => bits ^ sign,
            2 => bits.wrapping_neg(),
            _ => bits,
        };
        near & ty.ones()
    }
}

/// Finds the pointers that follow another and are only compared or measured.
fn ends(program: &Program) -> Vec<bool> {
    let function = &program.function;
    let is_pointer = |param: Value| matches!(function[param].ty, Type::Scalar(Scalar::Pointer(_)));
    let (mut measured, mut followed) = (EntitySet::new(), EntitySet::new());
    for inst in function.insts() {
        let set = match function[inst].op {
            Op::Lanewise(LaneOp::ICmp(_) | LaneOp::PtrToInt) => &mut measured,
            Op::Debug => continue,
            _ => &mut followed,
        };
        function[inst].args.iter().for_each(|&arg| _ = set.insert(arg));
    }
    let is_end = |&[start, end]: &[Value; 2]| {
        let shares = !program.attributes(Slot::Value(end)).noalias;
        is_pointer(start) && is_pointer(end) && measured.contains(end) && !followed.contains(end) && shares
    };
    std::iter::once(false).chain(function.params.array_windows().map(is_end)).collect()
}

/// Every input of `program`, poison included, if it takes no pointer and there are at most `limit`.
pub(super) fn every_input(
    program: &Program,
    limit: u64,
) -> Option<impl ExactSizeIterator<Item = Input> + use<>> {
    let (mut lanes, mut count) = (Vec::new(), 1u64);
    for (ty, attributes) in program.params() {
        for scalar in lane_types(ty) {
            let values = 1u64.checked_shl(scalar.bits()).filter(|_| ty.is_modelled())?;
            let options = values + u64::from(!attributes.noundef);
            count = count.checked_mul(options).filter(|&count| count <= limit)?;
            lanes.push((values, options));
        }
    }
    Some((0..count as usize).map(move |number| {
        let mut number = number as u64;
        let digit = |&(values, options): &(u64, u64)| {
            let digit = number % options;
            number /= options;
            if digit < values { Lane::Bits(digit.into()) } else { Lane::Poison }
        };
        Input { arguments: lanes.iter().map(digit).collect(), ..Input::default() }
    }))
}
