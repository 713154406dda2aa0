//! Tables of functions that fit the terminal.

use std::io;

use anstream::{AutoStream, ColorChoice};
use comfy_table::{
    Attribute, Cell, CellAlignment, Color, ColumnConstraint, ContentArrangement, LineStyle, Row, Width,
    presets,
};

use super::output::demangle;
use crate::timing::Comparison;

/// A table whose first column names a function and whose last holds a note.
pub struct Table(comfy_table::Table);

impl Table {
    /// The widest that a name gets where there is no terminal to fit. Longer ones wrap.
    const NAME_WIDTH: u16 = 72;

    /// A table with these headings between the name and the note. Their columns never wrap.
    pub fn new(headings: &[&str]) -> Self {
        let mut table = comfy_table::Table::new();
        let headings = ["function"].iter().chain(headings).chain(&[""]);
        table
            .load_style(presets::NOTHING.header_separator(LineStyle::none().fill('─')))
            .set_content_arrangement(ContentArrangement::Dynamic)
            .set_header(headings.map(|heading| Cell::new(heading).add_attribute(Attribute::Bold)));
        match AutoStream::choice(&io::stdout()) {
            ColorChoice::Never => _ = table.width().map(|width| table.set_width(width).force_no_tty()),
            _ => _ = table.enforce_styling(),
        }
        let last = table.column_count() - 1;
        for column in table.column_iter_mut() {
            column.set_padding((if column.index == 0 { 0 } else { 2 }, 0));
            if column.index == 0 {
                column.set_constraint(ColumnConstraint::UpperBoundary(Width::Fixed(Self::NAME_WIDTH)));
            } else if column.index < last {
                column
                    .set_constraint(ColumnConstraint::ContentWidth)
                    .set_cell_alignment(CellAlignment::Right);
            }
        }
        Self(table)
    }

    /// Adds the row of the function with this symbol.
    pub fn row(&mut self, symbol: &str, cells: impl IntoIterator<Item = Cell>, note: &str) {
        let note = Cell::new(note).add_attribute(Attribute::Dim);
        self.0.add_row(Row::from([Cell::new(demangle(symbol))].into_iter().chain(cells).chain([note])));
    }

    /// The lines of the table.
    pub fn render(mut self) -> String {
        let last = self.0.column_count() - 1;
        if self.0.column_cells_iter(last).flatten().all(|note| note.content().is_empty()) {
            self.0.column_mut(last).map(|notes| notes.set_constraint(ColumnConstraint::Hidden));
        }
        self.0.trim_fmt() + "\n"
    }
}

/// `before → after`, with the arrows of a column in line as long as `after` fits in `width`.
pub fn change(before: impl ToString, after: impl ToString, width: usize) -> Cell {
    Cell::new(format!("{} → {:>width$}", before.to_string(), after.to_string()))
}

/// Cycles, to a precision that their noise allows.
pub fn cycles(cycles: f64) -> String {
    let decimals = usize::from(cycles < 9.995) + usize::from(cycles < 99.95);
    format!("{cycles:.decimals$}")
}

/// The speed-up, or `none` if the difference is within the noise.
pub fn speedup(comparison: &Comparison) -> Cell {
    match comparison.speedup {
        Some(ratio) => {
            Cell::new(format!("{ratio:.2}x")).fg(if ratio > 1.0 { Color::Green } else { Color::Red })
        }
        None => Cell::new("none").add_attribute(Attribute::Dim),
    }
}

/// `count` and `noun`, in the plural unless there is one.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
