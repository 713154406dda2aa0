//! The keywords that start an instruction.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::types::is_type_word;
use crate::ir::{Effects, LaneOp, Syntax};
use crate::text::cursor::{Cursor, Kind};

/// How an instruction is read.
#[derive(Clone, Copy)]
pub enum Opcode {
    Lanewise(LaneOp),
    Bitcast,
    Shuffle,
    InsertElement,
    ExtractElement,
    InsertValue,
    ExtractValue,
    Load,
    Store,
    Alloca,
    Gep,
    Phi,
    Branch,
    Switch,
    Return,
    Unreachable,
    /// A call of any kind, with the effects that its keyword adds to those of the callee.
    Call(Effects),
    /// An instruction that has no grammar here, and a result.
    OtherValue(Effects),
    /// An instruction that has no grammar here, and no result.
    OtherAction(Effects),
}

/// What an instruction that may synchronise, trap or unwind is taken to do.
pub const ANYTHING: Effects = Effects::READS.union(Effects::WRITES).union(Effects::LEAVES);

static OPCODES: LazyLock<FxHashMap<&str, Opcode>> = LazyLock::new(|| {
    use Opcode::*;
    let (none, leads, ends) = (Effects::empty(), ANYTHING | Effects::LEADS, ANYTHING | Effects::TERMINATES);
    let lanewise = LaneOp::all().filter(|op| op.syntax() != Syntax::Intrinsic);
    let others = [
        ("bitcast", Bitcast),
        ("shufflevector", Shuffle),
        ("insertelement", InsertElement),
        ("extractelement", ExtractElement),
        ("insertvalue", InsertValue),
        ("extractvalue", ExtractValue),
        ("load", Load),
        ("store", Store),
        ("alloca", Alloca),
        ("getelementptr", Gep),
        ("phi", Phi),
        ("br", Branch),
        ("switch", Switch),
        ("ret", Return),
        ("unreachable", Unreachable),
        ("call", Call(none)),
        ("tail", Call(none)),
        ("notail", Call(none)),
        ("musttail", Call(Effects::TAIL)),
        ("invoke", Call(Effects::TERMINATES)),
        ("callbr", Call(Effects::TERMINATES)),
        ("addrspacecast", OtherValue(none)),
        ("ptrtoaddr", OtherValue(none)),
        ("atomicrmw", OtherValue(ANYTHING)),
        ("cmpxchg", OtherValue(ANYTHING)),
        ("va_arg", OtherValue(ANYTHING)),
        ("landingpad", OtherValue(leads)),
        ("catchpad", OtherValue(leads)),
        ("cleanuppad", OtherValue(leads)),
        ("catchswitch", OtherValue(leads | ends)),
        ("fence", OtherAction(ANYTHING)),
        ("indirectbr", OtherAction(Effects::TERMINATES)),
        ("resume", OtherAction(ends)),
        ("catchret", OtherAction(ends)),
        ("cleanupret", OtherAction(ends)),
    ];
    lanewise.map(|op| (op.name(), Lanewise(op))).chain(others).collect()
});

impl Opcode {
    pub fn named(word: &str) -> Option<Self> {
        OPCODES.get(word).copied()
    }
}

/// Whether a constant expression starts at the cursor: an opcode, its flags, and a parenthesis.
pub fn starts_expression(cursor: &Cursor) -> bool {
    if matches!(Opcode::named(cursor.word()), None | Some(Opcode::Call(_) | Opcode::OtherAction(_))) {
        return false;
    }
    let mut next = cursor.peek();
    // No expression has more than four flags.
    for _ in 0..4 {
        if next.kind == Kind::Word && !is_type_word(next.text()) {
            next.advance();
        }
    }
    next.kind == Kind::OpenParen
}

/// Whether something that stands on its own in a function's body starts at the cursor. This is where
/// an instruction without a grammar ends, since line breaks mean nothing to LLVM.
pub fn starts_statement(cursor: &Cursor) -> bool {
    match cursor.kind {
        Kind::Label | Kind::Record => true,
        Kind::Local => cursor.at_assignment(),
        Kind::Word if cursor.text() == "uselistorder" => true,
        Kind::Word => Opcode::named(cursor.text()).is_some() && !starts_expression(cursor),
        _ => false,
    }
}
