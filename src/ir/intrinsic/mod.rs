//! The intrinsics that are defined in terms of the other operations.
//!
//! A name belongs to a [`Family`] by its row in `table`. The family has its types in `prototype`,
//! and its meaning in `moves` or in `expand`.

mod expand;
mod family;
mod idioms;
mod moves;
mod prototype;
mod table;

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

pub(crate) use self::family::Footprint;
pub use self::family::{Family, Rounding, TestFlag};
pub use self::moves::LaneSource;
pub use self::prototype::Prototype;
use self::table::{ROWS, Row};
use super::{Function, Scalar, Symbol, Type, Value};

/// An intrinsic that is neither one lanewise operation nor a reduction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Intrinsic {
    /// Its name without `llvm.` and type suffixes, such as `x86.sse2.pmadd.wd`.
    pub name: Symbol,
    /// What it computes.
    pub family: Family,
}

impl Intrinsic {
    /// The intrinsic that is called as `llvm.` and this name, with or without its type suffixes.
    pub fn named(mut name: &str) -> Option<Self> {
        loop {
            if let Some(row) = row(name) {
                return Some(Self { name: name.into(), family: row.family });
            }
            let (stem, suffix) = name.rsplit_once('.')?;
            let is_type = suffix.starts_with(char::is_alphabetic) && suffix.contains(char::is_numeric);
            name = is_type.then_some(stem)?;
        }
    }

    /// Whether `call` has the types and the immediate operand that this intrinsic needs.
    pub fn accepts(self, function: &Function, call: Value) -> bool {
        let data = &function[call];
        let types: SmallVec<[Type; 4]> = data.args.iter().map(|&arg| function[arg].ty).collect();
        self.prototype_of(&types, data.ty).is_some_and(|prototype| {
            prototype.immediates.is_none_or(|mut allowed| {
                immediate(function, call).is_some_and(|value| allowed.any(|allowed| allowed == value))
            })
        })
    }

    /// The prototype with these types, if the intrinsic has one.
    pub fn prototype_of(self, params: &[Type], result: Type) -> Option<Prototype> {
        let (&first, types) = (params.first()?, row(self.name.as_str())?.types);
        let others = [result].into_iter().chain(params.get(1).copied());
        others
            .filter(|_| types.is_none_or(|types| types.contains(&first)))
            .filter_map(|other| self.prototype(first, other))
            .find(|prototype| prototype.params[..] == *params && prototype.result == result)
    }

    /// The types that follow the name in a call with these types.
    pub fn overloads(self, params: &[Type], result: Type) -> SmallVec<[Type; 2]> {
        use Family::*;
        match (self.family, params) {
            _ if self.name.as_str().starts_with("x86.") => smallvec![],
            (Overflow(..) | Deinterleave, &[first, ..]) => smallvec![first],
            (InsertVector | DotBytes(_), &[_, second, ..]) => smallvec![result, second],
            (
                ExtractVector | Across(_) | AddAcrossLong(_) | AddPairsLong(_) | RoundToInt(..),
                &[first, ..],
            ) => {
                smallvec![result, first]
            }
            _ => smallvec![result],
        }
    }

    /// A prototype of every intrinsic whose first operand may have type `first`. Where another
    /// type is free too, there are a few.
    pub fn taking(first: Type) -> impl Iterator<Item = Prototype> {
        let shape = first.shape();
        let parts = shape.map(|shape| [shape.lane.by(shape.count.div_ceil(2)), shape.lane.into()]);
        let others =
            [first, Scalar::I32.into(), Scalar::I64.into()].into_iter().chain(parts.into_iter().flatten());
        let rows = ROWS.iter().filter(move |row| row.types.is_none_or(|types| types.contains(&first)));
        rows.flat_map(move |row| {
            let intrinsic = Self { name: row.name.into(), family: row.family };
            let mut prototypes = Vec::<Prototype>::new();
            for prototype in others.clone().filter_map(|other| intrinsic.prototype(first, other)) {
                if !prototypes
                    .iter()
                    .any(|known| (&known.params, known.result) == (&prototype.params, prototype.result))
                {
                    prototypes.push(prototype);
                }
            }
            prototypes
        })
    }

    /// Every intrinsic: those of a target at all their types, and the others at a few.
    pub fn all() -> impl Iterator<Item = Prototype> {
        let lanes = [Scalar::I8, Scalar::I16, Scalar::I32, Scalar::I64, Scalar::Float, Scalar::Double];
        let registers =
            lanes.into_iter().flat_map(|lane| [64, 128, 256].map(|bits| lane.by(bits / lane.bits())));
        let odd = [Scalar::I32.into(), Scalar::I16.by(6), Scalar::I8.by(35)];
        registers.chain(odd).flat_map(Self::taking)
    }

    /// The number that ends a name such as `tbl3` or `interleave2`.
    fn factor(self) -> u32 {
        self.name.as_str().chars().next_back().and_then(|digit| digit.to_digit(10)).unwrap_or(1)
    }
}

fn row(name: &str) -> Option<&'static Row> {
    static BY_NAME: LazyLock<FxHashMap<&str, &Row>> =
        LazyLock::new(|| ROWS.iter().map(|row| (row.name, row)).collect());
    // Until LLVM 19 the intrinsics that move lanes were experimental.
    let current = name.strip_prefix("experimental.").filter(|name| name.starts_with("vector."));
    BY_NAME.get(current.unwrap_or(name)).copied()
}

/// The last operand of `call` as a signed number, if it is a constant.
fn immediate(function: &Function, call: Value) -> Option<i64> {
    let &last = function[call].args.last()?;
    let unused = 64u32.saturating_sub(function[last].ty.lane()?.bits());
    Some((function.splat(last)? as i64) << unused >> unused)
}
