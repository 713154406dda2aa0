//! Reads calls, and tells the intrinsics that are modelled from other callees.

use super::Reader;
use super::attributes::Traits;
use super::body::{Body, UNTOLD};
use super::instruction::Draft;
use super::opcode::ANYTHING;
use super::promises::{Holder, promise};
use crate::ir::{
    Align, Attributes, Effects, Flags, Intrinsic, LaneOp, Op, Promise, Risks, Routine, Scalar, Span, Syntax,
    Type, Value,
};
use crate::text::Result;
use crate::text::cursor::Kind;
use crate::text::name::global_name;
use crate::text::outline::Entity;

/// What is known of a function from its name and its declaration.
#[derive(Clone, Default)]
pub struct Callee {
    /// The operation of a call, if its arguments suit. A size in it is yet to be filled in.
    op: Option<Op>,
    traits: Traits,
    is_lanewise: bool,
    /// Whether it is an intrinsic that only computes its result.
    is_pure: bool,
    /// What each call of it promises.
    promises: Vec<Promise>,
}

/// Intrinsics whose results are not modelled, but which work lane by lane and have no effects.
const LANEWISE: &str = "sin cos tan asin acos atan atan2 sinh cosh tanh exp exp2 exp10 log log2 log10 pow powi \
    lrint llrint lround llround canonicalize is.fpclass minimumnum maximumnum sshl.sat ushl.sat \
    x86.sse.rcp.ps x86.sse.rsqrt.ps x86.avx.rcp.ps.256 x86.avx.rsqrt.ps.256";

impl<'a> Reader<'a> {
    fn callee(&mut self) -> Result<Callee> {
        let token = self.cursor.text();
        if let Some(callee) = self.callees.get(token) {
            return Ok(callee.clone());
        }
        self.outline.check_defined(&self.cursor)?;
        let (name, mut callee) = (global_name(token), Callee::default());
        if let Some(&Entity::Function { header, attributes }) = self.outline.globals.get(&name) {
            callee.traits = self.traits_in(attributes)?;
            // An intrinsic means the same whatever its declaration says.
            if !name.starts_with("llvm.") {
                callee.promises = self.promises_in(header, Holder::Callee)?;
            }
        }
        if let Some(name) = name.strip_prefix("llvm.") {
            callee.op = intrinsic(name);
            let only_computes = matches!(callee.op, Some(Op::Lanewise(_) | Op::Reduce(_) | Op::Intrinsic(_)));
            callee.is_lanewise = LANEWISE.split(' ').any(|lanewise| lanewise == stem(name));
            callee.is_pure = only_computes || callee.is_lanewise || stem(name) == "vscale";
            callee.promises.extend(
                intrinsic_risks(stem(name))
                    .map(|risks| promise(&format!("llvm.{}", stem(name)), (), None, risks)),
            );
            if callee.is_pure {
                callee.traits.add(Traits::PURE);
            }
        }
        self.callees.insert(token, callee.clone());
        Ok(callee)
    }
}

/// An intrinsic's name without its type suffixes, each of which is a few letters and then a digit.
pub(super) fn stem(name: &str) -> &str {
    let is_type = |suffix: &str| {
        let letters = suffix.find(|c: char| c.is_ascii_digit()).map(|digit| &suffix[..digit]);
        matches!(letters, Some("i" | "f" | "bf" | "ppcf" | "p" | "v" | "nxv"))
    };
    name.match_indices('.').find(|&(dot, _)| is_type(&name[dot + 1..])).map_or(name, |(dot, _)| &name[..dot])
}

/// What may break the promise that a call of this intrinsic is, if it is one.
fn intrinsic_risks(stem: &str) -> Option<Risks> {
    match stem {
        "memcpy" | "memcpy.inline" => Some(Risks::OVERLAPS),
        "lifetime.start" => Some(Risks::OUTLIVES),
        "lifetime.end" => Some(Risks::OUTLIVES | Risks::FOLLOWS),
        "experimental.noalias.scope.decl" => Some(Risks::SCOPE),
        _ => None,
    }
}

