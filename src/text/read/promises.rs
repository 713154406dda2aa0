//! Finds the promises that are not modelled, among attributes and metadata.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash, Hasher};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Reader;
use crate::ir::{Promise, Risks, Span};
use crate::text::Result;
use crate::text::cursor::{Cursor, Kind};

/// Whose attributes are read. That decides which of them are modelled.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Holder {
    Definition,
    Call,
    /// The declaration of a function that is called.
    Callee,
}

/// What has been read of attribute groups and metadata nodes.
#[derive(Default)]
pub struct Digests<'a> {
    groups: FxHashMap<&'a str, Rc<[Promise]>>,
    /// The nodes that are known by their contents alone, by where they start.
    shared: FxHashMap<u32, u64>,
    /// The nodes that are or hold a `distinct` one. Each function numbers these as it meets them.
    local: FxHashMap<u32, u64>,
    /// The digests in each list of scopes that this function has met, by where it starts.
    scopes: FxHashMap<u32, Rc<FxHashSet<u64>>>,
}

impl Digests<'_> {
    pub fn start_function(&mut self) {
        self.local.clear();
        self.scopes.clear();
    }
}

/// The promise called `name`, with any `details` that tell it from its namesakes.
pub fn promise(name: &str, details: impl Hash, position: Option<u32>, risks: Risks) -> Promise {
    let digest = BuildHasherDefault::<DefaultHasher>::new().hash_one((name, details, position));
    Promise { name: name.into(), digest, position, extent: 0, risks }
}

/// What may break an attribute, if it is a promise that is not modelled there.
fn attribute_risks(word: &str, holder: Holder, position: Option<u32>) -> Option<Risks> {
    let is_parameter = holder == Holder::Definition && position.is_some();
    Some(match word {
        "noalias" | "readonly" if is_parameter => return None,
        // Its breach is modelled only as poison.
        "returned" if is_parameter => Risks::empty(),
        "tail" => Risks::STACK,
        "noundef" | "nonnull" | "align" | "dereferenceable" | "range" | "nofpclass" => {
            return (holder == Holder::Callee).then_some(Risks::ALWAYS);
        }
        "memory" | "readnone" | "inaccessiblememonly" => Risks::READS | Risks::WRITES,
        "argmemonly" | "inaccessiblemem_or_argmemonly" => Risks::READS_OTHER | Risks::WRITES_OTHER,
        "readonly" | "dead_on_return" => Risks::WRITES,
        "writeonly" => Risks::READS,
        "initializes" => Risks::READS | Risks::SKIPS,
        "captures" | "nocapture" => Risks::ESCAPES,
        "noreturn" | "noalias" | "returned" | "dereferenceable_or_null" | "nocreateundeforpoison" => {
            Risks::ALWAYS
        }
        "nounwind" | "willreturn" | "mustprogress" | "norecurse" | "nosync" | "nofree" | "nocallback"
        | "speculatable" | "writable" | "dead_on_unwind" | "allocsize" | "allockind" | "vscale_range" => {
            Risks::empty()
        }
        _ => return None,
    })
}

/// What may break an attachment, if it is a promise that is not modelled.
fn attachment_risks(kind: &str) -> Option<Risks> {
    Some(match kind {
        "!tbaa" | "!tbaa.struct" | "!invariant.load" => Risks::ALIASES,
        "!noalias" | "!alias.scope" => Risks::ALIASES | Risks::SCOPE,
        "!fpmath" => Risks::ROUNDS,
        "!dereferenceable_or_null" | "!invariant.group" | "!llvm.access.group" | "!captures" => Risks::ALWAYS,
        "!llvm.mem.parallel_loop_access" | "!noalias.addrspace" => Risks::ALWAYS,
        "!llvm.loop" | "!callees" => Risks::empty(),
        _ => return None,
    })
}

/// The accesses that `memory(...)` allows, given its `text`.
fn allowed_accesses(text: &str) -> Risks {
    let kinds = |part: &str| {
        let named = [("read", Risks::READS), ("write", Risks::WRITES)].into_iter();
        named.filter(|(name, _)| part.contains(name)).map(|(_, risks)| risks).collect::<Risks>()
    };
    let default = text.split(',').find(|part| !part.contains(':')).map_or(Risks::empty(), kinds);
    let own = text.split(',').find(|part| part.contains("argmem")).map_or(default, kinds);
    let arguments = Risks::READS_ARGUMENT | Risks::WRITES_ARGUMENT;
    (own & arguments) | (default - arguments)
}

impl<'a> Reader<'a> {
    /// The promises among the attributes of the header or the call at `span`.
    pub(super) fn promises_in(&mut self, span: Span, holder: Holder) -> Result<Vec<Promise>> {
        self.visit(span, |reader| {
            let (mut found, mut position) = (Vec::new(), None);
            loop {
                match (reader.cursor.kind, position) {
                    (Kind::End, _) => return Ok(found),
                    (Kind::Global | Kind::Local, None) => {
                        reader.cursor.advance();
                        position = reader.cursor.eat(Kind::OpenParen).then_some(0);
                    }
                    (Kind::Comma | Kind::CloseParen, Some(last)) => {
                        position = (reader.cursor.take() == ",").then_some(last + 1);
                    }
                    (Kind::Group, _) => found.extend_from_slice(&reader.group_promises()?),
                    (Kind::Word, _) => found.extend(reader.attribute_promise(holder, position)?),
                    _ => reader.cursor.skip()?,
                }
            }
        })
    }

