//! The worker process, which examines functions so that its crash ends no campaign.
//!
//! A request is one line of JSON with a batch of functions, and its answer one line too.

use std::io::{self, BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::LazyLock;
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
        // Once the program is reinstalled, the system no longer knows its path.
        static PROGRAM: LazyLock<PathBuf> =
            LazyLock::new(|| std::env::current_exe().unwrap_or("lanefold".into()));
        let mut command = Command::new(&*PROGRAM);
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
    let functions = before.iter().flat_map(|module| &module.functions);
    let Some(after) = after else {
        let setting = Setting(request["setting"].as_u64().unwrap_or(0));
        return Ok(functions.map(|function| setting.judge(function).encode()).collect());
    };
    let pairs = functions.map(|function| Some((function, after.function(&function.name)?)));
    // One function may have cut the output short, so a gap fails the whole batch.
    let Some(pairs) = pairs.collect::<Option<Vec<_>>>() else {
        return Ok(Judgement::Refused("it printed no function of that name".into()).encode());
    };
    Ok(pairs.into_iter().map(|(function, result)| judge_rival(function, result).encode()).collect())
}

fn judge_rival(function: &Function, result: &Function) -> Judgement {
    let signature = |function: &Function| {
        function.params.iter().map(|&param| function[param].ty).chain([function.result]).collect::<Vec<_>>()
    };
    if signature(function) == signature(result) {
        fuzz::audit_rival(function, result).into()
    } else {
        Judgement::Refused("it changed the function's signature".into())
    }
}
