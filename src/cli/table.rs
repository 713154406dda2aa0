//! Tables of functions that fit the terminal.
//!
//! Nothing is ever wrapped, so that a name can be copied or searched for. A name that has no room
//! beside its figures stands on a line above them, and notes that have none become footnotes.

use std::io;

use anstream::{AutoStream, ColorChoice};
use clap::builder::styling::Style;
use comfy_table::{Attribute, Cell, CellAlignment, Color, presets};
use indexmap::IndexSet;

use super::output::{demangle, demangle_within};
use crate::timing::Comparison;

/// A table in which each row has a function's name, some figures, and perhaps a note.
pub struct Table {
    figures: comfy_table::Table,
    margins: Vec<Margins>,
}

/// What stands to the left and to the right of a row's figures.
struct Margins {
    name: String,
    note: String,
}

impl Table {
    /// The heading of the names.
    const HEADING: &str = "function";
    /// The widest that their column gets.
    const NAME_WIDTH: usize = 72;
    /// The space between two columns.
    const GAP: u16 = 2;

    /// A table whose figures have these headings.
    pub fn new(headings: &[&str]) -> Self {
        let mut figures = comfy_table::Table::new();
        figures
            .load_style(presets::NOTHING)
            .set_header(headings.iter().map(|heading| Cell::new(heading).add_attribute(Attribute::Bold)));
        for column in figures.column_iter_mut() {
            column.set_padding((Self::GAP, 0)).set_cell_alignment(CellAlignment::Right);
        }
        Self { figures, margins: Vec::new() }
    }

    /// Adds the row of the function with this symbol.
    pub fn row(&mut self, symbol: &str, cells: impl IntoIterator<Item = Cell>, note: &str) {
        self.figures.add_row(cells.into_iter().collect::<Vec<_>>());
        let note = demangle_within(note).replace(char::is_control, " ");
        self.margins.push(Margins { name: demangle(symbol).into_owned(), note });
    }

    /// The lines of the table, for standard output.
    pub fn render(self) -> String {
        let columns = self.figures.width().map_or(usize::MAX, usize::from);
        self.render_within(columns, AutoStream::choice(&io::stdout()) != ColorChoice::Never)
    }

    fn render_within(mut self, columns: usize, is_styled: bool) -> String {
        let (bold, dim) = if is_styled {
            self.figures.enforce_styling();
            (Style::new().bold(), Style::new().dimmed())
        } else {
            self.figures.force_no_tty();
            (Style::new(), Style::new())
        };
        let gap = usize::from(Self::GAP);
        let figures: usize =
            self.figures.column_max_content_widths().iter().map(|&it| usize::from(it) + gap).sum();
        let room = columns.saturating_sub(figures);
        let notes = self.margins.iter().map(|row| gap + width(&row.note)).max().unwrap_or(0);
        let footnotes =
            if self.name_width(room) + notes > room { self.take_footnotes() } else { String::new() };

        let names = self.name_width(room);
        let heading = if names == 0 { "" } else { Self::HEADING };
        let mut lines = self.figures.lines();
        let mut text = format!("{bold}{heading:names$}{bold:#}{}\n", lines.next().unwrap_or_default());
        text += &format!("{}\n", "─".repeat((names + figures).min(columns)));
        for (Margins { name, note }, figures) in self.margins.iter().zip(lines) {
            let mut row = match width(name) <= names {
                true => format!("{name:names$}{figures}"),
                false => format!("{name}\n{:names$}{figures}", ""),
            };
            if !note.is_empty() {
                row += &format!("{:gap$}{dim}{note}{dim:#}", "");
            }
            text.extend([row.trim_end(), "\n"]);
        }
        text + &footnotes
    }

    /// The width of the longest name that fits in `room`, or 0 if not even their heading does.
    fn name_width(&self, room: usize) -> usize {
        if room < width(Self::HEADING) {
            return 0;
        }
        let widths = self.margins.iter().map(|row| width(&row.name));
        widths.filter(|&it| it <= room.min(Self::NAME_WIDTH)).fold(width(Self::HEADING), usize::max)
    }

    /// Replaces each note with a number after the name, and returns the notes under their numbers.
    fn take_footnotes(&mut self) -> String {
        let mut notes = IndexSet::new();
        for row in self.margins.iter_mut().filter(|row| !row.note.is_empty()) {
            let (index, _) = notes.insert_full(std::mem::take(&mut row.note));
            row.name += &format!(" [{}]", index + 1);
        }
        (1..).zip(notes).map(|(number, note)| format!("[{number}] {note}\n")).collect()
    }
}

fn width(text: &str) -> usize {
    text.chars().count()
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

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(columns: usize) -> Vec<String> {
        let mut table = Table::new(&["cycles"]);
        table.row("dot", [Cell::new("1.00")], "");
        table.row("a_rather_long_name", [Cell::new("2.00")], "");
        table.row("idle", [Cell::new("")], "no vector code");
        let text = table.render_within(columns, false);
        text.lines().filter(|line| !line.starts_with('─')).map(str::to_owned).collect()
    }

    #[test]
    fn with_room_each_function_has_one_line() {
        let expected = [
            "function            cycles",
            "dot                   1.00",
            "a_rather_long_name    2.00",
            "idle                        no vector code",
        ];
        assert_eq!(lines(42), expected);
    }

    #[test]
    fn without_room_names_and_notes_move_to_lines_of_their_own() {
        let (long, footnote) = ("a_rather_long_name", "[1] no vector code");
        assert_eq!(
            lines(20),
            ["function  cycles", "dot         1.00", long, "            2.00", "idle [1]", footnote]
        );
        assert_eq!(lines(10), ["  cycles", "dot", "    1.00", long, "    2.00", "idle [1]", footnote]);
    }
}
