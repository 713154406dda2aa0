//! Mends the two things that refer to a function's insides from afar: `blockaddress` names its blocks,
//! and `uselistorder` counts the uses of the constants and globals in it.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::listing::Listing;
use crate::ir::Span;
use crate::text::cursor::{Cursor, Kind};
use crate::text::name::{Name, global_name};
use crate::text::outline::skip_use_order;

/// The present [`Addresses`] of each edited function, by the name that it was read under.
pub type Renumbering<'a> = FxHashMap<Cow<'a, str>, Addresses>;

/// How a `blockaddress` must now spell a function, and each of its blocks that had a number.
pub struct Addresses {
    function: String,
    blocks: FxHashMap<u32, String>,
}

impl Listing<'_> {
    pub(super) fn addresses(&self) -> Addresses {
        let numbers = self.function.source.iter().flat_map(|source| &source.markup.block_numbers);
        let blocks = self.function.blocks.keys().zip(numbers);
        Addresses {
            function: Name::from(self.function.name.as_str()).to_string(),
            blocks: blocks.filter_map(|(block, &old)| Some((old?, self.label(block).to_string()))).collect(),
        }
    }
}

/// Whether [`repair`] may have work in `text`.
pub fn may_need_repair(text: &str) -> bool {
    let has = |keyword: &str| memchr::memmem::find(text.as_bytes(), keyword.as_bytes()).is_some();
    has("blockaddress") || has("uselistorder")
}

/// `text` with each `blockaddress` up to date, and with `uselistorder` only for local values.
pub fn repair(text: &str, renumbering: &Renumbering) -> String {
    let (mut cursor, mut out, mut copied) = (Cursor::new(text, 0), String::new(), 0);
    let mut replace = |span: Span, replacement: &str| {
        out.extend([&text[copied..span.start as usize], replacement]);
        copied = span.end as usize;
    };
    while cursor.kind != Kind::End {
        let (start, word) = (cursor.previous_end, cursor.take());
        if word == "blockaddress" && cursor.eat(Kind::OpenParen) && cursor.kind == Kind::Global {
            let (span, name) = (cursor.span(), global_name(cursor.take()));
            let Some(addresses) = renumbering.get(&name) else { continue };
            if Name::Text(name).to_string() != addresses.function {
                replace(span, &format!("@{}", addresses.function));
            }
            if cursor.eat(Kind::Comma)
                && cursor.kind == Kind::Local
                && let Name::Number(old) = Name::of(cursor.text())
                && let Some(label) = addresses.blocks.get(&old)
            {
                replace(cursor.span(), &format!("%{label}"));
            }
        } else if matches!(word, "uselistorder" | "uselistorder_bb")
            && skip_use_order(&mut cursor).is_ok_and(|is_local| !is_local || word == "uselistorder_bb")
        {
            replace(cursor.since(start), "");
        }
    }
    out + &text[copied..]
}
