//! Spells what is promised of a value: as attributes, or for a load as metadata.

use std::fmt::{self, Display};

use super::commas;
use super::constant::{constant, signed};
use crate::ir::{Attributes, Extension, Lane, Type};

/// The attributes of a value of type `ty`, each followed by a space.
pub fn attributes(attributes: Option<&Attributes>, ty: Type) -> impl Display {
    fmt::from_fn(move |f| {
        let Some(attributes) = attributes else { return Ok(()) };
        let Attributes { dereferenceable, align, nofpclass, byval, .. } = *attributes;
        let keywords = [
            (attributes.noundef, "noundef "),
            (attributes.nonnull, "nonnull "),
            (attributes.noalias, "noalias "),
            (attributes.readonly, "readonly "),
            (attributes.returned, "returned "),
            (attributes.sret, "sret(i8) "),
            (attributes.extension == Some(Extension::Zero), "zeroext "),
            (attributes.extension == Some(Extension::Sign), "signext "),
        ];
        keywords.iter().filter(|(is_set, _)| *is_set).try_for_each(|(_, keyword)| f.write_str(keyword))?;
        if let Some(size) = byval {
            write!(f, "byval([{size} x i8]) ")?;
        }
        if dereferenceable != 0 {
            write!(f, "dereferenceable({dereferenceable}) ")?;
        }
        if align.bytes() != 1 {
            write!(f, "align {} ", align.bytes())?;
        }
        if !nofpclass.is_empty() {
            write!(f, "nofpclass({}) ", nofpclass.bits())?;
        }
        if let (&[(low, high)], Some(lane)) = (attributes.ranges.as_slice(), ty.lane()) {
            write!(f, "range({lane} {}, {}) ", signed(low, lane.bits()), signed(high, lane.bits()))?;
        }
        Ok(())
    })
}

/// The attributes of a load of type `ty`, as attached metadata.
pub fn promises(attributes: Option<&Attributes>, ty: Type) -> impl Display {
    fmt::from_fn(move |f| {
        let (Some(attributes), lane) = (attributes, ty.lane().map_or(ty, Type::from)) else { return Ok(()) };
        f.write_str(if attributes.noundef { ", !noundef !{}" } else { "" })?;
        f.write_str(if attributes.nonnull { ", !nonnull !{}" } else { "" })?;
        if attributes.align.bytes() != 1 {
            write!(f, ", !align !{{i64 {}}}", attributes.align.bytes())?;
        }
        if attributes.dereferenceable != 0 {
            write!(f, ", !dereferenceable !{{i64 {}}}", attributes.dereferenceable)?;
        }
        if !attributes.nofpclass.is_empty() {
            write!(f, ", !nofpclass !{{i32 {}}}", attributes.nofpclass.bits())?;
        }
        if !attributes.ranges.is_empty() {
            let bounds = attributes.ranges.iter().flat_map(|&(low, high)| [low, high]);
            let typed = |bits| format!("{lane} {}", constant(lane, &[Lane::Bits(bits)]));
            write!(f, ", !range !{{{}}}", commas(bounds.map(typed)))?;
        }
        Ok(())
    })
}
