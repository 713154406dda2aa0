//! A cursor that steps over tokens.

use logos::{Lexer, Logos};

pub use super::token::Kind;
use super::{Error, Result};
use crate::ir::Span;

/// A position in a text, and the token that stands there.
#[derive(Clone)]
pub struct Cursor<'a> {
    lexer: Lexer<'a, Kind>,
    pub kind: Kind,
    /// Where the token before this one ends.
    pub previous_end: u32,
}

impl<'a> Cursor<'a> {
    /// A cursor at the first token from `offset` on.
    pub fn new(text: &'a str, offset: u32) -> Self {
        let mut cursor = Self { lexer: Kind::lexer(text), kind: Kind::End, previous_end: offset };
        cursor.lexer.bump(offset as usize);
        cursor.advance();
        cursor
    }

    /// A cursor that ends with `span`.
    pub fn within(text: &'a str, span: Span) -> Self {
        Self::new(&text[..span.end as usize], span.start)
    }

    #[inline]
    pub fn source(&self) -> &'a str {
        self.lexer.source()
    }

    #[inline]
    pub fn text(&self) -> &'a str {
        self.lexer.slice()
    }

    /// The token's text if it is a keyword, and else nothing.
    #[inline]
    pub fn word(&self) -> &'a str {
        if self.kind == Kind::Word { self.text() } else { "" }
    }

    #[inline]
    pub fn start(&self) -> u32 {
        self.lexer.span().start as u32
    }

    #[inline]
    pub fn span(&self) -> Span {
        Span { start: self.start(), end: self.lexer.span().end as u32 }
    }

    /// The text from `start` to the end of the last token that was passed.
    #[inline]
    pub fn since(&self, start: u32) -> Span {
        Span { start, end: self.previous_end.max(start) }
    }

    pub fn advance(&mut self) {
        self.previous_end = self.lexer.span().end as u32;
        // Most tokens follow one space, for which this saves the lexer a round.
        if self.source().as_bytes().get(self.previous_end as usize) == Some(&b' ') {
            self.lexer.bump(1);
        }
        self.kind = self.lexer.next().map_or(Kind::End, |kind| kind.unwrap_or(Kind::Invalid));
    }

    /// The text from this token on.
    #[inline]
    pub fn rest(&self) -> &'a str {
        &self.source()[self.start() as usize..]
    }

    /// The text from this token to the next `>`, if that is near. For a vector type or a mask it is
    /// the whole spelling.
    #[inline]
    pub fn angled(&self) -> Option<&'a str> {
        let rest = self.rest();
        memchr::memchr(b'>', &rest.as_bytes()[..rest.len().min(1024)]).map(|end| &rest[..=end])
    }

    /// Passes `text`, which starts with this token and ends with another.
    pub fn pass(&mut self, text: &str) {
        self.lexer.bump(text.len() - self.text().len());
        self.advance();
    }

    /// Passes the token and returns its text.
    #[inline]
    pub fn take(&mut self) -> &'a str {
        let text = self.text();
        self.advance();
        text
    }

    /// A cursor at the next token.
    pub fn peek(&self) -> Self {
        let mut next = self.clone();
        next.advance();
        next
    }

    /// A cursor at each token of `span`.
    pub fn each(text: &'a str, span: Span) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(Self::within(text, span)), |at| Some(at.peek()))
            .take_while(|at| at.kind != Kind::End)
    }

    /// Whether the token is the name in `name = ...`.
    pub fn at_assignment(&self) -> bool {
        self.peek().kind == Kind::Equals
    }

    #[inline]
    pub fn eat(&mut self, kind: Kind) -> bool {
        let found = self.kind == kind;
        if found {
            self.advance();
        }
        found
    }

    #[inline]
    pub fn eat_word(&mut self, word: &str) -> bool {
        self.word() == word && self.eat(Kind::Word)
    }

    #[inline]
    pub fn expect(&mut self, kind: Kind) -> Result<&'a str> {
        if self.kind == kind { Ok(self.take()) } else { Err(self.expected(kind.description())) }
    }

    pub fn expect_word(&mut self, word: &str) -> Result<()> {
        if self.eat_word(word) { Ok(()) } else { Err(self.expected(&format!("`{word}`"))) }
    }

    /// Passes a count, a size or an index.
    pub fn number<T: std::str::FromStr>(&mut self) -> Result<T> {
        let span = self.span();
        self.expect(Kind::Int)?.parse().map_err(|_| self.error(span, "this number is out of range"))
    }

    /// Passes a string and returns what is between its quotes.
    pub fn string(&mut self) -> Result<&'a str> {
        Ok(self.expect(Kind::String)?.trim_matches('"'))
    }

    /// Passes one token, or a pair of brackets with all that is between them.
    pub fn skip(&mut self) -> Result<()> {
        self.skip_and_visit(|_| Ok(()))
    }

    /// Like [`Self::skip`], and shows `visit` each token.
    pub fn skip_and_visit(&mut self, mut visit: impl FnMut(&Self) -> Result<()>) -> Result<()> {
        let mut brackets = Brackets::default();
        loop {
            visit(self)?;
            brackets.pass(self)?;
            if brackets.are_closed() {
                return Ok(());
            }
        }
    }

    #[cold]
    pub fn error(&self, span: Span, message: impl Into<Box<str>>) -> Error {
        Error::new(self.source(), span, message)
    }

    #[cold]
    pub fn expected(&self, what: &str) -> Error {
        let text = self.text();
        match self.kind {
            Kind::End => {
                let end = Span { start: self.previous_end, end: self.previous_end };
                self.error(end, format!("expected {what}, but the text ends here"))
            }
            Kind::Invalid if text.contains('"') => self.error(self.span(), "this string is never closed"),
            _ => {
                let shown: String = text.chars().take(40).flat_map(char::escape_debug).collect();
                self.error(self.span(), format!("expected {what}, found `{}`", shown.replace("\\\"", "\"")))
            }
        }
    }
}

/// The brackets that are open in text that is passed without a grammar.
#[derive(Default)]
pub struct Brackets(smallvec::SmallVec<[Kind; 16]>);

impl Brackets {
    /// Passes one token, unless it is invalid or closes the wrong bracket.
    pub fn pass(&mut self, cursor: &mut Cursor) -> Result<()> {
        if let Some(closer) = cursor.kind.closer() {
            self.0.push(closer);
        } else if self.0.last() == Some(&cursor.kind) {
            self.0.pop();
        } else if cursor.kind.is_closer() || matches!(cursor.kind, Kind::Invalid | Kind::End) {
            return Err(cursor.expected(self.0.last().map_or("more LLVM IR", |closer| closer.description())));
        }
        cursor.advance();
        Ok(())
    }

    pub fn are_closed(&self) -> bool {
        self.0.is_empty()
    }
}
