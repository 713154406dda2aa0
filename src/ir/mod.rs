//! A small SSA vector IR whose meaning is that of LLVM's language reference.
//!
//! A [`Function`] is self-contained: it carries its data layout and the globals that it reads, and
//! its [`Type`]s compare equal across modules. What lanefold does not model is kept as
//! [`Op::Opaque`], which states only the instruction's operands, successors and effects.

mod attributes;
mod builder;
mod cfg;
mod constant;
mod eval;
mod function;
mod intrinsic;
mod lane_op;
mod layout;
mod op;
mod predicate;
mod promise;
mod types;
mod verify;

pub use attributes::{Attributes, Extension, FloatClasses, Slot};
pub use builder::{Builder, Literal};
pub use cfg::Cfg;
pub use constant::{Constant, Global, Lane};
pub(crate) use eval::Format;
pub use eval::{Evaluation, Latitude, Operation};
pub use function::{Block, BlockData, Function, Linkage, Origin, Source, Span, Value, ValueData};
pub(crate) use function::{Definition, Definitions, Markup, Mention, Referent};
pub(crate) use intrinsic::Footprint;
pub use intrinsic::{Family, Intrinsic, LaneSource, Prototype, Rounding, TestFlag};
pub use lane_op::{Flags, LaneOp, Signature, Syntax};
pub(crate) use layout::Address;
pub use layout::DataLayout;
pub use op::{Align, Effects, Mask, Op, Opaque, Path, Routine};
pub use predicate::{FloatPredicate, IntPredicate};
pub use promise::{Promise, Risks};
pub use types::{Aggregate, Scalar, Shape, Symbol, Type};
pub use verify::{VerifyError, verify};
