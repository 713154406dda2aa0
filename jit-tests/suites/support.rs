//! Runs the binary and outside tools for the other suites.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

/// A command to run from the project's root.
pub struct Run {
    pub command: Command,
    input: Vec<u8>,
}

/// How a command ended.
#[derive(Debug)]
pub struct Ran {
    /// The exit status, or `None` after a signal.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// The binary under test, with these arguments.
pub fn lanefold(args: &[&str]) -> Run {
    tool(env!("CARGO_BIN_EXE_lanefold"), args)
}

/// Any program, with these arguments.
pub fn tool(program: impl AsRef<OsStr>, args: &[&str]) -> Run {
    let mut command = Command::new(program);
    command.args(args).current_dir(root()).env("NO_COLOR", "1");
    Run { command, input: Vec::new() }
}

/// The project's root.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

impl Run {
    /// Adds an argument, such as a path.
    pub fn arg(mut self, arg: impl AsRef<OsStr>) -> Self {
        self.command.arg(arg);
        self
    }

    /// Adds arguments.
    pub fn args(mut self, args: &[&str]) -> Self {
        self.command.args(args);
        self
    }

    /// Sets what the command reads on its standard input.
    pub fn stdin(self, input: impl Into<Vec<u8>>) -> Self {
        Self { input: input.into(), ..self }
    }

    /// Runs the command to its end, whatever that is.
    #[track_caller]
    pub fn run(mut self) -> Ran {
        let scratch = Scratch::new();
        let input = File::open(scratch.write("stdin", &self.input)).unwrap();
        let output = match self.command.stdin(Stdio::from(input)).output() {
            Ok(output) => output,
            Err(error) => panic!("cannot start {:?}: {error}", self.command),
        };
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Ran { status: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    /// Runs the command, which must end with `status`.
    #[track_caller]
    pub fn exits(self, status: i32) -> Ran {
        let command = format!("{:?}", self.command);
        let ran = self.run();
        assert_eq!(ran.status, Some(status), "{command}\n{}{}", ran.stdout, ran.stderr);
        ran
    }

    /// The standard output of the command, which must succeed.
    #[track_caller]
    pub fn stdout(self) -> String {
        self.exits(0).stdout
    }
}

impl Ran {
    /// The standard output, read as JSON Lines.
    pub fn json(&self) -> Vec<serde_json::Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).expect(line)).collect()
    }
}

/// A folder that goes when this is dropped.
pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// The path of `name` in the folder.
    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Writes a file, and returns its path.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::write(&path, contents).unwrap();
        path
    }
}
