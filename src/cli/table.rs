//! Tables of functions that fit the terminal.

use std::io;

use anstream::{AutoStream, ColorChoice};
use comfy_table::{
    Attribute, Cell, CellAlignment, Color, ColumnConstraint, ContentArrangement, LineStyle, Width, presets,
};
use indexmap::IndexSet;

use super::output::demangle;
use crate::timing::Comparison;

/// A table whose first column names a function and whose last holds a note.
pub struct Table {
    table: comfy_table::Table,
    /// The note of each row.
    notes: Vec<String>,
}

impl Table {
    /// The widest that a name gets. Longer ones wrap.
    const NAME_WIDTH: u16 = 72;
    /// The space between two columns.
    const GAP: u16 = 2;

    /// A table with these headings after that of the name. Their columns never wrap.
    pub fn new(headings: &[&str]) -> Self {
        let mut table = comfy_table::Table::new();
        let headings = ["function"].iter().chain(headings);
        table
            .load_style(presets::NOTHING.header_separator(LineStyle::none().fill('─')))
            .set_content_arrangement(ContentArrangement::Dynamic)
            .set_header(headings.map(|heading| Cell::new(heading).add_attribute(Attribute::Bold)));
        match AutoStream::choice(&io::stdout()) {
            ColorChoice::Never => _ = table.width().map(|width| table.set_width(width).force_no_tty()),
            _ => _ = table.enforce_styling(),
        }
        for column in table.column_iter_mut() {
            if column.index == 0 {
                column
                    .set_padding((0, 0))
                    .set_constraint(ColumnConstraint::UpperBoundary(Width::Fixed(Self::NAME_WIDTH)));
            } else {
                column.set_padding((Self::GAP, 0)).set_constraint(ColumnConstraint::ContentWidth);
                column.set_cell_alignment(CellAlignment::Right);
            }
        }
        Self { table, notes: Vec::new() }
    }

    /// Adds the row of the function with this symbol.
    pub fn row(&mut self, symbol: &str, cells: impl IntoIterator<Item = Cell>, note: &str) {
        self.table.add_row([Cell::new(demangle(symbol))].into_iter().chain(cells));
        self.notes.push(note.replace(char::is_control, " "));
    }

    /// The lines of the table. Notes that would not fit the terminal become footnotes.
    pub fn render(self) -> String {
        let Self { mut table, notes } = self;
        let used: usize = table
            .column_max_content_widths()
            .iter()
            .map(|&width| usize::from(width) + usize::from(Self::GAP))
            .sum();
        let longest = notes.iter().map(|note| note.chars().count()).max().unwrap_or(0);
        let fits = table.width().is_none_or(|width| used + longest <= width.into());
        let mut footnotes = IndexSet::new();
        for (row, note) in table.row_iter_mut().zip(notes).filter(|(_, note)| !note.is_empty()) {
            let note = if fits { note } else { format!("[{}]", footnotes.insert_full(note).0 + 1) };
            row.add_cell(Cell::new(note).add_attribute(Attribute::Dim));
        }
        let last = table.column_iter().count();
        table.discover_columns();
        if let Some(notes) = table.column_mut(last) {
            notes.set_padding((Self::GAP, 0)).set_constraint(ColumnConstraint::ContentWidth);
        }
        let footnotes = (1..).zip(footnotes).map(|(number, note)| format!("[{number}] {note}\n"));
        table.trim_fmt() + "\n" + &footnotes.collect::<String>()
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
