//! Reads constants: as lanes where they are plain numbers, and else as a stretch of text.

use super::Reader;
use super::opcode::starts_expression;
use crate::ir::{Aggregate, Constant, Lane, Mask, Scalar, Span, Type};
use crate::text::cursor::{Cursor, Kind};
use crate::text::name::unescape;
use crate::text::outline::Outline;
use crate::text::{Error, Result};

/// Reads a constant of type `ty` as a person writes it: the types may be left out, and a float may be
/// any decimal number, `inf` or `nan`. So `<4 x i8> <i8 1, i8 2, i8 3, i8 4>` may be `<1, 2, 3, 4>`.
pub fn parse_constant(text: &str, ty: Type) -> Result<Constant> {
    read_informally(text, |reader| reader.element_type(ty).map(|()| ty)).map(|(_, constant)| constant)
}

/// Like [`parse_constant`], for a constant that starts with its type, such as `[2 x i8] [1, 2]`.
pub fn parse_typed_constant(text: &str) -> Result<(Type, Constant)> {
    read_informally(text, |reader| reader.value_type())
}

fn read_informally(text: &str, ty: impl FnOnce(&mut Reader) -> Result<Type>) -> Result<(Type, Constant)> {
    let outline = Outline::default();
    let mut reader = Reader { informal: true, ..Reader::new(text, &outline) };
    let (ty, mut lanes) = (ty(&mut reader)?, Vec::new());
    let start = reader.cursor.start();
    if ty.lane_count().is_none_or(|count| count > MAX_CONSTANT_LANES) || !reader.lanes(ty, &mut lanes)? {
        let limit = format!("expected at most {MAX_CONSTANT_LANES} integers or floats");
        return Err(reader.cursor.error(reader.cursor.since(start), limit));
    }
    reader.cursor.expect(Kind::End)?;
    Ok((ty, lanes.into_iter().collect()))
}

/// The most lanes that are read of a constant in memory.
pub const MAX_CONSTANT_LANES: u64 = 1 << 20;

/// Whether a constant starts at the cursor.
pub fn starts_constant(cursor: &Cursor) -> bool {
    match cursor.kind {
        Kind::Global | Kind::Int | Kind::Float | Kind::Bytes => true,
        Kind::OpenAngle | Kind::OpenSquare | Kind::OpenBrace => true,
        Kind::Word => match cursor.text() {
            "true" | "false" | "null" | "none" | "undef" | "poison" | "zeroinitializer" | "splat" => true,
            "asm" | "blockaddress" | "dso_local_equivalent" | "no_cfi" | "ptrauth" => true,
            _ => starts_expression(cursor),
        },
        _ => false,
    }
}

