//! Disassembles a function's machine code, and tells its instructions from the data between them.

use std::collections::BTreeSet;

use capstone::arch::{BuildsCapstone, BuildsCapstoneSyntax, arm64, x86};
use capstone::{Capstone, Insn};

use crate::codegen::Code;

/// The most bytes on a line of data: one vector constant.
const ROW: usize = 16;

/// An instruction, or a row of constant bytes.
pub struct Line {
    pub offset: usize,
    pub text: String,
    pub is_instruction: bool,
}

/// The lines of `code`. Whatever neither a block nor a branch leads to is data.
pub fn listing(code: &Code) -> Vec<Line> {
    let decoder = match code.target().is_x86() {
        true => Capstone::new().x86().mode(x86::ArchMode::Mode64).syntax(x86::ArchSyntax::Att).build(),
        false => Capstone::new().arm64().mode(arm64::ArchMode::Arm).build(),
    };
    let decoder = decoder.expect("Capstone is built with both architectures");
    let bytes = code.bytes();
    let mut entries: BTreeSet<usize> = code.block_starts().iter().map(|&start| start as usize).collect();
    let mut references = code.references().peekable();
    let (mut lines, mut offset, mut falls_through) = (Vec::new(), 0, true);
    while offset < bytes.len() {
        let decoded = (falls_through || entries.contains(&offset))
            .then(|| decoder.disasm_count(&bytes[offset..], offset as u64, 1));
        let decoded = decoded.and_then(Result::ok);
        let Some(instruction) = decoded.as_ref().and_then(|decoded| decoded.first()) else {
            let entry = entries.range(offset + 1..).next().copied().unwrap_or(bytes.len());
            let end = (offset + 1).next_multiple_of(ROW).min(entry);
            lines.extend(data(offset, &bytes[offset..end]));
            (offset, falls_through) = (end, false);
            continue;
        };
        let end = offset + instruction.len();
        let mut text = spelling(instruction);
        while let Some((_, name)) = references.next_if(|&(at, _)| (at as usize) < end) {
            text = format!("{text}  # {}", name.escape_debug());
        }
        entries.extend(branch_target(instruction));
        lines.push(Line { offset, text, is_instruction: true });
        falls_through = !matches!(
            instruction.mnemonic(),
            Some("ret" | "retq" | "jmp" | "jmpq" | "ud2" | "b" | "br" | "udf")
        );
        offset = end;
    }
    lines
}

/// The instruction, with the offset of a constant in place of its distance.
fn spelling(instruction: &Insn) -> String {
    let (mnemonic, operands) =
        (instruction.mnemonic().unwrap_or_default(), instruction.op_str().unwrap_or_default());
    let text = format!("{mnemonic:9} {operands}").trim_end().to_owned();
    let distance = operands.split_once("(%rip)").and_then(|(before, _)| number(before.rsplit(' ').next()?));
    match distance.filter(|&distance| distance > 0) {
        Some(distance) => {
            format!("{text}  # {:x}", instruction.address() as usize + instruction.len() + distance)
        }
        None => text,
    }
}

fn branch_target(instruction: &Insn) -> Option<usize> {
    let mnemonic = instruction.mnemonic()?;
    let is_branch = mnemonic == "b"
        || ["j", "b.", "cbz", "cbnz", "tbz", "tbnz"].iter().any(|start| mnemonic.starts_with(start));
    number(instruction.op_str().filter(|_| is_branch)?.rsplit([' ', '#']).next()?)
}

fn number(text: &str) -> Option<usize> {
    usize::from_str_radix(text.trim_start_matches("0x"), 16).ok()
}

/// A row of data, unless it is only the padding before one.
fn data(offset: usize, bytes: &[u8]) -> Option<Line> {
    let is_padding = !offset.is_multiple_of(ROW) && bytes.iter().all(|&byte| byte == 0);
    let digits: Vec<String> = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
    (!is_padding).then(|| Line {
        offset,
        text: format!("{:9} {}", ".bytes", digits.join(" ")),
        is_instruction: false,
    })
}
