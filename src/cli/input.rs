//! Reads the module that a command works on, and shows where it is at fault.

use std::io::{self, IsTerminal, Read};
use std::path::Path;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

use super::Failure;
use super::output::demangle;
use crate::ir::{Function, Span};
use crate::text::{self, Module};

/// A module, and what to call its file in messages.
pub struct Input {
    pub name: String,
    pub module: Module,
}

impl Input {
    /// Reads and verifies the file at `path`, or standard input for `-`.
    pub fn read(path: &Path) -> Result<Self, Failure> {
        let is_stdin = path == Path::new("-");
        let name = if is_stdin { "<stdin>".to_owned() } else { path.display().to_string() };
        let bytes = if is_stdin { read_stdin() } else { std::fs::read(path) };
        let bytes = bytes.map_err(|error| Failure::new(format!("cannot read {name}: {error}")))?;
        // The second is the wrapper that Apple's tools put around bitcode.
        if bytes.starts_with(b"BC\xC0\xDE") || bytes.starts_with(b"\xDE\xC0\x17\x0B") {
            let advice = "turn it into text with `llvm-dis`, or compile with `-S -emit-llvm`";
            return Err(Failure::new(format!("{name} is LLVM bitcode; {advice}")));
        }
        let text = String::from_utf8(bytes).map_err(|error| {
            let start = error.utf8_error().valid_up_to() as u32;
            let text = String::from_utf8_lossy(error.as_bytes());
            let message = "this is not UTF-8 text; lanefold reads LLVM IR as `clang -S -emit-llvm` prints it";
            diagnostic(&name, &text, Span { start, end: start }, message)
        })?;
        Self::parse(name, text)
    }

    /// Reads and verifies `text`, which messages call `name`.
    pub fn parse(name: String, text: impl Into<std::sync::Arc<str>>) -> Result<Self, Failure> {
        let text = text.into();
        match text::parse(text.clone()) {
            Ok(module) => Ok(Self { name, module }),
            Err(error) => Err(diagnostic(&name, &text, error.span, &error.message)),
        }
    }
}

fn read_stdin() -> io::Result<Vec<u8>> {
    if io::stdin().is_terminal() {
        anstream::eprintln!("reading LLVM IR from the terminal; end it with Ctrl-D");
    }
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes).map(|_| bytes)
}

/// An error that shows the line of `text` on which `span` starts, and marks the place.
pub fn diagnostic(name: &str, text: &str, span: Span, message: &str) -> Failure {
    let start = span.start as usize;
    let line_start = text[..start].rfind('\n').map_or(0, |at| at + 1);
    let line = text[line_start..].lines().next().unwrap_or_default();
    let within = |offset: u32| (offset as usize - line_start).min(line.len());
    let snippet = Snippet::source(line)
        .path(name)
        .line_start(span.position(text).0 as usize)
        .annotation(AnnotationKind::Primary.span(within(span.start)..within(span.end)));
    Failure::Rendered(Renderer::styled().render(&[Level::ERROR.primary_title(message).element(snippet)]))
}

/// The functions that a command works on.
#[derive(clap::Args, Clone, Default)]
#[group(skip)]
pub struct Selection {
    /// Only this function, by its symbol or its demangled name; may be repeated
    #[arg(long = "function", value_name = "NAME")]
    pub names: Vec<String>,
}

impl Selection {
    /// Whether `function` is selected. Without `--function`, all are.
    pub fn includes(&self, function: &Function) -> bool {
        self.names.is_empty() || self.names.iter().any(|name| answers_to(function, name))
    }

    /// The selected functions of `input`, in its order. A name that none has is an error.
    pub fn functions<'i>(&self, input: &'i Input) -> Result<Vec<&'i Function>, Failure> {
        let functions = &input.module.functions;
        let Some(name) = self.names.iter().find(|name| !functions.iter().any(|it| answers_to(it, name)))
        else {
            return Ok(functions.iter().filter(|function| self.includes(function)).collect());
        };
        let known = functions.iter().map(|function| demangle(&function.name));
        let scored =
            known.map(|known| (strsim::jaro_winkler(name, &known) + f64::from(known.contains(name)), known));
        let nearest = scored.filter(|(score, _)| *score > 0.8).max_by(|a, b| a.0.total_cmp(&b.0));
        let advice = nearest.map_or_else(String::new, |(_, nearest)| format!("; did you mean `{nearest}`?"));
        Err(Failure::new(format!("{} defines no function `{name}`{advice}", input.name)))
    }
}

fn answers_to(function: &Function, name: &str) -> bool {
    let demangled = demangle(&function.name);
    let without_parameters = demangled.split_once('(').map(|(path, _)| path);
    function.name == name.trim_start_matches('@') || demangled == name || without_parameters == Some(name)
}
