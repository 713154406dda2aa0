//! How a compiled function receives its arguments and returns its result.

use cranelift_codegen::ir::{self as clif, AbiParam, ArgumentPurpose, InstBuilder, types};
use cranelift_codegen::isa::TargetIsa;
use target_lexicon::Architecture;

use super::Error;
use super::access::Region;
use super::graph::Role;
use super::integer::sign_extended;
use super::lanes::{Lanes, register_type, truncated};
use super::lower::Lowering;
use super::memory::Pointer;
use super::node::Node;
use super::symbol::linker_name;
use crate::ir::{Attributes, Extension, Function, Scalar, Slot, Type, Value};

/// A calling convention.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Convention {
    /// The platform's C convention, for pointers, scalars and 128-bit vectors.
    C,
    /// `extern "C" fn(arguments: *const u8, result: *mut u8)`, for any function.
    ///
    /// The arguments lie as the struct [`Function::packed_arguments`] and the result as its own type,
    /// both by the function's data layout. Neither need be aligned.
    Packed,
}

impl Convention {
    /// [`Self::C`] if Cranelift can pass the function's signature as C does, and else [`Self::Packed`].
    pub fn of(function: &Function, isa: &dyn TargetIsa) -> Self {
        if c_signature(function, isa).is_some() { Self::C } else { Self::Packed }
    }

    /// The symbol for `function`. One that is not called as its type says gets another name, so that
    /// a caller who expects otherwise fails to link.
    pub fn symbol(self, function: &Function) -> String {
        format!("{}{}", linker_name(&function.name), if self == Self::Packed { ".packed" } else { "" })
    }

    pub(super) fn signature(
        self,
        function: &Function,
        isa: &dyn TargetIsa,
    ) -> Result<clif::Signature, Error> {
        let mut types = function.params.iter().map(|&param| function[param].ty).chain([function.result]);
        if let Some(ty) = types.find(|ty| !ty.is_modelled()) {
            return Err(Error::Type(ty));
        }
        match self {
            Self::C => c_signature(function, isa).ok_or(Error::Signature),
            Self::Packed => {
                let params = vec![AbiParam::new(types::I64); 2];
                Ok(clif::Signature { params, returns: Vec::new(), call_conv: isa.default_call_conv() })
            }
        }
    }
}

fn c_signature(function: &Function, isa: &dyn TargetIsa) -> Option<clif::Signature> {
    let pass =
        |ty, slot| c_parameter(ty, function.attributes.get(&slot).unwrap_or(&Attributes::default()), isa);
    let params: Vec<_> = function
        .params
        .iter()
        .map(|&param| pass(function[param].ty, Slot::Value(param)))
        .collect::<Option<_>>()?;
    let returns =
        if function.result == Type::Void { Vec::new() } else { vec![pass(function.result, Slot::Return)?] };
    let struct_returns = params.iter().filter(|param| param.purpose == ArgumentPurpose::StructReturn).count();
    let is_standard = function.has_c_convention
        && (struct_returns == 0 || struct_returns + returns.len() == 1)
        && passes_longs(&params, &returns, isa);
    is_standard.then(|| clif::Signature { params, returns, call_conv: isa.default_call_conv() })
}

fn is_x86(isa: &dyn TargetIsa) -> bool {
    isa.triple().architecture == Architecture::X86_64
}

/// On x86, Cranelift agrees with C about an `i128` only while the six argument registers last.
fn passes_longs(params: &[AbiParam], returns: &[AbiParam], isa: &dyn TargetIsa) -> bool {
    let has_long = params.iter().chain(returns).any(|param| param.value_type == types::I128);
    let ints = params.iter().map(|param| param.value_type).filter(|ty| ty.is_int());
    let fit = ints.map(|ty| ty.bytes().div_ceil(8)).sum::<u32>() <= 6;
    !has_long || !is_x86(isa) || fit && isa.flags().enable_llvm_abi_extensions()
}

