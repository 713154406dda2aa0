//! Shuffle masks: the patterns that programs use, random ones, and near misses of both.

use super::Generator;

pub type Mask = Vec<Option<u32>>;

impl Generator<'_, '_> {
    /// A mask of `length` lanes over `sources` vectors of `count` lanes each.
    pub(super) fn mask(&mut self, length: u32, count: u32, sources: u32) -> Mask {
        let total = count * sources;
        let fits =
            |mask: &&Mask| mask.len() == length as usize && mask.iter().all(|&lane| lane < Some(total));
        let earlier = self.choices.among(self.masks.iter().filter(fits)).cloned();
        let mask = earlier.filter(|_| self.choices.one_in(3)).unwrap_or_else(|| {
            self.pattern(length, count, total).into_iter().map(|lane| Some(lane % total)).collect()
        });
        self.masks.push(mask.clone());
        self.blemished(mask, total)
    }

    fn pattern(&mut self, length: u32, count: u32, total: u32) -> Vec<u32> {
        let (start, step) = (self.choices.below(total), self.choices.pick(&[2, 2, 3, 4]));
        let each = |lane: &dyn Fn(u32) -> u32| (0..length).map(lane).collect();
        match self.choices.below(16) {
            0 => each(&|at| at),
            1 => each(&|at| start / length * length + at),
            2 => each(&|at| start + at),
            3 => each(&|at| total - 1 - at % total),
            4 => each(&|_| 0),
            5 => each(&|_| start),
            6 => each(&|at| start % step + at * step),
            7 => each(&|at| start % 2 * (count / 2) + at / 2 + at % 2 * (total / 2)),
            8 => each(&|at| at ^ start),
            9 => each(&|at| at / step),
            10 => {
                let place = self.choices.below(length);
                each(&|at| if at == place { start } else { at % count })
            }
            11 => (0..length).map(|at| at % count + count * self.choices.below(2)).collect(),
            12 if length.is_multiple_of(2) && count.is_multiple_of(2) => {
                let pairs = self.pattern(length / 2, count / 2, total / 2);
                each(&|at| pairs[at as usize / 2] * 2 + at % 2)
            }
            13 => self.choices.permutation(total).into_iter().cycle().take(length as usize).collect(),
            _ => (0..length).map(|_| self.choices.below(total)).collect(),
        }
    }

    /// The lanes of a vector in an order that loses none.
    pub(super) fn order(&mut self, count: u32) -> Vec<u32> {
        let (mut order, key): (Vec<u32>, _) = ((0..count).collect(), self.choices.below(count));
        match self.choices.below(7) {
            0 => order.reverse(),
            1 => order.rotate_left(key as usize),
            2 => order.sort_by_key(|lane| lane % 2),
            3 => order.sort_by_key(|lane| lane ^ key),
            4 => {}
            _ => order = self.choices.permutation(count),
        }
        order
    }

    /// Mostly `mask` itself, but at times with poison, or with one lane off.
    pub(super) fn blemished(&mut self, mut mask: Mask, total: u32) -> Mask {
        if self.choices.one_in(self.palette.undefined) {
            let (kind, place) = (self.choices.below(4), self.choices.below(mask.len() as u32) as usize);
            for (at, lane) in mask.iter_mut().enumerate() {
                let lost = [at == place, at > place, at != place, self.choices.one_in(2)];
                *lane = lane.filter(|_| !lost[kind as usize]);
            }
        }
        if self.choices.one_in(3 * self.palette.slips) {
            let place = self.choices.below(mask.len() as u32);
            mask[place as usize] = Some(self.choices.below(total));
        }
        mask
    }
}

/// The mask that undoes `order`.
pub fn inverse(order: &[u32]) -> Mask {
    let mut mask = vec![None; order.len()];
    for (at, &lane) in (0..).zip(order) {
        mask[lane as usize] = Some(at);
    }
    mask
}
