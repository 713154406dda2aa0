//! Reads the module that a command works on, and shows where it is at fault.

use std::ffi::OsStr;
use std::io::{self, IsTerminal, Read};
use std::path::Path;
use std::sync::Arc;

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
        let bytes = bytes.map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => Failure::new(format!("cannot read {name}: no such file")),
            io::ErrorKind::IsADirectory => Failure::new(format!("cannot read {name}: it is a folder")),
            _ => Failure::new(format!("cannot read {name}: {error}")),
        })?;
        // The second is the wrapper that Apple's tools put around bitcode.
        if bytes.starts_with(b"BC\xC0\xDE") || bytes.starts_with(b"\xDE\xC0\x17\x0B") {
            let advice = "turn it into text with `llvm-dis`, or compile with `-S -emit-llvm`";
            return Err(Failure::new(format!("{name} is LLVM bitcode; {advice}")));
        }
        match String::from_utf8(bytes) {
            Ok(text) => Self::parse(name, text),
            Err(error) if error.as_bytes().contains(&0) => {
                Err(Failure::new(format!("{name} is not UTF-8 text\nhelp: {}", how_to_get_ir(&name))))
            }
            Err(error) => {
                let start = error.utf8_error().valid_up_to() as u32;
                let text = String::from_utf8_lossy(error.as_bytes());
                Err(diagnostic(&name, &text, Span { start, end: start }, "this is not UTF-8 text"))
            }
        }
    }

    /// Reads the one or two files of a command that compares them.
    pub fn read_both(before: &Path, after: Option<&Path>) -> Result<(Self, Option<Self>), Failure> {
        if before == Path::new("-") && after == Some(before) {
            return Err(Failure::new("only one of the two files can be standard input"));
        }
        Ok((Self::read(before)?, after.map(Self::read).transpose()?))
    }

    /// Reads and verifies `text`, which messages call `name`.
    pub fn parse(name: String, text: impl Into<Arc<str>>) -> Result<Self, Failure> {
        let text = text.into();
        match text::parse(text.clone()) {
            Ok(module) => Ok(Self { name, module }),
            Err(error) => Err(diagnostic(&name, &text, error.span, &error.message)),
        }
    }

    /// Sets up the thread pool for work that grows with the text, as folding and compiling do. Each new
    /// thread warms a heap and a table of shuffles, so this one takes part, and does a small module alone.
    pub fn start_threads(&self) {
        /// The bytes of text that take some tens of milliseconds.
        const SMALL: usize = 1 << 20;
        let pool = rayon::ThreadPoolBuilder::new().use_current_thread();
        let pool = if self.module.text().len() < SMALL { pool.num_threads(1) } else { pool };
        // A pool that is running already will do.
        _ = pool.build_global();
    }

    /// Says how to compile the source again, if the way that it was compiled leaves nothing to fold.
    pub fn warn_if_unoptimised(&self, selection: &Selection) {
        let functions = &self.module.functions;
        let hint = if functions.is_empty() {
            NO_FUNCTIONS_HINT
        } else if functions.iter().any(|function| function.optnone && selection.includes(function)) {
            OPTNONE_HINT
        } else if functions.iter().any(|function| function.name.contains("4core9core_arch")) {
            // Both of Rust's manglings spell the home of the intrinsics so.
            NOT_INLINED_HINT
        } else {
            return;
        };
        anstream::eprintln!("hint: {hint}");
    }
}

const NO_FUNCTIONS_HINT: &str = "\
compilers leave out what only its callers need. In C, drop `static` and `inline`;
    in Rust, mark a function `pub` and `#[inline(never)]`";

const OPTNONE_HINT: &str = "\
functions marked `optnone`, as at -O0, are left alone. Compile with
    clang -O2 -S -emit-llvm kernel.c";

const NOT_INLINED_HINT: &str = "\
the shuffles are hidden in calls to `std::arch`, which rustc inlines only with -O and their CPU features:
    rustc -O -C target-cpu=native --crate-type=lib --emit=llvm-ir kernel.rs";

/// Advice for a file that holds no IR, by what its name says that it holds.
fn how_to_get_ir(name: &str) -> String {
    let command = match Path::new(name).extension().and_then(OsStr::to_str) {
        Some("c" | "cc" | "cpp" | "cxx") => "clang -O2 -S -emit-llvm",
        Some("rs") => "rustc -O --crate-type=lib --emit=llvm-ir",
        Some("mlir") => "mlir-translate --mlir-to-llvmir",
        _ => return "lanefold reads LLVM IR, as `clang -S -emit-llvm` prints it".to_owned(),
    };
    format!(
        "lanefold reads LLVM IR; make that with `{command} {}`",
        shlex::try_quote(name).unwrap_or_default()
    )
}

fn read_stdin() -> io::Result<Vec<u8>> {
    if io::stdin().is_terminal() {
        anstream::eprintln!("reading LLVM IR from the terminal; end it with Ctrl-D");
    }
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes).map(|_| bytes)
}

/// An error that shows the line of `text` on which `span` starts, and marks the place.
fn diagnostic(name: &str, text: &str, span: Span, message: &str) -> Failure {
    let start = span.start as usize;
    let line_start = text[..start].rfind('\n').map_or(0, |at| at + 1);
    let line = text[line_start..].lines().next().unwrap_or_default();
    let within = |offset: u32| (offset as usize - line_start).min(line.len());
    let snippet = Snippet::source(line)
        .path(name)
        .line_start(span.position(text).0 as usize)
        .annotation(AnnotationKind::Primary.span(within(span.start)..within(span.end)));
    let is_ir = text.lines().any(|line| line.trim_start().starts_with("define"));
    let help = (!is_ir).then(|| Level::HELP.message(how_to_get_ir(name)));
    let report = Level::ERROR.primary_title(message).element(snippet).elements(help);
    Failure::Rendered(Renderer::styled().render(&[report]))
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
        let is_unknown = |name: &&String| !functions.iter().any(|function| answers_to(function, name));
        let Some(name) = self.names.iter().find(is_unknown) else {
            return Ok(functions.iter().filter(|function| self.includes(function)).collect());
        };
        let known: Vec<_> = functions.iter().map(|function| demangle(&function.name)).collect();
        let advice = nearest(name, known.iter().map(|known| without_parameters(known)))
            .map_or_else(String::new, |nearest| format!("; did you mean `{nearest}`?"));
        Err(Failure::new(format!("{} defines no function `{name}`{advice}", input.name)))
    }
}

fn answers_to(function: &Function, name: &str) -> bool {
    let demangled = demangle(&function.name);
    function.name == name.trim_start_matches('@')
        || demangled == name
        || without_parameters(&demangled) == name
}

/// A demangled C++ name up to its parameters, which is easier to type and covers all overloads.
fn without_parameters(name: &str) -> &str {
    // A parenthesis at the start of a path's segment opens `(anonymous namespace)`.
    let opens_parameters = |&at: &usize| at > 0 && !name[..at].ends_with([':', ' ', '<']);
    name.match_indices('(').map(|(at, _)| at).find(opens_parameters).map_or(name, |at| &name[..at])
}

/// The `known` word that `typed` was most likely meant to be, if any is close to it or contains it.
pub fn nearest<'k>(typed: &str, known: impl Iterator<Item = &'k str>) -> Option<&'k str> {
    /// The similarity, from 0 to 1, of a short word with one slip in it.
    const CLOSE: f64 = 0.8;
    let score = |word: &str| strsim::jaro_winkler(typed, word) + f64::from(word.contains(typed));
    let close = known.map(|word| (score(word), word)).filter(|&(score, _)| score > CLOSE);
    close.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, word)| word)
}