fn c_parameter(ty: Type, attributes: &Attributes, isa: &dyn TargetIsa) -> Option<AbiParam> {
    let register = register_type(ty.shape()?);
    let param = match ty {
        Type::Scalar(Scalar::Half) => AbiParam::new(types::F16),

        Type::Scalar(_) => AbiParam::new(register),
        Type::Vector(lane, count)
            if register.is_vector() && lane != Scalar::BOOL && lane.bits() * count == 128 =>
        {
            AbiParam::new(register)
        }
        _ => return None,
    };
    match (attributes.byval, attributes.extension) {
        // Cranelift passes a struct on the stack only on x86, and aligns it to eight bytes.
        (Some(size), _) => {
            (is_x86(isa) && attributes.align.bytes() <= 8 && size > 0).then_some(AbiParam::special(
                types::I64,
                ArgumentPurpose::StructArgument(u32::try_from(size.next_multiple_of(8)).ok()?),
            ))
        }
        _ if attributes.sret => Some(AbiParam::special(types::I64, ArgumentPurpose::StructReturn)),
        (_, Some(Extension::Zero)) if register.is_int() => Some(param.uext()),
        (_, Some(Extension::Sign)) if register.is_int() => Some(param.sext()),
        _ => Some(param),
    }
}

impl<'g> Lowering<'g> {
    pub(super) fn receive_arguments(
        &mut self,
        convention: Convention,
        entry: clif::Block,
    ) -> Result<(), Error> {
        let (graph, function) = (self.graph, self.function);
        let registers: Vec<clif::Value> = graph.with_func(|func| {
            let clif::function::FunctionStencil { signature, dfg, .. } = &mut func.stencil;
            signature.params.iter().map(|param| dfg.append_block_param(entry, param.value_type)).collect()
        });
        let packed = |index: usize| Pointer::new(graph.node(registers[index]), Region::Shared);
        self.result = (convention == Convention::Packed).then(|| packed(1));
        let arguments = function.packed_arguments();
        for (index, &param) in function.params.iter().enumerate() {
            if !self.uses.is_live(param) {
                continue;
            }
            let ty = function[param].ty;
            self.values[param] = match (convention, ty.shape()) {
                (Convention::C, Some(shape)) => {
                    // C says nothing about a register's bits above an integer.
                    let register = graph.node(registers[index]).cast(register_type(shape));
                    [Lanes::new(shape, [truncated(register, shape.lane.bits())])].into()
                }
                _ => {
                    let offset = function
                        .layout
                        .field_offset(arguments, index as u32)
                        .ok_or(Error::Type(arguments))?;
                    packed(0).at(offset).load_value(ty, &function.layout)
                }
            };
            self.receive_pointer(param, convention)?;
        }
        Ok(())
    }

    /// Notes what `param` may point to, and makes the copy that `byval` promises where C has not.
    fn receive_pointer(&mut self, param: Value, convention: Convention) -> Result<(), Error> {
        self.regions[param] = Region::Shared;
        let Some(attributes) = self.function.attributes.get(&Slot::Value(param)) else { return Ok(()) };
        if attributes.noalias {
            self.regions[param] = Region::Private(param);
        }
        if let Some(size) = attributes.byval.filter(|_| convention == Convention::Packed) {
            let original = Pointer::new(self.scalar(param), Region::Unknown);
            let copy = self.allocate(param, size, attributes.align)?;
            Pointer::new(copy, self.regions[param]).copy_from(original, size);
            self.values[param] = [Lanes::scalar(Scalar::PTR, copy)].into();
        }
        Ok(())
    }

    /// Returns `value`.
    pub(super) fn leave(&self, value: Option<Value>) {
        let mut returned = None;
        match (value, self.result) {
            (Some(value), Some(result)) => {
                result.store_value(&self.leaves(value), self.function.result, &self.function.layout)
            }
            (Some(value), None) => returned = Some(self.in_c_register(&self.lanes(value)).value),
            (None, _) => {}
        }
        self.graph.append(Role::Pinned, |cursor| cursor.ins().return_(returned.as_slice()));
    }

    fn in_c_register(&self, result: &Lanes<'g>) -> Node<'g> {
        let param = self.graph.with_func(|func| func.signature.returns[0]);
        match param.extension {
            clif::ArgumentExtension::Sext => sign_extended(result.registers[0], result.shape.bits()),
            _ => result.registers[0].cast(param.value_type),
        }
    }
}
