//! The operands, types and flags that each operation takes.

use smallvec::SmallVec;

use crate::ir::{Aggregate, Flags, Function, Lane, LaneOp, Op, Scalar, Signature, Type, Value, ValueData};

/// Checks one instruction, whose operands exist. The error says what is wrong.
pub fn check(function: &Function, inst: Value) -> Result<(), String> {
    let data = &function[inst];
    let types: SmallVec<[Type; 4]> = data.args.iter().map(|&arg| function[arg].ty).collect();
    let takes_any = matches!(data.op, Op::Phi(_) | Op::Return | Op::Debug | Op::Opaque(_));
    let is_value = |&ty: &Type| ty != Type::Void && (takes_any || ty.is_modelled());
    let (holds, rule) = rule(function, inst, &types);
    if !holds || !types.iter().all(is_value) || data.ty != Type::Void && !is_value(&data.ty) {
        let list = types.iter().map(|ty| format!("`{ty}`")).collect::<Vec<_>>().join(", ");
        let operands = if list.is_empty() { "no operands".to_owned() } else { list };
        let name = if let Op::Lanewise(op) = data.op { format!("`{}` ", op.name()) } else { String::new() };
        return Err(match (&data.op, data.ty) {
            (Op::Return, _) => format!("the function returns `{}`, but this has {operands}", function.result),
            (_, Type::Void) => format!("{name}{rule}, but this has {operands}"),
            (_, ty) if ty.is_modelled() => format!("{name}{rule}, but this has {operands} and gives `{ty}`"),
            _ => format!("{name}{rule}, but this has {operands}"),
        });
    }
    match (data.flags - allowed_flags(&data.op, data.ty)).iter_names().next() {
        Some((flag, _)) => Err(format!("this instruction cannot have the flag `{}`", flag.to_lowercase())),
        None => Ok(()),
    }
}

/// Whether the type of a value exists, and suits it if it is a parameter or a global.
pub fn is_possible(data: &ValueData) -> bool {
    match data.op {
        Op::Global(..) => matches!(data.ty, Type::Scalar(Scalar::Pointer(_))),
        Op::Param(_) => data.ty != Type::Void && exists(data.ty),
        _ => exists(data.ty),
    }
}

fn exists(ty: Type) -> bool {
    match ty {
        Type::Scalar(lane) => (1..=128).contains(&lane.bits()),
        Type::Vector(lane, count) => count > 0 && exists(lane.into()),
        Type::Aggregate(aggregate) => match aggregate.as_ref() {
            Aggregate::Array { element, .. } => exists(*element),
            Aggregate::Struct { fields, .. } => fields.iter().copied().all(exists),
        },
        Type::Void | Type::Opaque(_) => true,
    }
}

/// Whether `lanes` are those of a constant of type `ty`.
pub fn fills(lanes: &[Lane], ty: Type) -> bool {
    let ones = ty.lane().map_or(u128::MAX, Scalar::ones);
    ty.lane_count() == Some(lanes.len() as u64)
        && lanes.iter().all(|lane| lane.bits().is_none_or(|bits| bits <= ones))
}

fn allowed_flags(op: &Op, ty: Type) -> Flags {
    match op {
        // These take fast-math flags if they give floats.
        Op::Lanewise(LaneOp::Select) | Op::Phi(_) | Op::Intrinsic(_) | Op::Reduce(_) => {
            if ty.lane().is_none_or(Scalar::is_float) { Flags::FAST } else { Flags::empty() }
        }
        Op::Lanewise(op) => op.allowed_flags(),
        Op::Opaque(opaque) if opaque.is_lanewise => Flags::FAST,
        Op::Gep(_) => Flags::INBOUNDS | Flags::NUSW | Flags::NUW,
        _ => Flags::empty(),
    }
}