impl Reader<'_> {
    /// Passes a constant of any type.
    pub(super) fn skip_constant(&mut self) -> Result<()> {
        if !starts_constant(&self.cursor) {
            return Err(self.cursor.expected("a value"));
        }
        match self.cursor.word() {
            "" | "true" | "false" | "null" | "none" | "undef" | "poison" | "zeroinitializer" => self.skip(),
            first => {
                while self.cursor.eat(Kind::Word) {}
                if first == "asm" {
                    self.cursor.string()?;
                    self.cursor.expect(Kind::Comma)?;
                } else if first == "getelementptr" && self.cursor.peek().kind == Kind::Int {
                    // The bounds of `inrange`.
                    self.skip()?;
                }
                self.skip()
            }
        }
    }

    /// Reads a constant whose type has no opaque part, and appends its lanes. Returns whether they are
    /// all known, which addresses and expressions are not.
    pub(super) fn lanes(&mut self, ty: Type, lanes: &mut Vec<Lane>) -> Result<bool> {
        let mut fill = |lane| lanes.extend(std::iter::repeat_n(lane, ty.lane_count().unwrap_or(0) as usize));
        match (self.cursor.kind, self.cursor.text(), ty) {
            (Kind::Int, _, Type::Scalar(lane @ Scalar::Int(_))) => {
                lanes.push(Lane::Bits(self.integer(lane)?))
            }
            (Kind::OpenAngle | Kind::OpenSquare | Kind::OpenBrace, ..) => return self.elements(ty, lanes),
            (Kind::Word, "poison", _) => fill(Lane::Poison),
            (Kind::Word, "undef", _) => fill(Lane::Undef),
            (Kind::Word, "zeroinitializer", _) | (Kind::Word, "null", Type::Scalar(Scalar::Pointer(_))) => {
                fill(Lane::Bits(0))
            }
            (Kind::Word, word @ ("true" | "false"), Type::Scalar(Scalar::BOOL)) => {
                fill(Lane::Bits((word == "true").into()))
            }
            (Kind::Word, "splat", Type::Vector(lane, count)) => {
                self.cursor.advance();
                let is_known = self.parenthesised(|reader| {
                    reader.element_type(lane.into())?;
                    reader.lanes(lane.into(), lanes)
                })?;
                if let Some(&last) = lanes.last() {
                    lanes.extend(std::iter::repeat_n(last, count as usize - 1));
                }
                return Ok(is_known);
            }
            (Kind::Bytes, text, _) => {
                let bytes = unescape(&text[2..text.len() - 1]);
                if ty != Type::array(Scalar::I8.into(), bytes.len() as u64) {
                    return Err(self.mismatch(ty));
                }
                lanes.extend(bytes.into_iter().map(|byte| Lane::Bits(byte.into())));
            }
            (kind, _, Type::Scalar(lane)) if lane.is_float() && (kind == Kind::Float || self.informal) => {
                lanes.push(Lane::Bits(self.float(lane)?))
            }
            (Kind::Global, _, Type::Scalar(Scalar::Pointer(_))) => return self.skip().map(|()| false),
            (Kind::Word, word, _) if !matches!(word, "true" | "false" | "null" | "none" | "splat") => {
                return self.skip_constant().map(|()| false);
            }
            _ => return Err(self.mismatch(ty)),
        }
        self.cursor.advance();
        Ok(true)
    }

    /// Reads a shuffle's mask. One that was read before may have another length than `ty`.
    pub(super) fn mask(&mut self, ty: Type) -> Result<Mask> {
        self.recall(
            |reader| &mut reader.masks,
            |reader| {
                let (span, mut lanes) = (reader.cursor.span(), Vec::new());
                let is_mask = matches!(ty, Type::Vector(Scalar::I32, _)) && reader.cursor.kind != Kind::Local;
                if !is_mask || !reader.lanes(ty, &mut lanes)? {
                    return Err(reader.cursor.error(span, "a mask is a constant vector of `i32`"));
                }
                Ok(lanes.into_iter().map(|lane| lane.bits().map(|bits| bits as u32)).collect())
            },
        )
    }

    pub(super) fn mismatch(&self, ty: Type) -> Error {
        self.cursor.expected(&format!("a value of type `{ty}`"))
    }

    /// Reads the brackets of a vector, an array or a struct, and what is between them.
    fn elements(&mut self, ty: Type, lanes: &mut Vec<Lane>) -> Result<bool> {
        let (openers, count): (&[Kind], u64) = match ty {
            Type::Vector(_, count) => (&[Kind::OpenAngle], count.into()),
            Type::Aggregate(aggregate) => match aggregate.as_ref() {
                Aggregate::Array { length, .. } => (&[Kind::OpenSquare], *length),
                Aggregate::Struct { fields, packed, .. } => {
                    (&[Kind::OpenAngle, Kind::OpenBrace][usize::from(!packed)..], fields.len() as u64)
                }
            },
            _ => return Err(self.mismatch(ty)),
        };
        let start = self.cursor.start();
        if !openers.iter().all(|&opener| self.cursor.eat(opener)) {
            return Err(self.mismatch(ty));
        }
        let is_numeric = !self.informal && ty.lane().is_some_and(|lane| !lane.is_pointer());
        let (mut is_known, mut found, mut separator) = (true, 0, None);
        while found < count && (found == 0 || self.cursor.kind == Kind::Comma) {
            let element = ty.lane().map(Type::from).or_else(|| ty.field(found as u32)).unwrap_or(Type::Void);
            // The comma and the type that were right before one lane are right before the others.
            match separator.filter(|&known| self.cursor.rest().starts_with(known)) {
                Some(known) => self.cursor.pass(known),
                None => {
                    let start = self.cursor.start() as usize;
                    let follows = found > 0 && self.cursor.eat(Kind::Comma);
                    self.element_type(element)?;
                    separator = self
                        .text
                        .get(start..=self.cursor.previous_end as usize)
                        .filter(|text| is_numeric && follows && text.ends_with(' '));
                }
            }
            is_known &= self.lanes(element, lanes)?;
            found += 1;
        }
        if self.cursor.kind == Kind::Comma || found < count && self.cursor.kind.is_closer() {
            let span = Span { start, ..self.cursor.span() };
            return Err(self.cursor.error(span, format!("a value of type `{ty}` has {count} elements")));
        }
        for closer in openers.iter().rev().filter_map(|opener| opener.closer()) {
            self.cursor.expect(closer)?;
        }
        Ok(is_known)
    }

    /// Passes the type `ty`, which a person may leave out.
    fn element_type(&mut self, ty: Type) -> Result<()> {
        if self.informal {
            let spelling = ty.to_string();
            let (mut wanted, mut found) = (Cursor::new(&spelling, 0), self.cursor.clone());
            while wanted.kind != Kind::End && wanted.text() == found.take() {
                wanted.advance();
            }
            // The type `{}` is spelled like its value.
            if wanted.kind == Kind::End
                && !matches!(found.kind, Kind::End | Kind::Comma)
                && !found.kind.is_closer()
            {
                self.cursor = found;
            }
            return Ok(());
        }
        let start = self.cursor.start();
        match self.ty()? {
            found if found == ty => Ok(()),
            found => {
                Err(self.cursor.error(self.cursor.since(start), format!("expected `{ty}`, found `{found}`")))
            }
        }
    }
}
