//! The tokens of LLVM text.

use logos::{Lexer, Logos};

/// The kind of a token.
#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\r\n\u{feff}]+")]
#[logos(skip(r";[^\r\n]*", allow_greedy = true))]
#[logos(skip(r"/\*", block_comment))]
pub enum Kind {
    /// A keyword.
    #[regex(r"[a-zA-Z_][a-zA-Z0-9_]*")]
    Word,
    #[regex(r"i[0-9]+", priority = 10)]
    IntType,
    #[regex(r#"%([-a-zA-Z$._0-9]+|"[^"]*")"#)]
    Local,
    #[regex(r#"@([-a-zA-Z$._0-9]+|"[^"]*")"#)]
    Global,
    /// A block's label, or a field's name in a metadata node.
    #[regex(r#"([-a-zA-Z$._0-9]+|"[^"]*"):"#)]
    Label,
    #[regex(r"-?[0-9]+|[us]0x[0-9a-fA-F]+", priority = 10)]
    Int,
    #[regex(r"[-+]?[0-9]+\.[0-9]*([eE][-+]?[0-9]+)?|0x[KLMHR]?[0-9a-fA-F]+")]
    Float,
    #[regex(r#"!?"[^"]*""#)]
    String,
    /// `c"..."`
    #[regex(r#"c"[^"]*""#)]
    Bytes,
    /// `!7`
    #[regex(r"![0-9]+")]
    Node,
    /// `!dbg`, or the `!` of `!{`.
    #[regex(r"!([-a-zA-Z$._\\][-a-zA-Z$._0-9\\]*)?")]
    Metadata,
    /// `#7`
    #[regex(r"#[0-9]+")]
    Group,
    /// `#dbg_value`
    #[regex(r"#dbg_[a-z_]+")]
    Record,
    /// The name of a comdat or of a summary entry.
    #[regex(r#"\$([-a-zA-Z$._0-9]+|"[^"]*")|\^[0-9]+"#)]
    OtherName,
    #[token("(")]
    OpenParen,
    #[token(")")]
    CloseParen,
    #[token("[")]
    OpenSquare,
    #[token("]")]
    CloseSquare,
    #[token("{")]
    OpenBrace,
    #[token("}")]
    CloseBrace,
    #[token("<")]
    OpenAngle,
    #[token(">")]
    CloseAngle,
    #[token(",")]
    Comma,
    #[token("=")]
    Equals,
    #[token("*")]
    Star,
    #[token("...")]
    Ellipsis,
    #[regex(r"[|:]")]
    OtherMark,
    /// Text that is no token.
    Invalid,
    End,
}

fn block_comment(lexer: &mut Lexer<Kind>) -> std::result::Result<(), ()> {
    lexer.remainder().find("*/").map(|length| lexer.bump(length + 2)).ok_or(())
}

impl Kind {
    /// The bracket that closes this one.
    pub fn closer(self) -> Option<Self> {
        match self {
            Self::OpenParen => Some(Self::CloseParen),
            Self::OpenSquare => Some(Self::CloseSquare),
            Self::OpenBrace => Some(Self::CloseBrace),
            Self::OpenAngle => Some(Self::CloseAngle),
            _ => None,
        }
    }

    pub fn is_closer(self) -> bool {
        matches!(self, Self::CloseParen | Self::CloseSquare | Self::CloseBrace | Self::CloseAngle)
    }

    /// What to call it in "expected ...".
    pub fn description(self) -> &'static str {
        match self {
            Self::Local => "a local name",
            Self::Global => "a global name",
            Self::Int => "an integer",
            Self::String => "a string",
            Self::Group => "an attribute group",
            Self::OpenParen => "`(`",
            Self::CloseParen => "`)`",
            Self::OpenSquare => "`[`",
            Self::CloseSquare => "`]`",
            Self::OpenBrace => "`{`",
            Self::CloseBrace => "`}`",
            Self::OpenAngle => "`<`",
            Self::CloseAngle => "`>`",
            Self::Comma => "`,`",
            Self::Equals => "`=`",
            Self::End => "nothing more",
            _ => "something else",
        }
    }
}
