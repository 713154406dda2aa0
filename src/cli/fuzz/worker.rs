//! The worker process, which examines functions so that its crash ends no campaign.
//!
//! A request is one line of JSON with a batch of functions, and its answer one line too.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use serde_json::{Value as Json, json};

use super::judgement::{Judgement, Setting};
use super::process::{self, Process};
use crate::fuzz::{self, Fault};
use crate::ir::Function;

/// Types are interned for the life of a process, so a new worker now and then keeps memory flat.
const REQUESTS_PER_WORKER: u32 = 1000;

/// A judgement of each function in a batch, or one of the batch as a whole.
pub type Answer = Result<Vec<Judgement>, Judgement>;

/// The campaign's end of a worker.
pub struct Worker {
    process: Process,
    answers: Receiver<io::Result<String>>,
    requests: u32,
}

impl Worker {
    pub fn start() -> io::Result<Self> {
        let mut command = Command::new(std::env::current_exe()?);
        let mut process =
            Process::start(command.args(["fuzz", "--worker"]).stdin(Stdio::piped()).stdout(Stdio::piped()))?;
        let lines = BufReader::new(process.child.stdout.take().expect("it is piped")).lines();
        let (sender, answers) = mpsc::channel();
        std::thread::spawn(move || lines.map(|line| sender.send(line)).all(|sent| sent.is_ok()));
        Ok(Self { process, answers, requests: 0 })
    }

    /// Judges what lanefold makes of the module `before`, or else what another optimiser made of it.
    pub fn judge(
        &mut self,
        before: &str,
        after: Option<&str>,
        setting: Setting,
        limit: Duration,
    ) -> io::Result<Answer> {
        self.requests += 1;
        if self.requests > REQUESTS_PER_WORKER {
            *self = Self::start()?;
        }
        let request = json!({ "before": before, "after": after, "setting": setting.0 });
        // A write fails only if the worker has died, which the wait for its answer shows too.
        let _ = self
            .process
            .child
            .stdin
            .as_mut()
            .expect("it is piped")
            .write_all(format!("{request}\n").as_bytes());
        let answer = process::patiently(limit, |slice| {
            Ok(Some(self.answers.recv_timeout(slice))
                .filter(|got| !matches!(got, Err(RecvTimeoutError::Timeout))))
        })?;
        let fault = match answer {
            Some(Ok(line)) => {
                return Ok(match serde_json::from_str(&line?)? {
                    Json::Array(judgements) => Ok(judgements.iter().map(Judgement::decode).collect()),
                    whole => Err(Judgement::decode(&whole)),
                });
            }
            Some(Err(_)) => process::crash(self.process.child.wait()?, &self.process.messages()?),
            None => process::hang(limit),
        };
        *self = Self::start()?;
        let cause =
            if after.is_some() { format!("lanefold's checker: {}", fault.cause) } else { fault.cause };
        Ok(Err(Judgement::Faulty(Fault { cause, ..fault })))
    }
}

/// Answers requests until there are no more.
pub fn serve() -> io::Result<()> {
    for line in io::stdin().lines() {
        let request: Json = serde_json::from_str(&line?)?;
        let answer = answer(&request).unwrap_or_else(|fault| Judgement::Faulty(fault).encode());
        io::stdout().write_all(format!("{answer}\n").as_bytes())?;
    }
    Ok(())
}

fn answer(request: &Json) -> Result<Json, Fault> {
    let read = |key: &str| request[key].as_str().map(fuzz::read).transpose();
    let (before, after) = (read("before")?, read("after")?);
    let judge = |function: &Function| match after.as_ref().map(|after| after.function(&function.name)) {
        None => Setting(request["setting"].as_u64().unwrap_or(0)).judge(function),
        Some(None) => Judgement::Refused("it printed no function of that name".into()),
        Some(Some(result)) => fuzz::audit_rival(function, result).into(),
    };
    Ok(before.iter().flat_map(|module| &module.functions).map(judge).map(Judgement::encode).collect())
}
