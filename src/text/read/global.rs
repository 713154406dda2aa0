//! Reads global variables, and constant addresses within them.

use std::sync::Arc;

use super::Reader;
use super::constant::MAX_CONSTANT_LANES;
use crate::ir::{Align, Builder, Function, Global, Op, Scalar, Span, Type};
use crate::text::Result;
use crate::text::cursor::Kind;
use crate::text::name::global_name;
use crate::text::outline::Entity;

/// What the definition of a variable says.
struct Variable {
    ty: Type,
    align: Option<Align>,
    /// Its initialiser, if it is constant and no other module can replace it.
    contents: Option<Span>,
    is_constant: bool,
    /// Whether this is its definition, and no other module can replace that.
    is_final: bool,
    /// Whether its address is that of one object of its own, the same in every thread.
    is_distinct: bool,
}

impl Reader<'_> {
    /// Checks that no variable's definition stops short.
    pub(super) fn check_variables(&mut self) -> Result<()> {
        let spans = self.outline.globals.values().filter_map(|entity| match *entity {
            Entity::Variable(span) => Some(span),
            Entity::Function { .. } => None,
        });
        let mut spans: Vec<Span> = spans.collect();
        spans.sort_unstable();
        spans.into_iter().try_for_each(|span| self.visit(span, Self::variable).map(drop))
    }

    fn variable(&mut self) -> Result<Variable> {
        let (mut is_distinct, mut is_final, mut is_defined) = (true, true, true);
        loop {
            match self.cursor.word() {
                "" => return Err(self.cursor.expected("`global` or `constant`")),
                "global" | "constant" | "alias" | "ifunc" => break,
                "external" => is_defined = false,
                "extern_weak" => (is_defined, is_distinct) = (false, false),
                "thread_local" => is_distinct = false,
                "weak" | "linkonce" | "common" | "appending" | "externally_initialized" => is_final = false,
                _ => {}
            }
            self.skip_keyword()?;
        }
        let (keyword, ty) = (self.cursor.take(), self.ty()?);
        let (is_constant, is_final) = (keyword == "constant", is_final && is_defined);
        let mut variable = Variable { ty, align: None, contents: None, is_constant, is_final, is_distinct };
        if matches!(keyword, "alias" | "ifunc") {
            return Ok(Variable { is_distinct: false, ..variable });
        }
        if is_defined {
            let start = self.cursor.start();
            self.skip_constant()?;
            variable.contents = (is_final && is_constant).then(|| self.cursor.since(start));
        }
        while self.cursor.kind != Kind::End {
            if self.cursor.eat_word("align") {
                variable.align = Some(self.alignment()?);
            } else {
                self.cursor.skip()?;
            }
        }
        Ok(variable)
    }

    /// Reads the name of a global, and gives what is known of it if its address is modelled.
    fn global(&mut self) -> Result<Option<Arc<Global>>> {
        self.outline.check_defined(&self.cursor)?;
        let token = self.cursor.take();
        if let Some(global) = self.globals.get(token) {
            return Ok(global.clone());
        }
        let name = global_name(token);
        let mut global = Global {
            name: name.as_ref().into(),
            size: None,
            may_be_larger: false,
            is_constant: false,
            align: Align::BYTE,
            contents: None,
        };
        let is_modelled = match self.outline.globals.get(&name) {
            Some(&Entity::Variable(span)) => {
                let variable = self.visit(span, Self::variable)?;
                global.size = self.layout.stride(variable.ty);
                (global.may_be_larger, global.is_constant) = (!variable.is_final, variable.is_constant);
                global.align = variable.align.or(self.layout.align(variable.ty)).unwrap_or_default();
                if let Some(contents) = variable.contents {
                    global.contents = self.visit(contents, |reader| reader.bytes(variable.ty))?;
                }
                variable.is_distinct
            }
            Some(Entity::Function { header, .. }) => !self.text[header.range()].starts_with("extern_weak"),
            None => false,
        };
        let global = is_modelled.then(|| Arc::new(global));
        self.globals.insert(token, global.clone());
        Ok(global)
    }

    /// Reads a constant as it lies in memory, if all its bytes are known.
    fn bytes(&mut self, ty: Type) -> Result<Option<Box<[u8]>>> {
        let size = self
            .layout
            .stride(ty)
            .filter(|&size| size.max(ty.lane_count().unwrap_or(u64::MAX)) <= MAX_CONSTANT_LANES);
        let (Some(size), mut lanes) = (size, Vec::new()) else { return Ok(None) };
        if !self.lanes(ty, &mut lanes)? {
            return Ok(None);
        }
        let (mut bytes, mut lanes) = (vec![0; size as usize], lanes.into_iter());
        for (offset, leaf) in self.layout.leaves(ty) {
            let Some(shape) = leaf.shape().filter(|shape| shape.lane.bits() % 8 == 0) else {
                return Ok(None);
            };
            let width = shape.lane.bits() as usize / 8;
            for place in bytes[offset as usize..].chunks_exact_mut(width).take(shape.count as usize) {
                let Some(bits) = lanes.next().and_then(|lane| lane.bits()) else { return Ok(None) };
                place.copy_from_slice(&bits.to_le_bytes()[..width]);
                if self.layout.big_endian {
                    place.reverse();
                }
            }
        }
        Ok(Some(bytes.into()))
    }

    /// Reads a constant pointer if it is a global, perhaps cast and offset. Otherwise it stops anywhere.
    pub(super) fn address(&mut self) -> Result<Option<(Arc<Global>, i64)>> {
        if self.cursor.kind == Kind::Global {
            return Ok(self.global()?.map(|global| (global, 0)));
        }
        let is_offset = match self.cursor.word() {
            "bitcast" => false,
            "getelementptr" => true,
            _ => return Ok(None),
        };
        self.cursor.advance();
        let has_flags = self.cursor.kind == Kind::Word;
        while self.cursor.eat(Kind::Word) {}
        if !self.cursor.eat(Kind::OpenParen) || self.cursor.kind == Kind::Int {
            return Ok(None);
        }
        let mut source = Type::Void;
        if is_offset {
            source = self.ty()?;
            self.cursor.expect(Kind::Comma)?;
        }
        self.ty()?;
        let Some((global, base)) = self.nested(Self::address)? else { return Ok(None) };
        let offset = if is_offset {
            self.offset(source)?
        } else {
            self.cursor.expect_word("to")?;
            self.ty().map(|_| Some(0))?
        };
        let offset = offset.filter(|_| self.cursor.eat(Kind::CloseParen));
        // Only a step forward within the object is sure to keep its flags.
        let is_within =
            |offset: i64| u64::try_from(offset).is_ok_and(|offset| offset <= global.size.unwrap_or(0));
        let keeps_flags = |&offset: &i64| {
            !has_flags || [base, offset, base.wrapping_add(offset)].into_iter().all(is_within)
        };
        Ok(offset.filter(keeps_flags).map(|offset| (global, base.wrapping_add(offset))))
    }

    /// Reads the indices of a constant `getelementptr`, and works them out as the instruction would.
    fn offset(&mut self, source: Type) -> Result<Option<i64>> {
        let mut function = Function::new("", &[Scalar::PTR.into()], Type::Void);
        function.layout = self.layout.clone();
        let (mut args, block) = (function.params.clone(), function.blocks.push(Default::default()));
        let mut builder = Builder { function: &mut function, block };
        while self.cursor.eat(Kind::Comma) {
            if self.cursor.kind != Kind::IntType {
                return Ok(None);
            }
            let (Type::Scalar(lane), Kind::Int) = (self.ty()?, self.cursor.kind) else { return Ok(None) };
            args.push(builder.splat(lane.into(), self.integer(lane)?));
            self.cursor.advance();
        }
        let gep = builder.push(Op::Gep(source), &args, Scalar::PTR.into());
        Ok(function.address(gep).map(|address| address.offset))
    }
}
