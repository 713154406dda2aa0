//! The printer. What was read is printed as its text with the present operands, and only what is new
//! is spelled from the IR, in forms that every LLVM from 14 on reads.

mod attributes;
mod call;
mod constant;
mod excerpt;
mod instruction;
mod listing;
mod module;
mod repair;
mod standalone;

use std::fmt::{self, Display};

pub use constant::print_constant;
pub use listing::{Listing, print_instruction};
pub use standalone::print_functions;

/// Displays `items` with commas between them.
fn commas<T: Display>(items: impl Iterator<Item = T> + Clone) -> impl Display {
    fmt::from_fn(move |f| {
        for (position, item) in items.clone().enumerate() {
            f.write_str(if position == 0 { "" } else { ", " })?;
            item.fmt(f)?;
        }
        Ok(())
    })
}

/// Appends to a `String`, which cannot fail.
macro_rules! put {
    ($out:expr, $($format:tt)*) => {{
        let _ = std::fmt::Write::write_fmt(&mut *$out as &mut String, format_args!($($format)*));
    }};
}
use put;
