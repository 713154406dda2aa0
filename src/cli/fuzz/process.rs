//! Child processes that may crash or hang.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::fuzz::{Fault, Kind};

/// The cause of a crash that gives none.
const DEATH: &str = "the process dies";

/// What compilers and sanitizers write before the place where they met a fault of their own.
const PLACES: [&str; 3] = ["panicked at ", "UNREACHABLE executed at ", "SUMMARY: "];

/// How long an interrupt may go unnoticed.
const SLICE: Duration = Duration::from_millis(100);

static INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// Makes Ctrl-C, and the signal with which schedulers end a job, fail every wait for a child.
pub fn catch_interrupts() -> io::Result<()> {
    [SIGINT, SIGTERM]
        .into_iter()
        .try_for_each(|signal| signal_hook::flag::register(signal, INTERRUPTED.clone()).map(drop))
}

/// A running child. It has a process group of its own, so that Ctrl-C does not look like a crash
/// and so that whatever it starts ends with it.
pub struct Process {
    pub child: Child,
    messages: File,
}

impl Process {
    pub fn start(command: &mut Command) -> io::Result<Self> {
        let messages = tempfile::tempfile()?;
        // Backtraces are slow to make, and no finding shows them.
        command.env("LLVM_DISABLE_SYMBOLIZATION", "1").env("RUST_BACKTRACE", "0");
        Ok(Self { child: command.process_group(0).stderr(messages.try_clone()?).spawn()?, messages })
    }

    /// What the ended process wrote to its standard error.
    pub fn messages(&mut self) -> io::Result<String> {
        read_back(&mut self.messages)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Either fails only if nothing is left to end.
        let _ = killpg(Pid::from_raw(self.child.id() as i32), Signal::SIGKILL);
        let _ = self.child.wait();
    }
}

/// The text that a child wrote to `file`.
pub fn read_back(file: &mut File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// The first result of `wait`, which is called with short time limits, or `None` after `limit`.
pub fn patiently<T>(
    limit: Duration,
    mut wait: impl FnMut(Duration) -> io::Result<Option<T>>,
) -> io::Result<Option<T>> {
    let start = Instant::now();
    while start.elapsed() < limit {
        let result = wait(SLICE)?;
        if INTERRUPTED.load(Ordering::Relaxed) {
            return Err(io::ErrorKind::Interrupted.into());
        } else if result.is_some() {
            return Ok(result);
        }
    }
    Ok(None)
}

/// The signal that ended a process, or that ended the last command of a shell.
pub fn signal(status: ExitStatus) -> Option<Signal> {
    Signal::try_from(status.signal().or_else(|| Some(status.code()? - 128))?).ok()
}

/// Whether a process, or the shell that ran it, says that it has met a fault of its own.
pub fn tells_of_crash(messages: &str) -> bool {
    let signs = ["LLVM ERROR", "PLEASE submit", "Sanitizer", "Segmentation fault", "Aborted"];
    signs.iter().any(|sign| messages.contains(sign)) || messages.lines().any(|line| place(line).is_some())
}

/// Where a panic, a failed assertion or a sanitizer's report happened, if `line` says.
fn place(line: &str) -> Option<&str> {
    let named = PLACES.iter().find_map(|before| line.split_once(before)).map(|(_, place)| place);
    named.or_else(|| Some(line.split_once(": Assertion")?.0))
}

/// The fault of a process that ended with `status` after writing `messages`.
pub fn crash(status: ExitStatus, messages: &str) -> Fault {
    let ending = signal(status).map_or(status.to_string(), |signal| signal.to_string());
    let is_telling =
        |line: &&str| !line.is_empty() && !line.contains("warning:") && !line.starts_with("note: run with");
    let lines = messages.lines().take_while(|line| !line.starts_with("PLEASE submit")).filter(is_telling);
    // Where it happened tells a crash from others. Other messages go on to name values and types.
    let cause = match (lines.clone().find_map(place), lines.clone().next()) {
        (Some(place), _) => place,
        (_, Some(line)) if messages.contains("LLVM ERROR") => {
            line.split(|c: char| c.is_ascii_digit() || "%@<".contains(c)).next().unwrap_or(line)
        }
        // One stray write ends in many ways, so the signal and the allocator's message say nothing.
        _ => DEATH,
    };
    let detail: Vec<&str> = lines.take(8).chain([ending.as_str()]).collect();
    Fault::new(Kind::Crash, cause.trim_end_matches([':', ' ', '!']), detail.join("\n"))
}

/// Whether `fault` is a verifier's complaint, whose words depend on which instruction meets a bad value.
pub fn is_complaint(fault: &Fault) -> bool {
    fault.kind == Kind::Crash && !fault.is_located() && fault.cause != DEATH
}

/// The fault of a process that was stopped after `limit`.
pub fn hang(limit: Duration) -> Fault {
    Fault::new(Kind::Hang, "no answer", format_args!("stopped after {} seconds", limit.as_secs_f64()))
}
