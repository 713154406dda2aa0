//! From repeated estimates to a figure, and from two series to a speed-up or none.

/// The core cycles of one run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Figure {
    /// The median of the estimates.
    pub cycles: f64,
    /// Half the distance between their quartiles, in cycles.
    pub spread: f64,
}

/// One measure of two functions, taken in turns.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Comparison {
    /// That of the first function.
    pub before: Figure,
    /// That of the second.
    pub after: Figure,
    /// How many times as fast the second is, or `None` if the difference is within the noise.
    pub speedup: Option<f64>,
}

impl Figure {
    pub(super) fn of(estimates: &[f64]) -> Self {
        let [low, cycles, high] = quartiles(estimates.to_vec());
        Self { cycles, spread: (high - low) / 2.0 }
    }
}

impl Comparison {
    /// Two copies of one function differ by up to this share, however long they are measured.
    const NOISE_FLOOR: f64 = 0.03;

    /// Estimates at one position were taken together, so a drift of the machine leaves their ratio alone.
    pub(super) fn of(before: &[f64], after: &[f64]) -> Self {
        let [low, _, high] =
            quartiles(before.iter().zip(after).map(|(before, after)| before / after).collect());
        let (before, after) = (Figure::of(before), Figure::of(after));
        let ratio = before.cycles / after.cycles;
        let margin = 1.0 + Self::NOISE_FLOOR;
        let clear = low.min(ratio) > margin || high.max(ratio) < 1.0 / margin;
        Self { before, after, speedup: clear.then_some(ratio) }
    }
}

fn quartiles(mut values: Vec<f64>) -> [f64; 3] {
    values.sort_by(f64::total_cmp);
    let quarter = values.len() / 4;
    [quarter, values.len() / 2, values.len() - 1 - quarter].map(|index| values[index])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn outliers_move_neither_the_figure_nor_the_speedup() {
        let comparison = Comparison::of(&[6.0, 6.0, 60.0, 6.0, 6.0], &[3.0, 30.0, 3.0, 3.0, 3.0]);
        assert_eq!(comparison.before, Figure { cycles: 6.0, spread: 0.0 });
        assert_eq!(comparison.speedup, Some(2.0));
    }

    #[test]
    fn a_slowdown_is_reported() {
        assert_eq!(Comparison::of(&[3.0; 5], &[4.0; 5]).speedup, Some(0.75));
    }

    #[test]
    fn a_small_or_unsteady_difference_is_none() {
        assert_eq!(Comparison::of(&[10.2; 5], &[10.0; 5]).speedup, None);
        assert_eq!(Comparison::of(&[9.0, 10.0, 12.0, 13.0, 14.0], &[10.0; 5]).speedup, None);
    }
}
