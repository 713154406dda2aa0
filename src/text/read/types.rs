//! Reads types. One that is not modelled becomes [`Type::Opaque`], under a spelling that does not
//! depend on the text's spacing.

use internment::Intern;

use super::{MAX_NESTING, Reader};
use crate::ir::{Aggregate, Scalar, Symbol, Type};
use crate::text::Result;
use crate::text::cursor::{Cursor, Kind};
use crate::text::name::Name;

/// The most fields that a modelled aggregate has, nested ones included. Named types that each hold
/// the last one twice would otherwise take exponential time to lay out.
const MAX_FIELDS: u32 = Type::MAX_LANES as u32;

/// Whether `word` is a type, or the first word of one.
pub fn is_type_word(word: &str) -> bool {
    matches!(
        word,
        "void" | "half" | "float" | "double" | "ptr" | "bfloat" | "fp128" | "x86_fp80" | "ppc_fp128"
    ) || matches!(word, "x86_mmx" | "x86_amx" | "label" | "metadata" | "token" | "target")
}

/// Whether a type may start at the cursor.
pub fn starts_type(cursor: &Cursor) -> bool {
    match cursor.kind {
        Kind::IntType | Kind::Local | Kind::OpenAngle | Kind::OpenBrace => true,
        Kind::OpenSquare => cursor.peek().kind == Kind::Int,
        _ => is_type_word(cursor.word()),
    }
}

fn opaque(spelling: impl AsRef<str>) -> Type {
    Type::Opaque(Symbol::new(spelling))
}

