//! Where a campaign's functions come from. Their order depends on the seed alone.

use std::ops::Range;
use std::sync::Mutex;

use super::judgement::Setting;
use crate::fuzz::{self, Choices};
use crate::ir::Function;

/// The number of functions that a thread takes at once.
const BATCH: u64 = 256;

/// Consecutive functions, to be folded in one way.
pub struct Batch {
    /// The number of the first.
    pub first: u64,
    pub functions: Vec<Function>,
    pub setting: Setting,
}

/// A source of batches that threads share.
pub struct Supply {
    /// What to make the function of a number from, unless it is listed.
    seed: u64,
    originals: Vec<Function>,
    cursor: Mutex<Cursor>,
}

struct Cursor {
    numbers: Range<u64>,
    listed: Option<Box<dyn Iterator<Item = Function> + Send>>,
}

impl Supply {
    /// Mutants of `originals`, or new functions if there are none.
    pub fn random(seed: u64, originals: Vec<Function>, count: u64) -> Self {
        Self { seed, originals, cursor: Mutex::new(Cursor { numbers: 0..count, listed: None }) }
    }

    pub fn listed(functions: impl Iterator<Item = Function> + Send + 'static, count: u64) -> Self {
        let cursor = Cursor { numbers: 0..count, listed: Some(Box::new(functions)) };
        Self { seed: 0, originals: Vec::new(), cursor: Mutex::new(cursor) }
    }

    pub fn next(&self) -> Option<Batch> {
        let mut cursor = self.cursor.lock().ok()?;
        let numbers = cursor.numbers.start..cursor.numbers.end.min(cursor.numbers.start + BATCH);
        cursor.numbers.start = numbers.end;
        let listed = cursor.listed.as_mut().map(|listed| listed.take(numbers.clone().count()).collect());
        drop(cursor);
        let first = numbers.start;
        let functions: Vec<Function> =
            listed.unwrap_or_else(|| numbers.map(|number| self.make(number)).collect());
        (!functions.is_empty()).then(|| Batch { first, functions, setting: Setting(first / BATCH) })
    }

    fn make(&self, number: u64) -> Function {
        let (name, choices) = (format!("f{number}"), &mut Choices::seeded(self.seed, number));
        match number.checked_rem(self.originals.len() as u64) {
            Some(at) => Function { name: name.into(), ..fuzz::mutate(&self.originals[at as usize], choices) },
            None => fuzz::generate(&name, choices),
        }
    }
}
