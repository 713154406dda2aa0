//! Reads the attributes of values and of functions, and passes those that do not bear on meaning.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::Reader;
use super::constant::starts_constant;
use super::opcode::starts_statement;
use super::types::is_type_word;
use crate::ir::{Align, Attributes, Effects, Extension, FloatClasses, Lane, Span, Type};
use crate::text::Result;
use crate::text::cursor::Kind;

/// What the attributes of a function or of a call say.
#[derive(Clone, Copy, Default)]
pub struct Traits {
    /// Of reading and writing, what it is promised not to do.
    spares: Effects,
    nounwind: bool,
    willreturn: bool,
    pub optnone: bool,
    pub sanitized: bool,
    pub null_is_valid: bool,
    /// A digest of how float arithmetic departs from the default, or zero if it does not.
    pub float_environment: u64,
}

impl Traits {
    /// The traits of a function that only computes its result.
    pub const PURE: Self = Self {
        spares: Effects::READS.union(Effects::WRITES),
        nounwind: true,
        willreturn: true,
        optnone: false,
        sanitized: false,
        null_is_valid: false,
        float_environment: 0,
    };

    pub fn add(&mut self, other: Self) {
        self.spares |= other.spares;
        self.nounwind |= other.nounwind;
        self.willreturn |= other.willreturn;
        self.optnone |= other.optnone;
        self.sanitized |= other.sanitized;
        self.null_is_valid |= other.null_is_valid;
        self.float_environment |= other.float_environment;
    }

    /// What a call with these traits may do.
    pub fn effects(self) -> Effects {
        let mut effects = (Effects::READS | Effects::WRITES) - self.spares;
        effects.set(Effects::LEAVES, !(self.nounwind && self.willreturn));
        effects
    }
}

