//! The keywords of an instruction's flags.

use crate::ir::Flags;

/// In the order in which LLVM prints them.
const KEYWORDS: &[(&str, Flags)] = &[
    ("inbounds", Flags::INBOUNDS),
    ("nusw", Flags::NUSW),
    ("nuw", Flags::NUW),
    ("nsw", Flags::NSW),
    ("exact", Flags::EXACT),
    ("disjoint", Flags::DISJOINT),
    ("nneg", Flags::NNEG),
    ("samesign", Flags::SAMESIGN),
    ("fast", Flags::FAST),
    ("reassoc", Flags::REASSOC),
    ("nnan", Flags::NNAN),
    ("ninf", Flags::NINF),
    ("nsz", Flags::NSZ),
    ("arcp", Flags::ARCP),
    ("contract", Flags::CONTRACT),
    ("afn", Flags::AFN),
];

/// The flags that `word` stands for.
#[inline]
pub fn named(word: &str) -> Option<Flags> {
    KEYWORDS.iter().find(|(keyword, _)| *keyword == word).map(|&(_, flags)| flags)
}

/// The fewest keywords that stand for `flags`.
pub fn keywords(mut flags: Flags) -> impl Iterator<Item = &'static str> {
    KEYWORDS.iter().filter_map(move |&(keyword, meaning)| {
        let applies = flags.contains(meaning);
        flags.remove(if applies { meaning } else { Flags::empty() });
        applies.then_some(keyword)
    })
}
