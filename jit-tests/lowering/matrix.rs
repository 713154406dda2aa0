//! Every operation at many types compiles for each target, and on this machine computes what the
//! interpreter does. Candidates are made blindly, and the verifier picks those that are well typed.

use lanefold::codegen::{Code, Jit};
use lanefold::ir::{
    self, Align, Builder, Constant, Flags, Function, Intrinsic, Lane, LaneOp, Op, Scalar, Signature, Type,
    Value,
};
use lanefold::target::Target;
use lanefold::{check, text};
use rayon::prelude::*;

const INTS: [u8; 9] = [1, 5, 8, 16, 24, 32, 64, 80, 128];

fn scalars() -> impl Iterator<Item = Scalar> + Clone {
    INTS.map(Scalar::Int).into_iter().chain([Scalar::Half, Scalar::Float, Scalar::Double, Scalar::PTR])
}

/// A scalar, a padded register, and one or more full ones followed by a part of another.
fn types_of(lane: Scalar) -> Vec<Type> {
    let counts = match lane.bits() {
        1 => vec![3, 16, 37],
        bits @ (8 | 16 | 32 | 64) => vec![3, 128 / bits, 256 / bits + 1],
        _ => vec![2],
    };
    counts.into_iter().map(|count| lane.by(count)).chain([lane.into()]).collect()
}

fn types() -> impl Iterator<Item = Type> + Clone {
    scalars().flat_map(types_of)
}

/// The function that returns what `body` makes of its parameters.
pub fn function(params: &[Type], body: impl FnOnce(&mut Builder, &[Value]) -> Value) -> Function {
    let mut function = Function::new("f", params, Type::Void);
    let params = function.params.clone();
    let mut builder = Builder::new(&mut function);
    let result = body(&mut builder, &params);
    builder.ret(result);
    function.result = function[result].ty;
    function
}

pub fn constant(builder: &mut Builder, ty: Type, lane: impl Fn(u128) -> u128) -> Value {
    let lanes: Constant =
        (0..).zip(ty.lanes()).map(|(index, scalar)| Lane::Bits(lane(index) & scalar.ones())).collect();
    builder.function.add_constant(ty, lanes)
}

/// What is wrong with the code for `function`, if anything, and whether it ran.
fn trial(function: &Function) -> Result<bool, String> {
    // Only the best x86 machine compiles for all. The others are emulated, which is slow.
    for target in Target::ALL.into_iter().filter(|_| Target::host() == Target::X86_64V3) {
        let compiled =
            std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| Code::compile(function, target)));
        compiled.map_err(|_| format!("{target}: panic"))?.map_err(|error| format!("{target}: {error}"))?;
    }
    let mut ran = true;
    for target in Target::ALL.into_iter().filter(|&target| Jit::compile(&[], target).is_ok()) {
        let options = check::Options { target, hardware_inputs: 16, ..check::Options::default() };
        let report = check::refines(function, function, &options);
        if let Some(fault) = report.codegen_fault {
            return Err(format!("{target}: {fault}"));
        }
        ran &= report.hardware_inputs > 0;
    }
    Ok(ran)
}

/// Tries the well-typed `candidates`, of which there must be at least `least`.
#[track_caller]
pub fn agree(least: usize, candidates: impl IntoIterator<Item = Function>) {
    let functions: Vec<Function> =
        candidates.into_iter().filter(|function| ir::verify(function).is_ok()).collect();
    let trials: Vec<_> = functions.par_iter().map(trial).collect();
    let describe = |(function, trial): (&Function, &Result<bool, String>)| {
        Some(format!("{}\n{}", trial.as_ref().err()?, text::print_functions(&[function])))
    };
    let faults: Vec<String> = functions.iter().zip(&trials).filter_map(describe).collect();
    assert!(faults.is_empty(), "{} faults:\n{}", faults.len(), faults.join("\n"));
    let ran = trials.iter().filter(|&trial| trial == &Ok(true)).count();
    assert!(ran >= least, "only {ran} of {} functions ran", functions.len());
}

#[test]
fn lanewise_operations() {
    let cases = LaneOp::all().flat_map(|op| types().map(move |ty| (op, ty)));
    agree(
        1700,
        cases.flat_map(|(op, ty)| {
            let mut signatures = vec![vec![ty; op.arity()]];
            match op.signature() {
                Signature::Select => signatures.extend(
                    [ty.with_lane(Scalar::BOOL), Scalar::BOOL.into()]
                        .map(|condition| vec![condition, ty, ty]),
                ),
                Signature::Scale => {
                    signatures.extend([8, 32, 80].map(|bits| vec![ty, ty.with_lane(Scalar::Int(bits))]))
                }
                _ => {}
            }
            signatures
                .into_iter()
                .map(move |params| function(&params, |builder, args| builder.lanewise(op, args)))
        }),
    );
}

