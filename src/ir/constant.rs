//! Constants, as flat rows of lanes, and the globals that a function refers to.

use std::sync::Arc;

use smol_str::SmolStr;

use super::{Align, Type};

/// What one lane holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lane {
    /// These bits, zero-extended. A float is its IEEE encoding.
    Bits(u128),
    /// Any bits, chosen anew at each use.
    Undef,
    /// The result of a broken promise.
    Poison,
}

impl Lane {
    /// The bits of a lane that is neither undef nor poison.
    pub fn bits(self) -> Option<u128> {
        match self {
            Self::Bits(bits) => Some(bits),
            Self::Undef | Self::Poison => None,
        }
    }
}

/// The lanes of a constant of a modelled type, with aggregates flattened.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Constant(Arc<[Lane]>);

impl Constant {
    /// The constant of type `ty` that has `lane` everywhere.
    pub fn filled(ty: Type, lane: Lane) -> Self {
        let count = ty.lane_count().filter(|_| ty.is_modelled()).unwrap_or(0);
        std::iter::repeat_n(lane, count as usize).collect()
    }

    /// The bits that every lane holds, poison lanes aside.
    pub fn splat(&self) -> Option<u128> {
        let mut lanes = self.iter().filter(|&&lane| lane != Lane::Poison);
        let first = lanes.next()?;
        first.bits().filter(|_| lanes.all(|lane| lane == first))
    }
}

impl std::ops::Deref for Constant {
    type Target = [Lane];

    fn deref(&self) -> &[Lane] {
        &self.0
    }
}

impl std::borrow::Borrow<[Lane]> for Constant {
    fn borrow(&self) -> &[Lane] {
        &self.0
    }
}

impl FromIterator<Lane> for Constant {
    fn from_iter<I: IntoIterator<Item = Lane>>(lanes: I) -> Self {
        Self(lanes.into_iter().collect())
    }
}

/// A global variable or function, as much as a function that takes its address needs to know.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Global {
    /// Its name, without `@` or quotes.
    pub name: SmolStr,
    /// Its size in bytes, if it is a variable whose type has a known layout.
    pub size: Option<u64>,
    /// Whether another module may define it with more bytes than that.
    pub may_be_larger: bool,
    /// Whether it may not be written.
    pub is_constant: bool,
    /// Its alignment.
    pub align: Align,
    /// Its bytes, if it is a constant whose initialiser is final and holds no address.
    pub contents: Option<Box<[u8]>>,
}