/// Whether the instruction keeps the rule of its operation, and that rule in words.
fn rule(function: &Function, inst: Value, types: &[Type]) -> (bool, &'static str) {
    use Scalar::{Int, Pointer};
    use Type::{Scalar as One, Vector, Void};
    let data = &function[inst];
    let ty = data.ty;
    match &data.op {
        Op::Lanewise(op) => lanewise(*op, types, ty),
        Op::Bitcast => {
            let kind = |ty: Type| ty.shape().map(|shape| (shape.bits(), shape.lane.is_pointer()));
            let holds = matches!(*types, [from] if kind(from).is_some() && kind(from) == kind(ty));
            (holds, "`bitcast` keeps the width of a scalar or a vector, and keeps pointers pointers")
        }
        Op::Shuffle(mask) => (
            matches!(*types, [a @ Vector(lane, count), b]
                if a == b && !mask.is_empty() && ty == lane.by(mask.len() as u32)
                    && mask.iter().flatten().all(|&picked| picked < 2 * count)),
            "`shufflevector` takes two vectors of one type and picks from their lanes",
        ),
        Op::InsertElement => (
            matches!(*types, [vector @ Vector(lane, _), One(new), One(Int(_))] if lane == new && ty == vector),
            "`insertelement` takes a vector, a value for one of its lanes and an integer",
        ),
        Op::ExtractElement => (
            matches!(*types, [Vector(lane, _), One(Int(_))] if ty == One(lane)),
            "`extractelement` takes a vector and an integer",
        ),
        Op::InsertValue(path) => (
            matches!(*types, [whole, part] if !path.is_empty() && whole.at(path) == Some(part) && ty == whole),
            "`insertvalue` takes an aggregate and a value for the field that its indices lead to",
        ),
        Op::ExtractValue(path) => (
            matches!(*types, [whole] if !path.is_empty() && whole.at(path) == Some(ty)),
            "`extractvalue` takes an aggregate that has the field that its indices lead to",
        ),
        Op::Reduce(op) => {
            let starts = usize::from(matches!(op, LaneOp::FAdd | LaneOp::FMul));
            let holds = matches!(types.split_last(), Some((&Vector(lane, _), start))
                if ty == One(lane) && *start == [ty][..starts] && lanewise(*op, &[ty, ty], ty).0);
            let rule = "a reduction takes a vector of what it combines, after a start for `fadd` and `fmul`";
            (holds && op.reduction_name().is_some(), rule)
        }
        Op::Intrinsic(intrinsic) => (intrinsic.accepts(function, inst), "an intrinsic takes its own types"),
        Op::Load(_) => (matches!(types, [One(Pointer(_))]) && ty != Void, "`load` takes a pointer"),
        Op::Store(_) => {
            (matches!((types, ty), ([_, One(Pointer(_))], Void)), "`store` takes a value and a pointer")
        }
        Op::Alloca(..) => (matches!((types, ty), ([], One(Pointer(_)))), "`alloca` gives a pointer"),
        Op::Gep(_) => (
            matches!((types, ty), ([One(Pointer(_)), ..], One(Pointer(_))))
                && function.address(inst).is_some(),
            "`getelementptr` takes a pointer and integers that lead into its type",
        ),
        Op::MemCopy(_) => {
            (matches!((types, ty), ([One(Pointer(_)), One(Pointer(_))], Void)), "`memcpy` takes two pointers")
        }
        Op::MemSet(_) => (
            matches!((types, ty), ([One(Pointer(_)), One(Int(8))], Void)),
            "`memset` takes a pointer and an `i8`",
        ),
        Op::Assume => (
            matches!((types, ty), ([One(Int(1)), rest @ ..], Void) if rest.iter().all(|ty| matches!(ty, One(Pointer(_))))),
            "`assume` takes an `i1`",
        ),
        Op::Phi(_) => {
            (ty != Void && types.iter().all(|&from| from == ty), "`phi` takes values of its own type")
        }
        Op::Branch(_) => (matches!((types, ty), ([One(Int(1))], Void)), "`br` takes an `i1`"),
        Op::Switch(blocks) => {
            let cases = data.args.iter().skip(1).filter_map(|&case| function.splat(case));
            let distinct = cases.collect::<rustc_hash::FxHashSet<_>>().len();
            let holds = matches!(types, [first @ One(Int(_)), cases @ ..]
                if cases.iter().all(|case| case == first) && distinct == cases.len());
            (
                holds && blocks.len() == types.len(),
                "`switch` takes an integer and distinct constants of its type",
            )
        }
        Op::Return => (*types == [function.result][..usize::from(function.result != Void)] && ty == Void, ""),
        Op::Jump(_) | Op::Unreachable => (types.is_empty() && ty == Void, "this takes no operands"),
        Op::Hint | Op::Debug => (ty == Void, "a hint gives nothing"),
        _ => (true, "an operand must have a type"),
    }
}

