//! Runs the commands of the manual, and the examples.
//!
//! In a `console` block, a line that starts with `$ ` is a command. Each line below it must be in
//! its output, in that order, but for `...` and for lines that hold a measurement.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use crate::support::{Run, Scratch, root, tool};

/// A shell command that finds the binary under test as `lanefold`.
fn shell(script: &str) -> Run {
    let mut path = OsString::from(Path::new(env!("CARGO_BIN_EXE_lanefold")).parent().unwrap());
    path.extend([":".into(), std::env::var_os("PATH").unwrap_or_default()]);
    let mut run = tool("bash", &["-o", "pipefail", "-c", &format!("exec 2>&1; {script}")]);
    run.command.env("PATH", path);
    run
}

/// The commands of a page, each with the lines that it prints.
fn commands(page: &str) -> Vec<(&str, Vec<&str>)> {
    let mut commands: Vec<(&str, Vec<&str>)> = Vec::new();
    for block in page.split("```console\n").skip(1) {
        for line in block.lines().take_while(|line| !line.starts_with("```")) {
            match line.strip_prefix("$ ") {
                Some(command) => commands.push((command, Vec::new())),
                None => commands.last_mut().expect("a block starts with a command").1.push(line),
            }
        }
    }
    commands
}

/// Whether the output of `command` holds measurements, which differ from run to run.
fn measures(command: &str) -> bool {
    let job = command.split_whitespace().skip_while(|&word| word != "lanefold").nth(1).unwrap_or_default();
    ["demo", "bench", "fuzz"].contains(&job) || job.ends_with(".ll")
}

#[test]
fn the_commands_of_the_manual_print_what_it_says() {
    let docs = fs::read_dir(root().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let mut count = 0;
    for page in
        docs.filter(|path| path.extension().is_some_and(|it| it == "md")).chain([root().join("README.md")])
    {
        let scratch = Scratch::new();
        tool("cp", &["-r", "examples"]).arg(scratch.path("examples")).exits(0);
        for (command, expected) in commands(&fs::read_to_string(&page).unwrap()) {
            let mut run = shell(command);
            run.command.current_dir(scratch.path(""));
            let ran = run.run();
            let context = format!("{}: $ {command}\n{}", page.display(), ran.stdout);
            let refutes = expected.iter().any(|line| line.contains("wrong"));
            let refuses = expected.iter().any(|line| line.starts_with("error"));
            assert_eq!(ran.status, Some(if refuses { 2 } else { refutes.into() }), "{context}");
            let mut rest = ran.stdout.as_str();
            for line in expected.into_iter().map(str::trim).filter(|&line| line != "...") {
                // The first word of a measured line is the name of its row.
                let stable =
                    if measures(command) { line.split([' ', '─']).next().unwrap_or(line) } else { line };
                rest = rest.split_once(stable).unwrap_or_else(|| panic!("no `{stable}` in {context}")).1;
            }
            count += 1;
        }
    }
    assert!(count > 10, "the manual has only {count} commands");
}

#[test]
#[ignore = "needs clang-22"]
#[cfg(target_arch = "x86_64")]
fn intrinsics_in_c_become_a_linked_program() {
    let output = shell("CLANG=clang-22 examples/pixels.sh").stdout();
    assert!(output.contains("proved"), "{output}");
    assert!(output.ends_with("16 32 64 255 116 132 164 255 255 255 255 255 17 34 67 4\n"), "{output}");
}