impl Reader<'_> {
    pub(super) fn alignment(&mut self) -> Result<Align> {
        let span = self.cursor.span();
        let align = Align::new(self.cursor.number()?).filter(|align| align.bytes() <= 1 << 32);
        align.ok_or_else(|| self.cursor.error(span, "an alignment is a power of two, up to 2^32"))
    }

    /// Reads the keywords that stand before a type or a value. Gives `None` if there are none.
    pub(super) fn value_attributes(&mut self) -> Result<Option<Attributes>> {
        let (mut found, mut has_align) = (None, false);
        loop {
            match self.cursor.kind {
                Kind::String => drop(self.string_attribute()?),
                Kind::Word if !is_type_word(self.cursor.text()) && !starts_constant(&self.cursor) => {
                    has_align |= self.cursor.word() == "align";
                    self.value_attribute(found.get_or_insert_default(), has_align)?
                }
                _ => return Ok(found.filter(|found| *found != Attributes::default())),
            }
        }
    }

    fn value_attribute(&mut self, attributes: &mut Attributes, has_align: bool) -> Result<()> {
        match self.cursor.take() {
            "noundef" => attributes.noundef = true,
            "nonnull" => attributes.nonnull = true,
            "noalias" => attributes.noalias = true,
            "readonly" | "readnone" => attributes.readonly = true,
            "returned" => attributes.returned = true,
            "zeroext" => attributes.extension = Some(Extension::Zero),
            "signext" => attributes.extension = Some(Extension::Sign),
            "align" if self.cursor.kind == Kind::Int => attributes.align = self.alignment()?,
            "align" => attributes.align = self.parenthesised(Self::alignment)?,
            "dereferenceable" => {
                let bytes = self.parenthesised(|inside| inside.cursor.number())?;
                attributes.dereferenceable = attributes.dereferenceable.max(bytes);
            }
            "nofpclass" => attributes.nofpclass = self.parenthesised(Self::float_classes)?,
            "range" => attributes.ranges = self.parenthesised(Self::ranges)?,
            "byval" => {
                let ty = self.parenthesised(Self::ty)?;
                attributes.byval = self.layout.stride(ty);
            }
            word @ ("sret" | "byref") => {
                let ty = self.parenthesised(Self::ty)?;
                attributes.sret |= word == "sret";
                attributes.dereferenceable =
                    attributes.dereferenceable.max(self.layout.store_size(ty).unwrap_or(0));
                // An `align` that follows replaces this.
                if attributes.sret && !has_align {
                    attributes.align = self.layout.align(ty).unwrap_or_default();
                }
            }
            "cc" => drop(self.cursor.number::<u32>()?),
            _ if self.cursor.kind == Kind::OpenParen => self.cursor.skip()?,
            _ => {}
        }
        Ok(())
    }

    fn float_classes(&mut self) -> Result<FloatClasses> {
        if self.cursor.kind == Kind::Int {
            return self.cursor.number().map(FloatClasses::from_bits_truncate);
        }
        let mut classes = FloatClasses::empty();
        while self.cursor.kind != Kind::CloseParen {
            let named =
                |prefix| FloatClasses::from_name(&format!("{prefix}{}", self.cursor.word()).to_uppercase());
            classes |= match self.cursor.word() {
                "all" => Some(FloatClasses::all()),
                "nan" => Some(FloatClasses::SNAN | FloatClasses::QNAN),
                _ => named("").or_else(|| Some(named("n")? | named("p")?)),
            }
            .ok_or_else(|| self.cursor.expected("a class of floats"))?;
            self.cursor.advance();
        }
        Ok(classes)
    }

    /// Reads integers, of which the first and any other may have a type, as pairs of bounds.
    fn ranges(&mut self) -> Result<Vec<(u128, u128)>> {
        let (mut ty, mut bounds) = (Type::Void, Vec::new());
        loop {
            if self.cursor.kind == Kind::IntType {
                ty = self.ty()?;
            }
            match ty {
                Type::Scalar(_) => drop(self.lanes(ty, &mut bounds)?),
                // A bound that is too wide is only ever compared with others.
                _ => bounds.push(Lane::Bits(FxBuildHasher.hash_one(self.cursor.expect(Kind::Int)?).into())),
            }
            if !self.cursor.eat(Kind::Comma) {
                let pairs = bounds.chunks_exact(2);
                return Ok(pairs.filter_map(|pair| pair[0].bits().zip(pair[1].bits())).collect());
            }
        }
    }

    /// Reads the node of an attachment such as `!range`, and adds what it promises.
    pub(super) fn promise(&mut self, kind: &str, node: Span, attributes: &mut Attributes) -> Result<()> {
        self.visit(node, |reader| {
            reader.cursor.eat_word("distinct");
            reader.cursor.advance();
            reader.cursor.expect(Kind::OpenBrace)?;
            match kind {
                "!noundef" => attributes.noundef = true,
                "!nonnull" => attributes.nonnull = true,
                "!nontemporal" => attributes.nontemporal = true,
                // It is a promise that is not modelled. Its entry among the attributes keeps folds off it.
                "!fpmath" => {}
                "!range" => attributes.ranges = reader.ranges()?,
                _ => {
                    reader.ty()?;
                    match kind {
                        "!align" => attributes.align = reader.alignment()?,
                        "!dereferenceable" => attributes.dereferenceable = reader.cursor.number()?,
                        _ => attributes.nofpclass = reader.float_classes()?,
                    }
                }
            }
            Ok(())
        })
    }

    /// Reads the function attributes that follow a call's arguments.
    pub(super) fn call_traits(&mut self) -> Result<Traits> {
        let mut traits = Traits::default();
        while matches!(self.cursor.kind, Kind::Word | Kind::String | Kind::Group)
            && self.cursor.word() != "to"
            && !starts_statement(&self.cursor)
        {
            self.function_attribute(&mut traits)?;
        }
        Ok(traits)
    }

    /// Reads the function attributes among whatever else stands in `span`.
    pub(super) fn traits_in(&mut self, span: Span) -> Result<Traits> {
        self.visit(span, |reader| {
            let mut traits = Traits::default();
            while reader.cursor.kind != Kind::End {
                reader.function_attribute(&mut traits)?;
            }
            Ok(traits)
        })
    }

    fn function_attribute(&mut self, traits: &mut Traits) -> Result<()> {
        let start = self.cursor.start();
        let mut is_float_mode = false;
        match (self.cursor.kind, self.cursor.text()) {
            (Kind::Group, _) => traits.add(self.group()?),
            (Kind::String, _) => {
                let (key, value) = self.string_attribute()?;
                is_float_mode =
                    key.starts_with("denormal-fp-math") && value.split(',').any(|mode| mode != "ieee");
            }
            (Kind::Word, word) => {
                self.skip_keyword()?;
                let text = &self.text[self.cursor.since(start).range()];
                match word {
                    "nounwind" => traits.nounwind = true,
                    "willreturn" => traits.willreturn = true,
                    "optnone" => traits.optnone = true,
                    "null_pointer_is_valid" => traits.null_is_valid = true,
                    _ if word.starts_with("sanitize_") => traits.sanitized = true,
                    "readnone" => traits.spares = Effects::READS | Effects::WRITES,
                    "readonly" => traits.spares |= Effects::WRITES,
                    "writeonly" => traits.spares |= Effects::READS,
                    "memory" => {
                        traits.spares.set(Effects::READS, !text.contains("read"));
                        traits.spares.set(Effects::WRITES, !text.contains("write"));
                    }
                    _ => is_float_mode = matches!(word, "strictfp" | "denormal_fpenv"),
                }
            }
            _ => self.cursor.skip()?,
        }
        if is_float_mode {
            traits.float_environment |=
                FxBuildHasher.hash_one(&self.text[self.cursor.since(start).range()]) | 1;
        }
        Ok(())
    }

    /// Reads `"key"` or `"key"="value"`.
    fn string_attribute(&mut self) -> Result<(&str, &str)> {
        let key = self.cursor.string()?;
        Ok((key, if self.cursor.eat(Kind::Equals) { self.cursor.string()? } else { "" }))
    }

    /// Reads the name of an attribute group. As in LLVM, one that is not defined is empty.
    fn group(&mut self) -> Result<Traits> {
        let name = self.cursor.take();
        if let Some(&traits) = self.groups.get(name) {
            return Ok(traits);
        }
        let Some(&Span { start, end }) = self.outline.groups.get(name) else { return Ok(Traits::default()) };
        let traits = self.nested(|reader| {
            reader.visit(Span { start, end }, |reader| {
                let mut traits = Traits::default();
                reader.cursor.expect(Kind::OpenBrace)?;
                while reader.cursor.kind != Kind::CloseBrace {
                    reader.function_attribute(&mut traits)?;
                }
                Ok(traits)
            })
        })?;
        self.groups.insert(name, traits);
        Ok(traits)
    }
}