fn lanewise(op: LaneOp, types: &[Type], ty: Type) -> (bool, &'static str) {
    let first = types.first().copied().unwrap_or(Type::Void);
    let (alike, lanes) = (types.iter().all(|&other| other == first), first.lane().zip(ty.lane()));
    let converts = |suits: fn(Scalar, Scalar) -> bool| {
        alike && lanes.is_some_and(|(from, to)| first.with_lane(to) == ty && suits(from, to))
    };
    let serves = |operand: Type, suits: fn(Scalar) -> bool| {
        operand
            .lane()
            .is_some_and(|lane| suits(lane) && (operand == lane.into() || operand == ty.with_lane(lane)))
    };
    let (holds, rule) = match op.signature() {
        Signature::Int if op == LaneOp::BSwap => (
            converts(|from, to| from == to && to.is_int() && to.bits() % 16 == 0),
            "takes whole pairs of bytes",
        ),
        Signature::Int => (converts(|from, to| from == to && to.is_int()), "works on integers of one type"),
        Signature::Float => (converts(|from, to| from == to && to.is_float()), "works on floats of one type"),
        Signature::Any => (first == ty, "keeps the type"),
        Signature::Select => (
            serves(first, |lane| lane == Scalar::BOOL) && types[1..] == [ty, ty],
            "takes an `i1`, or one for each lane, and two values of one type",
        ),
        Signature::CompareInt => (
            converts(|from, to| !from.is_float() && to == Scalar::BOOL),
            "compares integers or pointers of one type",
        ),
        Signature::CompareFloat => {
            (converts(|from, to| from.is_float() && to == Scalar::BOOL), "compares floats of one type")
        }
        Signature::ThreeWay => (
            converts(|from, to| from.is_int() && to.is_int() && to.bits() > 1),
            "compares integers of one type and gives at least two bits",
        ),
        Signature::Scale => (
            matches!(*types, [_, power] if first == ty && serves(ty, Scalar::is_float) && serves(power, Scalar::is_int)),
            "takes floats and integers",
        ),
        Signature::NarrowInt => (
            converts(|from, to| from.is_int() && to.is_int() && from.bits() > to.bits()),
            "narrows each integer",
        ),
        Signature::WidenInt => (
            converts(|from, to| from.is_int() && to.is_int() && from.bits() < to.bits()),
            "widens each integer",
        ),
        Signature::NarrowFloat => (
            converts(|from, to| from.is_float() && to.is_float() && from.bits() > to.bits()),
            "narrows each float",
        ),
        Signature::WidenFloat => (
            converts(|from, to| from.is_float() && to.is_float() && from.bits() < to.bits()),
            "widens each float",
        ),
        Signature::FloatToInt => {
            (converts(|from, to| from.is_float() && to.is_int()), "makes each float an integer")
        }
        Signature::IntToFloat => {
            (converts(|from, to| from.is_int() && to.is_float()), "makes each integer a float")
        }
        Signature::PointerToInt => {
            (converts(|from, to| from.is_pointer() && to.is_int()), "makes each pointer an integer")
        }
        Signature::IntToPointer => {
            (converts(|from, to| from.is_int() && to.is_pointer()), "makes each integer a pointer")
        }
    };
    if types.len() == op.arity() { (holds, rule) } else { (false, "takes another number of operands") }
}
