//! LLVM text in and out, with source positions.
//!
//! The reader takes what LLVM 14 to 22 print. It makes a [`Function`] of each definition and keeps
//! the rest of the module as text, so that printing loses nothing: a function that was not edited
//! comes out byte for byte, and so does everything between the functions.

mod cursor;
mod definitions;
mod flags;
mod name;
mod outline;
mod print;
mod read;
mod token;

use std::sync::Arc;

use rustc_hash::FxHashSet;
use smol_str::SmolStr;

pub(crate) use definitions::redefined;
pub(crate) use print::Listing;
pub use print::{print_constant, print_functions, print_instruction};
pub use read::{parse, parse_constant, parse_typed_constant};

use crate::ir::{Function, Span};

/// A module that was read from text. Its `Display` is that text, with the present [`Self::functions`].
#[derive(Clone, Debug)]
pub struct Module {
    /// The definitions, in the order of the text. Each is printed in place of the definition of its
    /// name, or else at the end. Taking one out leaves its text as it was. One that is changed or
    /// added must pass [`crate::ir::verify`].
    pub functions: Vec<Function>,
    text: Arc<str>,
    triple: Option<SmolStr>,
    /// The name and the text of each definition.
    definitions: Vec<(SmolStr, Span)>,
    /// The intrinsics that the text declares.
    intrinsics: FxHashSet<SmolStr>,
}

impl Module {
    /// The module's `target triple`.
    pub fn triple(&self) -> Option<&str> {
        self.triple.as_deref()
    }

    /// The text that the module was read from, which every [`Span`] points into.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The function of this name.
    pub fn function(&self, name: &str) -> Option<&Function> {
        self.functions.iter().find(|function| function.name == name)
    }
}

/// Why a text is not valid IR.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{line}:{column}: {message}")]
pub struct Error {
    /// What is wrong.
    pub message: Box<str>,
    /// The text at fault.
    pub span: Span,
    /// The line on which that text starts, from 1.
    pub line: u32,
    /// The character of that line at which it starts, from 1.
    pub column: u32,
}

impl Error {
    #[cold]
    pub(crate) fn new(text: &str, span: Span, message: impl Into<Box<str>>) -> Self {
        let (line, column) = span.position(text);
        Self { message: message.into(), span, line, column }
    }
}

type Result<T> = std::result::Result<T, Error>;