/// These become minima and maxima, which must treat NaNs and zeros as the select does.
#[test]
fn selects_of_what_they_compare() {
    let types = [Scalar::Float.into(), Scalar::Double.by(2), Scalar::I8.by(16), Scalar::I64.by(2)];
    let compares = LaneOp::all().filter(|op| matches!(op, LaneOp::ICmp(_) | LaneOp::FCmp(_)));
    let cases =
        compares.flat_map(|op| types.into_iter().flat_map(move |ty| [0, 1].map(|first| (op, ty, first))));
    agree(
        100,
        cases.map(|(op, ty, first)| {
            function(&[ty, ty], |builder, args| {
                let condition = builder.lanewise(op, args);
                builder.select(condition, args[first], args[1 - first])
            })
        }),
    );
}

/// A narrowing may saturate only where the lanes are known to fit.
#[test]
fn arithmetic_in_wider_lanes() {
    use LaneOp::*;
    let recipes = [ZExt, SExt].into_iter().flat_map(|extend| [Add, Mul, And].map(|op| (extend, op)));
    let shifts = recipes.flat_map(|recipe| [LShr, AShr].map(|shift| (recipe, shift)));
    let cases = shifts.flat_map(|recipe| {
        [8, 16, 32]
            .into_iter()
            .flat_map(move |bits| [0, 1, bits - 1, bits].map(|amount| (recipe, bits, amount)))
    });
    agree(
        144,
        cases.map(|(((extend, op), shift), bits, amount)| {
            function(&[Scalar::Int(bits).by(128 / u32::from(bits)); 2], |builder, args| {
                let wide = [args[0], args[1]].map(|arg| builder.cast(extend, arg, Scalar::Int(2 * bits)));
                let result = builder.lanewise(op, &wide);
                let shifted = builder.with_constant(shift, result, amount.into());
                builder.cast(Trunc, shifted, Scalar::Int(bits))
            })
        }),
    );
}

/// Random amounts are nearly always poison, and random divisors leave nothing to divide.
#[test]
fn shifts_and_divisions_by_small_numbers() {
    use LaneOp::*;
    let cases =
        [Shl, LShr, AShr, UDiv, SDiv, URem, SRem].into_iter().flat_map(|op| types().map(move |ty| (op, ty)));
    agree(
        180,
        cases.map(|(op, ty)| {
            function(&[ty, ty], |builder, args| {
                let width = ty.lane().map_or(1, Scalar::bits);
                let small = builder.with_constant(And, args[1], (1 << width.ilog2()) - 1);
                let small = builder.with_constant(Or, small, op.can_trap().into());
                builder.lanewise(op, &[args[0], small])
            })
        }),
    );
}

#[test]
fn operations_on_constants() {
    use LaneOp::*;
    let lanes: [fn(u128) -> u128; 7] =
        [|_| 0, |_| 1, |_| 4, |_| 7, |_| 8, |_| u128::MAX - 9, |index| index % 5 + 1];
    let compares = LaneOp::all().filter(|op| matches!(op, ICmp(_)));
    let ops =
        [Sub, Mul, UDiv, SDiv, URem, SRem, Shl, LShr, AShr, And, FShl, FShr].into_iter().chain(compares);
    let types =
        || types().filter(|ty| ty.shape().is_some_and(|shape| shape.count == 1 || shape.bits() == 128));
    let cases = ops.flat_map(|op| types().flat_map(move |ty| lanes.map(|lane| (op, ty, lane))));
    agree(
        1500,
        cases.map(|(op, ty, lane)| {
            function(&[ty], |builder, args| {
                let constant = constant(builder, ty, lane);
                builder.lanewise(op, &[args[0], args[0], constant][3 - op.arity()..])
            })
        }),
    );
}

#[test]
fn conversions() {
    let ops = LaneOp::all()
        .filter(|op| !matches!(op.signature(), Signature::Int | Signature::Float | Signature::Any));
    let ops = ops.filter(|op| op.arity() == 1 || op.signature() == Signature::ThreeWay);
    let cases = ops.flat_map(|op| types().flat_map(move |ty| scalars().map(move |to| (op, ty, to))));
    agree(
        1400,
        cases.map(|(op, ty, to)| {
            function(&vec![ty; op.arity()], |builder, args| {
                builder.push(Op::Lanewise(op), args, ty.with_lane(to))
            })
        }),
    );
}

