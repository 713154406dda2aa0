//! The optimiser that `--against` names.

use std::io::{self, Seek, Write};
use std::process::Command;
use std::time::Duration;

use wait_timeout::ChildExt;

use super::process::{self, Process};
use crate::fuzz::Fault;

/// The statuses that the shell gives for a command that it cannot start.
const CANNOT_RUN: i32 = 126;
const NOT_FOUND: i32 = 127;

/// What the other optimiser did with a module.
pub enum Reply {
    Printed(String),
    /// It ended with an ordinary error, and this message.
    Refused(String),
    Failed(Fault),
}

/// Runs the shell command `command` with `module` as its standard input.
pub fn optimise(command: &str, module: &str, limit: Duration) -> io::Result<Reply> {
    // With files rather than pipes, no order of reading and writing can block.
    let (mut input, mut output) = (tempfile::tempfile()?, tempfile::tempfile()?);
    input.write_all(module.as_bytes())?;
    input.rewind()?;
    let mut process =
        Process::start(Command::new("sh").args(["-c", command]).stdin(input).stdout(output.try_clone()?))?;
    let Some(status) = process::patiently(limit, |slice| process.child.wait_timeout(slice))? else {
        return Ok(Reply::Failed(process::hang(limit)));
    };
    let (messages, printed) = (process.messages()?, process::read_back(&mut output)?);
    // A pipeline has the status of its last command, so there only the messages show a crash.
    let may_have_crashed = !status.success() || printed.trim().is_empty();
    Ok(if process::signal(status).is_some() || may_have_crashed && process::tells_of_crash(&messages) {
        Reply::Failed(process::crash(status, &messages))
    } else if status.success() {
        Reply::Printed(printed)
    } else if matches!(status.code(), Some(CANNOT_RUN | NOT_FOUND)) {
        return Err(io::Error::other(format!("cannot run `{command}`:\n{}", messages.trim_end())));
    } else {
        Reply::Refused(format!("{messages}{status}"))
    })
}
