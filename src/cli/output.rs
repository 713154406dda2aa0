//! Where results go, and how progress and names are shown.

use std::borrow::Cow;
use std::fmt::Display;
use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::{Failure, Outcome};

/// Writes `contents` to `path`, or to standard output without one or for `-`. A file is replaced
/// whole or not at all.
pub fn write(path: Option<&Path>, contents: impl AsRef<[u8]>) -> Result<(), Failure> {
    produce(path, |out| out.write_all(contents.as_ref()))
}

/// Like [`write`], for text that need not be in memory all at once.
pub fn print(path: Option<&Path>, text: impl Display) -> Result<(), Failure> {
    produce(path, |out| write!(out, "{text}"))
}

/// Like [`write`], for a command whose exit status is its answer even if nobody reads the rest.
pub fn conclude(path: Option<&Path>, text: String, outcome: Outcome) -> Result<Outcome, Failure> {
    match write(path, text) {
        Ok(()) | Err(Failure::ClosedPipe) => Ok(outcome),
        Err(failure) => Err(failure),
    }
}

/// The text that `--json` prints: one object a line.
pub fn json_lines(objects: impl IntoIterator<Item = serde_json::Value>) -> String {
    objects.into_iter().map(|object| format!("{object}\n")).collect()
}

fn produce(
    path: Option<&Path>,
    contents: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), Failure> {
    let fill = |out: &mut dyn Write| {
        let mut out = BufWriter::with_capacity(1 << 16, out);
        contents(&mut out).and_then(|()| out.flush())
    };
    let Some(path) = path.filter(|&path| path != Path::new("-")) else {
        return Ok(fill(&mut io::stdout().lock())?);
    };
    replace(path, fill).map_err(|error| match error.kind() {
        io::ErrorKind::BrokenPipe => Failure::ClosedPipe,
        io::ErrorKind::NotFound => Failure::new(format!("cannot write {}: no such folder", path.display())),
        kind => Failure::new(format!("cannot write {}: {kind}", path.display())),
    })
}

fn replace(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let old = fs::metadata(path).ok();
    // A device or a pipe cannot be replaced, and a link must go on pointing at the result.
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return fill(&mut fs::File::create(path)?);
    }
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let create = |path: &Path| fs::File::create_new(path);
    let mut file = tempfile::Builder::new().make_in(path.parent().unwrap_or(&path), create)?;
    fill(&mut file)?;
    if let Some(old) = old {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.persist(path).map(drop).map_err(|error| error.error)
}

/// A bar of `length` steps on standard error, if that is a terminal. It vanishes when it is dropped.
pub fn progress(length: usize, activity: &'static str) -> ProgressBar {
    let style = ProgressStyle::with_template("{prefix} {bar:30} {pos}/{len} {wide_msg}");
    ProgressBar::new(length as u64)
        .with_style(style.expect("the template is valid"))
        .with_prefix(activity)
        .with_finish(ProgressFinish::AndClear)
}

/// A symbol as its Rust or C++ source names it. Control characters are escaped.
pub fn demangle(symbol: &str) -> Cow<'_, str> {
    let rust = || rustc_demangle::try_demangle(symbol).ok().map(|name| format!("{name:#}"));
    let cpp = || cpp_demangle::Symbol::new(symbol).ok()?.demangle().ok();
    let is_mangled = symbol.starts_with("_Z") || symbol.starts_with("_R");
    let name = is_mangled.then(|| rust().or_else(cpp)).flatten().map_or(Cow::Borrowed(symbol), Cow::Owned);
    if name.contains(char::is_control) { name.escape_debug().to_string().into() } else { name }
}

/// A message, with the first `@symbol` in it demangled.
pub fn demangle_within(message: &str) -> String {
    let Some((before, after)) = message.split_once('@') else { return message.to_owned() };
    let (spelling, rest) = after.split_at(after.find(['`', ' ']).unwrap_or(after.len()));
    match demangle(spelling.trim_matches('"')) {
        Cow::Owned(name) => format!("{before}@{name}{rest}"),
        Cow::Borrowed(_) => message.to_owned(),
    }
}
