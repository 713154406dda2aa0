//! Names and strings, with LLVM's quotes and escapes.

use std::borrow::Cow;
use std::fmt::{self, Write};
use std::hash::{Hash, Hasher};

/// The name of a value, a block, a type or a global. It is displayed without its sigil.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Name<'a> {
    Number(u32),
    Text(Cow<'a, str>),
}

impl<'a> Name<'a> {
    /// The name in a token that starts with a sigil.
    #[inline]
    pub fn of(token: &'a str) -> Self {
        Self::read(&token[1..])
    }

    /// The name that is spelled so. One that is not UTF-8 keeps its escapes.
    #[inline]
    pub fn read(spelling: &'a str) -> Self {
        match spelling.as_bytes().first() {
            Some(b'0'..=b'9') => spelling.parse().map_or(Self::Text(spelling.into()), Self::Number),
            Some(b'"') => {
                let quoted = spelling.trim_matches('"');
                let decoded = quoted.contains('\\').then(|| String::from_utf8(unescape(quoted)).ok());
                Self::Text(decoded.flatten().map_or(quoted.into(), Cow::Owned))
            }
            _ => Self::Text(spelling.into()),
        }
    }

    /// Writes the name without its sigil.
    pub fn write(&self, f: &mut impl Write) -> fmt::Result {
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'.' | b'_');
        match self {
            Self::Number(number) => write!(f, "{number}"),
            Self::Text(text) if text.bytes().all(is_plain) && text.starts_with(|c: char| !c.is_numeric()) => {
                f.write_str(text)
            }
            Self::Text(text) => write!(f, "{}", Quoted(text.as_bytes())),
        }
    }

    /// The name, unless it is a number.
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Number(_) => None,
            Self::Text(text) => Some(text),
        }
    }
}

/// The name in a global's token, with a number as its digits.
pub fn global_name(token: &str) -> Cow<'_, str> {
    match Name::of(token) {
        Name::Number(_) => token[1..].into(),
        Name::Text(text) => text,
    }
}

/// Names are looked up for every operand, so this hashes no more than it must.
impl Hash for Name<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Number(number) => state.write_u32(*number),
            Self::Text(text) => state.write(text.as_bytes()),
        }
    }
}

impl<'a> From<&'a str> for Name<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text.into())
    }
}

impl fmt::Display for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.write(f)
    }
}

/// Bytes that are displayed as a string.
pub struct Quoted<'a>(pub &'a [u8]);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_char('"')?;
        for &byte in self.0 {
            match byte {
                b' '..=b'~' if byte != b'"' && byte != b'\\' => f.write_char(byte.into())?,
                _ => write!(f, "\\{byte:02X}")?,
            }
        }
        f.write_char('"')
    }
}

/// The bytes that the inside of a string stands for.
pub fn unescape(quoted: &str) -> Vec<u8> {
    let digit = |byte: &u8| char::from(*byte).to_digit(16);
    let (mut rest, mut bytes) = (quoted.as_bytes(), Vec::with_capacity(quoted.len()));
    loop {
        let (byte, length) = match rest {
            [] => return bytes,
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', high, low, ..] if let (Some(high), Some(low)) = (digit(high), digit(low)) => {
                ((high * 16 + low) as u8, 3)
            }
            [byte, ..] => (*byte, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}