#[test]
fn reductions() {
    let cases = LaneOp::all()
        .flat_map(|op| types().flat_map(move |ty| [Flags::empty(), Flags::NSZ].map(|flags| (op, ty, flags))));
    agree(
        200,
        cases.map(|(op, ty, flags)| {
            let lane = ty.lane().map_or(Type::Void, Type::from);
            function(&[lane, ty], |builder, args| {
                let result = builder.push(
                    Op::Reduce(op),
                    &args[usize::from(!matches!(op, LaneOp::FAdd | LaneOp::FMul))..],
                    lane,
                );
                builder.flag(result, flags)
            })
        }),
    );
}

#[test]
fn bitcasts() {
    let of_width = |bits: u32| {
        let lanes = scalars().filter(move |lane| bits.is_multiple_of(lane.bits()));
        lanes
            .map(move |lane| lane.by(bits / lane.bits()))
            .chain(scalars().filter(move |lane| lane.bits() == bits).map(Type::from))
    };
    let pairs = [5, 8, 16, 24, 32, 64, 80, 96, 128, 320]
        .into_iter()
        .flat_map(|bits| of_width(bits).flat_map(move |from| of_width(bits).map(move |to| (from, to))));
    agree(400, pairs.map(|(from, to)| function(&[from], |builder, args| builder.bitcast(args[0], to))));
}

#[test]
fn lane_moves() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut candidates = Vec::new();
    for ty in types() {
        let Type::Vector(lane, count) = ty else { continue };
        for length in [1, 2, count, count + 3, 2 * count] {
            let mask: Vec<_> =
                (0..length).map(|_| (random.u8(..8) > 0).then(|| random.u32(..2 * count))).collect();
            candidates
                .push(function(&[ty, ty], |builder, args| builder.shuffle(args[0], args[1], mask.clone())));
            candidates.push(function(&[ty], |builder, args| {
                let constant = constant(builder, ty, |index| index % 3);
                builder.shuffle(args[0], constant, mask)
            }));
        }
        let index = Scalar::Int(count.ilog2() as u8 + 1).into();
        candidates.extend([
            function(&[ty, index], |builder, args| builder.push(Op::ExtractElement, args, lane.into())),
            function(&[ty, lane.into(), index], |builder, args| builder.push(Op::InsertElement, args, ty)),
            function(&[lane.into()], |builder, args| builder.broadcast(args[0], count)),
            function(&[ty, lane.into()], |builder, args| {
                let last = builder.extract(args[0], count - 1);
                let vector = builder.insert(args[0], last, 0);
                builder.insert(vector, args[1], count / 2)
            }),
        ]);
    }
    agree(350, candidates);
}

#[test]
fn loads_and_stores() {
    let narrow =
        [Scalar::I8, Scalar::I16].into_iter().flat_map(|lane| (1..16).map(move |count| lane.by(count)));
    let nested = types().map(|ty| Type::structure([Scalar::I8.into(), Type::array(ty, 2)]));
    agree(
        100,
        types().chain(narrow).chain(nested).map(|ty| {
            function(&[Scalar::PTR.into(), ty], |builder, args| {
                let old = builder.push(Op::Load(Align::BYTE), &args[..1], ty);
                builder.push(Op::Store(Align::BYTE), &[args[1], args[0]], Type::Void);
                old
            })
        }),
    );
}

#[test]
fn intrinsics() {
    let generic = [Scalar::Int(5).into(), Scalar::Int(128).into(), Scalar::I64.by(3), Scalar::BOOL.by(6)];
    let prototypes = Intrinsic::all().chain(generic.into_iter().flat_map(Intrinsic::taking));
    agree(
        500,
        prototypes.flat_map(|prototype| {
            let last = prototype.params.len() - 1;
            let immediates: Vec<Option<i64>> = match prototype.immediates.clone() {
                Some(values) => [values.clone().next(), values.clone().nth(3), values.last()]
                    .into_iter()
                    .flatten()
                    .map(Some)
                    .collect(),
                None if prototype.params[last].lane().is_some_and(Scalar::is_int) => vec![None, Some(3)],
                None => vec![None],
            };
            immediates.into_iter().map(move |immediate| {
                function(&prototype.params, |builder, args| {
                    let mut args = args.to_vec();
                    args[last] = immediate
                        .map_or(args[last], |number| builder.splat(prototype.params[last], number as u128));
                    builder.push(Op::Intrinsic(prototype.intrinsic), &args, prototype.result)
                })
            })
        }),
    );
}