/// The operation of the intrinsic `llvm.NAME`.
fn intrinsic(name: &str) -> Option<Op> {
    let stem = stem(name);
    if let Some(reduction) = stem.strip_prefix("vector.reduce.") {
        return LaneOp::all().find(|op| op.reduction_name() == Some(reduction)).map(Op::Reduce);
    }
    match stem {
        "memcpy" | "memcpy.inline" | "memmove" => Some(Op::MemCopy(0)),
        "memset" | "memset.inline" => Some(Op::MemSet(0)),
        "assume" => Some(Op::Assume),
        "lifetime.start" | "lifetime.end" | "experimental.noalias.scope.decl" | "donothing" | "prefetch" => {
            Some(Op::Hint)
        }
        _ if stem.starts_with("dbg.") => Some(Op::Debug),
        _ => LaneOp::all()
            .find(|op| op.syntax() == Syntax::Intrinsic && op.name() == stem)
            .map(Op::Lanewise)
            .or_else(|| Intrinsic::named(name).map(Op::Intrinsic)),
    }
}

impl<'a> Body<'_, 'a> {
    /// Reads a `call`, an `invoke` or a `callbr` from after its flags. Its keyword stands at `start`,
    /// and has the effects `own`.
    pub fn call(&mut self, start: u32, own: Effects) -> Result<Draft<'a>> {
        let attributes = self.reader.value_attributes()?;
        let mut draft = Draft::opaque(own, self.reader.call_type()?);
        draft.attributes.extend(attributes.map(|attributes| (None, attributes)));
        let mut callee = Callee::default();
        match self.cursor().kind {
            Kind::Global => {
                callee = self.reader.callee()?;
                draft.callee = Some(self.cursor().take());
            }
            Kind::Local => self.operand(UNTOLD)?,
            _ => self.reader.skip_constant()?,
        }
        self.arguments(&mut draft)?;
        let bare = self.cursor().since(start);
        let traits = self.reader.call_traits()?;
        draft.promises = self.call_promises(&mut callee, bare, &draft)?;
        callee.traits.add(traits);
        let is_assume = callee.op == Some(Op::Assume);
        let mut has_bundles = self.cursor().kind == Kind::OpenSquare;
        if has_bundles && is_assume {
            has_bundles = !self.assumptions(&mut draft)?;
        } else if has_bundles || own.contains(Effects::TERMINATES) {
            self.scan()?;
        }
        let effects = if has_bundles && !is_assume { ANYTHING } else { callee.traits.effects() };
        let is_plain = own.is_empty() && !has_bundles && traits.float_environment == 0;
        draft.is_lanewise = is_plain && callee.is_lanewise;
        let op = callee.op.filter(|_| is_plain).and_then(|op| self.with_immediates(op, &mut draft));
        draft.op = op.ok_or(own | effects);
        Ok(draft)
    }

    /// The promises of a call whose attributes have just been read. `bare` is its text up to those.
    fn call_promises(&mut self, callee: &mut Callee, bare: Span, draft: &Draft) -> Result<Vec<Promise>> {
        let (text, mut promises) = (self.cursor().since(bare.start), std::mem::take(&mut callee.promises));
        if let [marker] = &mut promises[..]
            && marker.risks == Risks::SCOPE
        {
            let arguments = self.reader.text[bare.range()].rfind('(').unwrap_or(0) as u32;
            marker.digest ^= self.reader.metadata_digest(Span { start: bare.start + arguments, ..bare })?;
        }
        // Most calls are of plain arithmetic, and need no second look.
        let is_bare = text == bare && draft.attributes.iter().all(|(_, attributes)| !attributes.returned);
        if callee.op == Some(Op::Debug) || callee.is_pure && is_bare {
            return Ok(promises);
        }
        promises.extend(self.reader.promises_in(text, Holder::Call)?);
        // An intrinsic that is modelled returns, and a pure one touches no memory.
        promises.retain(|promise| match (callee.is_pure, &callee.op) {
            (true, _) => promise.risks.contains(Risks::ALWAYS),
            (false, Some(_)) => !promise.risks.is_empty(),
            (false, None) => true,
        });
        Ok(promises)
    }

    fn arguments(&mut self, draft: &mut Draft) -> Result<()> {
        self.cursor().expect(Kind::OpenParen)?;
        while self.cursor().kind != Kind::CloseParen && !self.cursor().eat(Kind::Ellipsis) {
            if self.cursor().eat_word("metadata") {
                self.metadata_argument()?;
            } else if self.cursor().eat_word("label") {
                self.target()?;
                self.targets.pop();
            } else {
                let (ty, attributes) = (self.reader.value_type()?, self.reader.value_attributes()?);
                draft
                    .attributes
                    .extend(attributes.map(|attributes| (Some(self.args.len() as u32), attributes)));
                self.operand(ty)?;
            }
            if !self.cursor().eat(Kind::Comma) {
                break;
            }
        }
        self.cursor().expect(Kind::CloseParen).map(drop)
    }

    /// Reads the bundles of an `assume` as attributes of their pointers. Returns whether that says all.
    fn assumptions(&mut self, draft: &mut Draft) -> Result<bool> {
        let mut says_all = true;
        while self.cursor().eat(Kind::OpenSquare) || self.more() {
            let (tag, pointer) = (self.cursor().string()?, self.args.len());
            let mut promised =
                Attributes { noundef: true, nonnull: tag == "nonnull", ..Attributes::default() };
            self.scan_brackets()?;
            let is_pointer = |&arg: &Value| matches!(self.function[arg].ty, Type::Scalar(Scalar::Pointer(_)));
            match (tag, &self.args[pointer..]) {
                ("nonnull", [arg]) if is_pointer(arg) => {}
                ("align", &[arg, bytes])
                    if is_pointer(&arg)
                        && let Some(align) = self
                            .function
                            .splat(bytes)
                            .and_then(|bytes| Align::new(bytes.try_into().ok()?)) =>
                {
                    promised.align = align;
                    // The alignment stays in the text, and is no operand.
                    self.args.pop();
                    self.markup.mentions.pop();
                }
                _ => says_all = false,
            }
            if says_all {
                draft.attributes.push((Some(pointer as u32), promised));
            }
        }
        self.cursor().expect(Kind::CloseSquare).map(|_| says_all)
    }

    fn metadata_argument(&mut self) -> Result<()> {
        match self.cursor().kind {
            Kind::Node | Kind::String => self.reader.skip(),
            Kind::Metadata => {
                self.cursor().advance();
                self.scan_brackets()
            }
            _ => self.typed_operand().map(drop),
        }
    }

    /// Completes an intrinsic's operation from its last arguments, if they are constants that suit it.
    fn with_immediates(&self, op: Op, draft: &mut Draft) -> Option<Op> {
        let constant = |position: usize| {
            let arg = *self.args.get(position)?;
            self.function.splat(arg).filter(|_| matches!(self.function[arg].ty, Type::Scalar(_)))
        };
        match op {
            Op::Lanewise(lanewise) if lanewise.allowed_flags().contains(Flags::EDGE_IS_POISON) => {
                draft.flags.set(Flags::EDGE_IS_POISON, constant(1)? != 0);
                draft.immediates = 1;
                Some(op)
            }
            Op::MemCopy(_) | Op::MemSet(_) => {
                use {
                    Scalar::{Int, Pointer},
                    Type::Scalar as One,
                };
                let types: Vec<Type> = self.args.iter().map(|&arg| self.function[arg].ty).collect();
                let is_copy = match (op, types.as_slice(), constant(3)?) {
                    (Op::MemCopy(_), [One(Pointer(_)), One(Pointer(_)), One(Int(_)), _], 0) => true,
                    (Op::MemSet(_), [One(Pointer(_)), One(Int(8)), One(Int(_)), _], 0) => false,
                    _ => return None,
                };
                let Some(size) = constant(2).and_then(|size| size.try_into().ok()) else {
                    draft.routine = Some(if is_copy { Routine::Copy } else { Routine::Fill });
                    return None;
                };
                draft.immediates = 2;
                Some(if is_copy { Op::MemCopy(size) } else { Op::MemSet(size) })
            }
            _ => Some(op),
        }
    }
}
