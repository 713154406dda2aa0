//! The optimiser that `--against` names.

use std::io::{self, Seek, Write};
use std::process::Command;
use std::time::Duration;

use wait_timeout::ChildExt;

use super::process::{self, Process};
use crate::fuzz::Fault;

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
    let messages = process.messages()?;
    Ok(if status.success() {
        Reply::Printed(process::read_back(&mut output)?)
    } else if process::gave_up(&messages) || process::signal(status).is_some() {
        Reply::Failed(process::crash(status, &messages))
    } else {
        Reply::Refused(format!("{messages}{status}"))
    })
}