    fn attribute_promise(&mut self, holder: Holder, position: Option<u32>) -> Result<Option<Promise>> {
        let (start, word) = (self.cursor.start(), self.cursor.take());
        let Some(mut risks) = attribute_risks(word, holder, position) else { return Ok(None) };
        if matches!(self.cursor.kind, Kind::OpenParen | Kind::Int) {
            self.cursor.skip()?;
        }
        let text = &self.text[self.cursor.since(start).range()];
        if word == "memory" {
            risks -= allowed_accesses(text);
        }
        let extent = text.trim_end_matches(')').rsplit([',', ' ']).next().and_then(|end| end.parse().ok());
        Ok(Some(Promise {
            extent: extent.unwrap_or(0),
            ..promise(word, text.replace(' ', ""), position, risks)
        }))
    }

    fn group_promises(&mut self) -> Result<Rc<[Promise]>> {
        let name = self.cursor.take();
        if let Some(promises) = self.digests.groups.get(name) {
            return Ok(promises.clone());
        }
        let Some(&Span { start, end }) = self.outline.groups.get(name) else { return Ok(Rc::default()) };
        let inside = Span { start: (start + 1).min(end), end: end.saturating_sub(1).max(start + 1).min(end) };
        let promises: Rc<[Promise]> = self.nested(|reader| reader.promises_in(inside, Holder::Call))?.into();
        self.digests.groups.insert(name, promises.clone());
        Ok(promises)
    }

    /// The promise of the attachment of this `kind`, whose node is spelled or named at `span`.
    pub(super) fn attachment_promise(&mut self, kind: &str, span: Span) -> Result<Option<Promise>> {
        let Some(risks) = attachment_risks(kind) else { return Ok(None) };
        Ok(Some(promise(kind, self.metadata_digest(span)?, None, risks)))
    }

    /// Whether accesses that all have these `attachments` could break them among themselves: by a scope
    /// that is also one that they do not alias, or by a write under a `!tbaa` tag for constant memory.
    pub(super) fn excludes_itself(&mut self, attachments: &[(&str, Span)], writes: bool) -> Result<bool> {
        let node = |kind: &str| attachments.iter().find(|attachment| attachment.0 == kind).map(|it| it.1);
        if writes && node("!tbaa").is_some_and(|tag| self.is_constant_tag(tag)) {
            return Ok(true);
        }
        let Some((own, others)) = node("!alias.scope").zip(node("!noalias")) else { return Ok(false) };
        Ok(!self.scopes(own)?.is_disjoint(&*self.scopes(others)?))
    }

    fn is_constant_tag(&self, tag: Span) -> bool {
        let base = |node: Span| self.fields(node).next().filter(|first| first.kind == Kind::Node);
        // The flag ends a scalar tag, follows the offset of a path, and in the newer format follows the size.
        let position = match base(tag).and_then(|base| self.outline.node(base.text())) {
            None => 2,
            Some(ty) if base(ty).is_none() => 3,
            Some(_) => 4,
        };
        self.fields(tag).nth(position).is_some_and(|flag| matches!(flag.text(), "1" | "true"))
    }

    /// The digests of the nodes that the list at `span` names.
    fn scopes(&mut self, span: Span) -> Result<Rc<FxHashSet<u64>>> {
        if let Some(known) = self.digests.scopes.get(&span.start) {
            return Ok(known.clone());
        }
        let scopes =
            self.fields(span).map(|scope| self.metadata_digest(scope.span())).collect::<Result<_>>()?;
        Ok(self.digests.scopes.entry(span.start).or_insert(Rc::new(scopes)).clone())
    }

    /// A cursor at the value of each field of the metadata node at `span`.
    fn fields(&self, span: Span) -> impl Iterator<Item = Cursor<'a>> + use<'a> {
        let is_value = |at: &Cursor| {
            matches!(at.kind, Kind::Node | Kind::String | Kind::Int) || matches!(at.word(), "true" | "false")
        };
        Cursor::each(self.text, span).filter(is_value)
    }

    /// A digest of the tokens at `span` and of the nodes that they name, whatever their numbers.
    pub(super) fn metadata_digest(&mut self, span: Span) -> Result<u64> {
        self.digest_tokens(span).map(|(digest, _)| digest)
    }

    /// Also tells whether the digest holds only within this function.
    pub(super) fn digest_tokens(&mut self, span: Span) -> Result<(u64, bool)> {
        self.visit(span, |reader| {
            let (mut hasher, mut is_local) = (DefaultHasher::new(), false);
            while reader.cursor.kind != Kind::End {
                let (kind, token) = (reader.cursor.kind, reader.cursor.take());
                match (kind == Kind::Node).then(|| reader.outline.node(token)).flatten() {
                    Some(node) => {
                        let (digest, is_own) = reader.digest_node(node)?;
                        hasher.write_u64(digest);
                        is_local |= is_own;
                    }
                    // Debug information promises nothing, and leads to much of the module.
                    None if token.starts_with("!DI") => reader.cursor.skip()?,
                    None => token.hash(&mut hasher),
                }
            }
            Ok((hasher.finish(), is_local))
        })
    }

    fn digest_node(&mut self, node: Span) -> Result<(u64, bool)> {
        let Digests { shared, local, .. } = &mut self.digests;
        if let Some(&digest) = shared.get(&node.start) {
            return Ok((digest, false));
        }
        if let Some(&digest) = local.get(&node.start) {
            return Ok((digest, true));
        }
        // A node that leads back to itself finds its number, and so is as good as `distinct`.
        let number = local.len() as u64;
        local.insert(node.start, number);
        let (contents, is_local) = self.nested(|reader| reader.digest_tokens(node))?;
        let is_distinct = self.text[node.range()].starts_with("distinct");
        let Digests { shared, local, .. } = &mut self.digests;
        if is_local || is_distinct {
            let digest = contents ^ number;
            local.insert(node.start, digest);
            return Ok((digest, true));
        }
        local.remove(&node.start);
        shared.insert(node.start, contents);
        Ok((contents, false))
    }
}
