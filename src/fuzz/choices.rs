//! Where the generator's decisions come from.

/// A stream of decisions: pseudo-random ones, or those spelt by a coverage-guided fuzzer's bytes.
pub struct Choices<'a>(Source<'a>);

enum Source<'a> {
    Seeded(fastrand::Rng),
    /// Zeros follow the last byte.
    Bytes(std::slice::Iter<'a, u8>),
}

impl<'a> Choices<'a> {
    /// The decisions for function number `index` of the campaign with this seed.
    pub fn seeded(seed: u64, index: u64) -> Self {
        // Neighbouring states would give one stream at two offsets, so each number is scrambled.
        let scramble = |number| fastrand::Rng::with_seed(number).u64(..);
        Self(Source::Seeded(fastrand::Rng::with_seed(scramble(scramble(seed) ^ index))))
    }

    /// The decisions that `bytes` spell, most of them one byte each.
    pub fn from_bytes(bytes: &'a [u8]) -> Self {
        Self(Source::Bytes(bytes.iter()))
    }

    /// A number of at most `count` bits.
    pub(super) fn bits(&mut self, count: u32) -> u128 {
        let bits = match &mut self.0 {
            Source::Seeded(rng) => rng.u128(..),
            Source::Bytes(bytes) => {
                bytes.take(count.div_ceil(8) as usize).fold(0, |high, &byte| high << 8 | u128::from(byte))
            }
        };
        bits & !u128::MAX.unbounded_shl(count)
    }

    /// A number less than `bound`, which is positive.
    pub(super) fn below(&mut self, bound: u32) -> u32 {
        match &mut self.0 {
            Source::Seeded(rng) => rng.u32(..bound),
            Source::Bytes(_) => self.bits(bound.next_power_of_two().ilog2()) as u32 % bound,
        }
    }

    /// True once in `odds` times. It is false when the bytes have run out.
    pub(super) fn one_in(&mut self, odds: u32) -> bool {
        self.below(odds) == odds - 1
    }

    /// One of `items`, which must not be empty.
    pub(super) fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len() as u32) as usize].clone()
    }

    /// One of `items`, if there are any.
    pub(super) fn among<T>(&mut self, mut items: impl Iterator<Item = T> + Clone) -> Option<T> {
        let count = items.clone().count() as u32;
        items.nth(self.below(count.max(1)) as usize)
    }

    /// One of `items`, each as often as its weight says. Some weight must be positive.
    pub(super) fn weighted<T: Copy>(&mut self, items: &[(u32, T)]) -> T {
        let point = self.below(items.iter().map(|item| item.0).sum());
        let ends = items.iter().scan(0, |end, item| {
            *end += item.0;
            Some(*end)
        });
        items[ends.take_while(|&end| end <= point).count()].1
    }

    /// The numbers below `count` in any order.
    pub(super) fn permutation(&mut self, count: u32) -> Vec<u32> {
        let mut order: Vec<u32> = (0..count).collect();
        for at in 1..count {
            order.swap(at as usize, self.below(at + 1) as usize);
        }
        order
    }
}