impl Reader<'_> {
    /// Reads the type of a value.
    #[inline]
    pub(super) fn value_type(&mut self) -> Result<Type> {
        let span = self.cursor.span();
        match self.ty()? {
            Type::Void => Err(self.cursor.error(span, "a value cannot have type `void`")),
            ty => Ok(ty),
        }
    }

    /// Reads any type.
    #[inline]
    pub(super) fn ty(&mut self) -> Result<Type> {
        let ty = self.base_type()?;
        if self.at_type_suffix() { self.type_suffixes(ty).map(|(ty, _)| ty) } else { Ok(ty) }
    }

    /// Reads the type of a call, which is that of its result or of its callee, and gives the former.
    pub(super) fn call_type(&mut self) -> Result<Type> {
        let ty = self.base_type()?;
        self.type_suffixes(ty).map(|(_, result)| result)
    }

    #[inline]
    fn at_type_suffix(&self) -> bool {
        matches!(self.cursor.kind, Kind::OpenParen | Kind::Star) || self.cursor.word() == "addrspace"
    }

    /// Reads what makes pointers and functions of `ty`. The second type is what the first returns if
    /// that is a function's, and else the same.
    fn type_suffixes(&mut self, mut ty: Type) -> Result<(Type, Type)> {
        let mut result = ty;
        for _ in 0..MAX_NESTING {
            if !self.at_type_suffix() {
                return Ok((ty, result));
            } else if self.cursor.kind == Kind::OpenParen {
                (ty, result) = (self.function_type(ty)?, ty);
            } else {
                ty = self.pointer(Some(ty))?;
                result = ty;
            }
        }
        Err(self.too_deep())
    }

    fn base_type(&mut self) -> Result<Type> {
        let scalar = match (self.cursor.kind, self.cursor.text()) {
            (Kind::IntType, text) => match text[1..].parse() {
                Ok(bits @ 1..=128u32) => Scalar::Int(bits as u8),
                Ok(129..=0x80_0000) => return Ok(opaque(self.cursor.take())),
                _ => return Err(self.cursor.error(self.cursor.span(), "no integer has this width")),
            },
            (Kind::OpenAngle | Kind::OpenSquare | Kind::OpenBrace, _) => {
                return self
                    .recall(|reader| &mut reader.vector_types, |reader| reader.nested(Self::bracketed_type));
            }
            (Kind::Local, _) => return self.named_type(),
            (_, "float") => Scalar::Float,
            (_, "double") => Scalar::Double,
            (_, "half") => Scalar::Half,
            (_, "ptr") => {
                self.cursor.advance();
                return self.pointer(None);
            }
            (_, "void") => {
                self.cursor.advance();
                return Ok(Type::Void);
            }
            (_, "target") => {
                let start = self.cursor.start();
                self.skip_keyword()?;
                return Ok(opaque(&self.text[self.cursor.since(start).range()]));
            }
            (_, word) if is_type_word(word) => return Ok(opaque(self.cursor.take())),
            _ => return Err(self.cursor.expected("a type")),
        };
        self.cursor.advance();
        Ok(scalar.into())
    }

    /// Reads what follows `ptr`, or what follows the pointee of a typed pointer.
    fn pointer(&mut self, pointee: Option<Type>) -> Result<Type> {
        let mut space = 0;
        if self.cursor.eat_word("addrspace") {
            space = self.parenthesised(|reader| match reader.cursor.kind {
                Kind::String => reader.cursor.string().map(|name| reader.outline.address_space(name)),
                _ => reader.cursor.number(),
            })?;
        }
        if pointee.is_some() && !self.cursor.eat(Kind::Star) {
            return Err(self.cursor.expected("`*`"));
        }
        Ok(match (pointee, space) {
            (_, 0) => {
                let pointer = Scalar::Pointer(pointee.map(|pointee| Symbol::new(format!("{pointee}*"))));
                if self.layout.pointer_bits == 64 { pointer.into() } else { opaque(pointer.to_string()) }
            }
            (None, _) => opaque(format!("ptr addrspace({space})")),
            (Some(pointee), _) => opaque(format!("{pointee} addrspace({space})*")),
        })
    }

    fn function_type(&mut self, result: Type) -> Result<Type> {
        let mut parameters = Vec::new();
        self.cursor.advance();
        self.list(Kind::CloseParen, |reader| {
            parameters.push(match reader.cursor.kind {
                Kind::Ellipsis => reader.cursor.take().to_owned(),
                _ => reader.nested(Self::value_type)?.to_string(),
            });
            Ok(())
        })?;
        Ok(opaque(format!("{result} ({})", parameters.join(", "))))
    }

    fn bracketed_type(&mut self) -> Result<Type> {
        if self.cursor.eat(Kind::OpenSquare) {
            let (length, element) = self.repetition(Kind::CloseSquare)?;
            return Ok(aggregate(Aggregate::Array { element, length }));
        }
        let start = self.cursor.start();
        let is_angled = self.cursor.eat(Kind::OpenAngle);
        if self.cursor.kind == Kind::OpenBrace {
            return self.struct_type(None, is_angled);
        }
        let is_scalable = self.cursor.eat_word("vscale");
        if is_scalable {
            self.cursor.expect_word("x")?;
        }
        match self.repetition(Kind::CloseAngle)? {
            (0, _) | (_, Type::Vector(..) | Type::Aggregate(_)) => {
                let rule = "a vector has one or more lanes, which are integers, floats or pointers";
                Err(self.cursor.error(self.cursor.since(start), rule))
            }
            (count, lane) if is_scalable => Ok(opaque(format!("<vscale x {count} x {lane}>"))),
            (count @ ..=Type::MAX_LANES, Type::Scalar(lane)) => Ok(lane.by(count as u32)),
            (count, lane) => Ok(opaque(format!("<{count} x {lane}>"))),
        }
    }

    /// Reads `count x type` and the closing bracket.
    fn repetition(&mut self, closer: Kind) -> Result<(u64, Type)> {
        let count = self.cursor.number()?;
        self.cursor.expect_word("x")?;
        let element = self.value_type()?;
        self.cursor.expect(closer)?;
        Ok((count, element))
    }

    /// Reads a struct from its opening brace on.
    fn struct_type(&mut self, name: Option<Symbol>, packed: bool) -> Result<Type> {
        let mut fields = Vec::new();
        self.cursor.expect(Kind::OpenBrace)?;
        self.list(Kind::CloseBrace, |reader| reader.value_type().map(|field| fields.push(field)))?;
        if packed {
            self.cursor.expect(Kind::CloseAngle)?;
        }
        Ok(aggregate(Aggregate::Struct { name, fields, packed }))
    }

    fn named_type(&mut self) -> Result<Type> {
        let (span, name) = (self.cursor.span(), Name::of(self.cursor.take()));
        if let Some(&ty) = self.types.get(&name) {
            return Ok(ty);
        }
        let spelling = Symbol::new(format!("%{name}"));
        let Some(&definition) = self.outline.types.get(&name) else {
            return Err(self.cursor.error(span, format!("the type `{spelling}` is not defined")));
        };
        // A pointer needs only the name, which keeps a web of types that point to each other shallow.
        let mut inside = Cursor::within(self.text, definition);
        let packed = inside.eat(Kind::OpenAngle);
        let is_struct = inside.kind == Kind::OpenBrace;
        if inside.word() == "opaque" || is_struct && self.cursor.kind == Kind::Star {
            return Ok(Type::Opaque(spelling));
        }
        // This is what the type is within its own definition.
        self.types.insert(name.clone(), Type::Opaque(spelling));
        let ty = self.visit(definition, |reader| {
            if !is_struct {
                return reader.nested(Self::ty);
            }
            reader.cursor = inside;
            reader.nested(|reader| reader.struct_type(Some(spelling), packed))
        })?;
        self.types.insert(name, ty);
        Ok(ty)
    }
}

/// The type of an aggregate, which is opaque if it is too intricate.
fn aggregate(aggregate: Aggregate) -> Type {
    fn fits(ty: Type, depth: u32, fields_left: &mut u32) -> bool {
        let Type::Aggregate(aggregate) = ty else { return true };
        let parts = match aggregate.as_ref() {
            Aggregate::Array { element, .. } => std::slice::from_ref(element),
            Aggregate::Struct { fields, .. } => fields,
        };
        let Some(left) = fields_left.checked_sub(parts.len() as u32) else { return false };
        *fields_left = left;
        depth < MAX_NESTING && parts.iter().all(|&part| fits(part, depth + 1, fields_left))
    }
    let ty = Type::Aggregate(Intern::new(aggregate));
    if fits(ty, 0, &mut { MAX_FIELDS }) { ty } else { opaque(ty.to_string()) }
}
