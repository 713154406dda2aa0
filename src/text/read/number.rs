//! Reads the number in one lane of a constant.

use half::f16;

use super::Reader;
use crate::ir::Scalar;
use crate::text::Result;

impl Reader<'_> {
    /// The bits of the integer at the cursor. Like LLVM, it drops those that do not fit.
    pub(super) fn integer(&self, lane: Scalar) -> Result<u128> {
        let text = self.cursor.text();
        if !self.informal
            && let Ok(small) = text.parse::<i64>()
        {
            return Ok(small as u128 & lane.ones());
        }
        let (digits, radix) = match text.as_bytes()[0] {
            b'-' => (&text[1..], 10),
            b'u' | b's' => (&text[3..], 16),
            _ => (text, 10),
        };
        let digits = digits.chars().filter_map(|digit| digit.to_digit(radix));
        let size =
            digits.fold(0u128, |size, digit| size.wrapping_mul(radix.into()).wrapping_add(digit.into()));
        let (bits, limit) = match text.as_bytes()[0] {
            b'-' => (size.wrapping_neg(), lane.ones() / 2 + 1),
            // The highest set bit is the sign.
            b's' if size != 0 => (size | u128::MAX << size.ilog2(), lane.ones()),
            _ => (size, lane.ones()),
        };
        if self.informal && size > limit {
            return Err(self.cursor.error(self.cursor.span(), format!("this does not fit in `{lane}`")));
        }
        Ok(bits & lane.ones())
    }

    /// The bits of the float at the cursor. LLVM spells every float as the double of equal value.
    pub(super) fn float(&mut self, lane: Scalar) -> Result<u128> {
        let mut text = self.cursor.text();
        if self.informal {
            // Such numbers as `-inf` and `1e9` are several tokens.
            let rest = self.cursor.rest();
            text =
                rest.split(|c: char| !c.is_ascii_alphanumeric() && !"+-.".contains(c)).next().unwrap_or(rest);
            let end = self.cursor.start() + text.len() as u32;
            while self.cursor.span().end < end {
                self.cursor.advance();
            }
        }
        let double = match text.strip_prefix("0x") {
            Some(half) if lane == Scalar::Half && half.starts_with('H') => {
                return u16::from_str_radix(&half[1..], 16)
                    .map(Into::into)
                    .map_err(|_| self.mismatch(lane.into()));
            }
            Some(digits) => u64::from_str_radix(digits, 16).ok().map(f64::from_bits),
            None => text.parse().ok(),
        };
        let double = double.ok_or_else(|| self.mismatch(lane.into()))?;
        let (bits, is_exact) = narrow(double, lane);
        if !is_exact && !self.informal {
            return Err(self.cursor.error(self.cursor.span(), format!("no `{lane}` has exactly this value")));
        }
        Ok(bits.into())
    }
}

/// The nearest float of type `lane`, and whether it is equal. A NaN keeps its sign and payload.
fn narrow(double: f64, lane: Scalar) -> (u64, bool) {
    let (bits, back, fraction) = match lane {
        Scalar::Half => (f16::from_f64(double).to_bits().into(), f16::from_f64(double).to_f64(), 10),
        Scalar::Float => ((double as f32).to_bits().into(), (double as f32).into(), 23),
        _ => return (double.to_bits(), true),
    };
    if !double.is_nan() {
        return (bits, back == double);
    }
    let (dropped, sign) = (52 - fraction, double.to_bits() >> 63 << (lane.bits() - 1));
    let rest = double.to_bits() >> dropped & (lane.ones() >> 1) as u64;
    (sign | rest, double.to_bits().trailing_zeros() >= dropped)
}
