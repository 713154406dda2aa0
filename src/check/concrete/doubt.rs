//! What is not certain about a concrete lane.
//!
//! A run makes one choice wherever the language leaves one, so its bits are those of a real
//! execution. Beside them it notes which bits, and whether poison, could differ under other choices.

/// A set of a run's choices, by their numbers modulo 64.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(in crate::check) struct ChoiceSet(u64);

impl ChoiceSet {
    pub const ALL: Self = Self(u64::MAX);

    pub fn of(choice: usize) -> Self {
        Self(1 << (choice % 64))
    }

    pub fn may_hold(self, choice: usize) -> bool {
        self.0 & Self::of(choice).0 != 0
    }
}

impl std::ops::BitOrAssign for ChoiceSet {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

/// The masks may have bits set beyond the lane's width.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(in crate::check) struct Doubt {
    /// The bits that are poison: all or none of a lane, but any bytes of a stretch of memory.
    pub poison: u128,
    /// The bits that are undef.
    pub undef: u128,
    /// The sign and payload of a computed NaN, which are taken to be any bits.
    pub nan: u128,
    /// The bits that other choices might change.
    pub loose: u128,
    /// The choices that the lane depends on.
    pub choices: ChoiceSet,
    /// Whether other choices might change whether it is poison.
    pub may_poison: bool,
    /// Whether it is computed from undef, and so may differ from one use to the next.
    pub fickle: bool,
    /// Whether it is computed under a flag that allows rewrites, which no list of choices covers.
    pub vague: bool,
}

impl Doubt {
    /// The bits that another execution might not share.
    pub fn unsure(&self) -> u128 {
        if self.may_poison { u128::MAX } else { self.poison | self.undef | self.nan | self.loose }
    }

    /// Whether it is poison whatever the choices.
    pub fn is_surely_poison(&self) -> bool {
        self.poison != 0 && !self.may_poison
    }

    /// Takes on the dependencies of an operand.
    pub fn inherit(&mut self, operand: &Self) {
        self.choices |= operand.choices;
        self.may_poison |= operand.may_poison;
        self.fickle |= operand.fickle;
        self.vague |= operand.vague;
    }

    /// The doubt about `width` bits from `start` up.
    pub fn slice(mut self, start: u32, width: u32) -> Self {
        for mask in self.masks() {
            *mask = *mask >> start & ones(width);
        }
        if self.unsure() == 0 { Self::default() } else { self }
    }

    /// Adds the doubt about `width` bits at `start`.
    pub fn join(&mut self, part: Self, start: u32, width: u32) {
        let mut part = part.slice(0, width);
        self.inherit(&part);
        for (mask, added) in self.masks().into_iter().zip(part.masks()) {
            *mask |= *added << start;
        }
    }

    fn masks(&mut self) -> [&mut u128; 4] {
        [&mut self.poison, &mut self.undef, &mut self.nan, &mut self.loose]
    }
}

pub(super) fn ones(width: u32) -> u128 {
    !u128::MAX.unbounded_shl(width)
}
