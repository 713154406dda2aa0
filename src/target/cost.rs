//! The unit in which instructions are priced.

use std::iter::Sum;
use std::{fmt, ops};

/// A price, in eighths of a simple instruction. It prints in instructions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cost(pub u32);

impl Cost {
    /// Nothing.
    pub const FREE: Self = Self(0);
    /// One simple instruction.
    pub const UNIT: Self = Self(8);
    /// Reading a constant, which takes a load port or a register but no vector unit.
    pub(super) const CONSTANT: Self = Self(4);
    /// Zeroing a register, which takes no execution unit at all.
    pub(super) const ZERO_REGISTER: Self = Self(2);
}

impl ops::Add for Cost {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl ops::AddAssign for Cost {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

/// The difference, or nothing if `other` is the greater.
impl ops::Sub for Cost {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl ops::Mul<u32> for Cost {
    type Output = Self;

    fn mul(self, times: u32) -> Self {
        Self(self.0.saturating_mul(times))
    }
}

impl Sum for Cost {
    fn sum<I: Iterator<Item = Self>>(costs: I) -> Self {
        costs.fold(Self::FREE, ops::Add::add)
    }
}

impl fmt::Display for Cost {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        (f64::from(self.0) / f64::from(Self::UNIT.0)).fmt(f)
    }
}
