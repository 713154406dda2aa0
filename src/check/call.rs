//! Calls one function on given arguments, natively where that is safe.

use super::argument::parameter_names;
use super::concrete::{Chooser, Place, Run, Seen, Supply};
use super::input::{Buffer, Input, Kind, origin};
use super::interpret::Stop;
use super::native::Image;
use super::program::{Program, lane_types};
use super::safe::lane_positions;
use super::sample::Sampler;
use super::{Argument, Reason, Typed};
use crate::codegen::Jit;
use crate::ir::{Function, Lane};
use crate::target::Target;

/// The steps that the interpreter takes before it gives up, which is some seconds' worth.
const FUEL: u64 = 1 << 28;

/// What a call has done. A lane that is poison or undef is given as such, whatever bits it had.
#[derive(Clone, Debug)]
pub struct Called {
    /// What it returned.
    pub result: Typed,
    /// The name of each parameter that has a buffer of its own, and what that holds afterwards.
    pub buffers: Vec<(String, Typed)>,
    /// Why it ran only in the interpreter, if it did.
    pub not_run: Option<String>,
}

/// Why a call was not made.
#[derive(Clone, Debug, thiserror::Error)]
pub enum CallError {
    /// There are too many or too few arguments.
    #[error("it takes {0} arguments")]
    Count(usize),
    /// The argument for this parameter is at fault in this way.
    #[error("the argument for {0} {1}")]
    Argument(String, &'static str),
    /// The call would meet this undefined behaviour.
    #[error("these arguments lead to undefined behaviour: {0}")]
    Undefined(&'static str),
    /// The interpreter cannot follow the call to its end.
    #[error(transparent)]
    Unknown(#[from] Reason),
}

/// Calls `function` in the interpreter, and then, if that shows it to be safe, on this machine.
pub fn call(function: &Function, arguments: &[Argument]) -> Result<Called, CallError> {
    let (program, names) = (Program::new(function)?, parameter_names(function));
    let mut input = input(&program, arguments, &names)?;
    let owners = input.buffers.len();
    let supply = Supply::Growing(&mut input, &mut Sampler::new(&[], 0));
    let run = Run::new(&program, supply, Chooser::Source(&[]), FUEL);
    match run.stop() {
        Some(Stop::Undefined(fault)) => return Err(CallError::Undefined(fault)),
        Some(Stop::Unmodelled(what)) => return Err(Reason::Unmodelled(what).into()),
        Some(Stop::OutOfFuel) => return Err(Reason::Endless.into()),
        None => {}
    }
    let jit = Jit::compile(&[function], Target::host()).map_err(|error| error.to_string());
    let image = jit.and_then(|jit| Image::after(&jit, 0, function, &input, &run));
    let lane = |place, seen: Seen| image.as_ref().map_or(seen.lane(), |image| image.lane(place, &seen));
    let at = |place| lane(place, run.at(place, &input));
    let lanes = (0..lane_types(function.result).count()).map(|index| at(Place::Result(index))).collect();
    let owning = names
        .into_iter()
        .zip(arguments)
        .filter(|(_, it)| matches!(it, Argument::Buffer(..) | Argument::Zeros));
    let contents = |((name, argument), buffer): ((String, &Argument), usize)| match argument {
        Argument::Buffer(Typed { ty, .. }, _) => {
            let offsets =
                lane_positions(&function.layout, *ty).map(|(position, ty)| (position as i64 / 8, ty));
            let lanes = offsets.map(|(offset, ty)| {
                lane(Place::Memory(buffer, offset), run.stored(&input, buffer, offset, ty))
            });
            (name, Typed { ty: *ty, lanes: lanes.collect() })
        }
        _ => (name, Typed::of_buffer(&input.buffers[buffer], |offset| at(Place::Memory(buffer, offset)))),
    };
    let buffers = owning.zip(0..owners).map(contents).collect();
    Ok(Called { result: Typed { ty: function.result, lanes }, buffers, not_run: image.err() })
}

fn input(program: &Program, arguments: &[Argument], names: &[String]) -> Result<Input, CallError> {
    if arguments.len() != names.len() {
        return Err(CallError::Count(names.len()));
    }
    let (mut input, mut origins) = (Input::default(), Vec::new());
    for ((argument, (ty, _)), name) in arguments.iter().zip(program.params()).zip(names) {
        let fault = |fault| CallError::Argument(name.clone(), fault);
        let (buffer, offset) = match argument {
            Argument::Value(value) if value.ty != ty || value.lanes.len() != lane_types(ty).count() => {
                return Err(fault("has the wrong type"));
            }
            Argument::Value(value) if value.lanes.contains(&Lane::Undef) => {
                return Err(fault("may not be undef"));
            }
            Argument::Value(value) => {
                if lane_types(ty).zip(&value.lanes).any(|(ty, lane)| ty.is_pointer() && lane.bits() > Some(0))
                {
                    return Err(fault("may not be a bare address"));
                }
                input.arguments.extend(&value.lanes);
                origins.push(None);
                continue;
            }
            _ if ty.is_vector() || !ty.lane().is_some_and(|lane| lane.is_pointer()) => {
                return Err(fault("is no pointer"));
            }
            Argument::Buffer(contents, offset) => {
                let buffer = contents.to_buffer(&program.function.layout);
                (input.add(buffer.ok_or_else(|| fault("must hold numbers of whole bytes"))?), *offset)
            }
            Argument::Zeros => (input.add(Buffer::new(Kind::Elastic)), 0),
            Argument::Shared(position, offset) => {
                let shared = origins.get(*position).copied().flatten();
                (shared.ok_or_else(|| fault("must name an earlier argument that has a buffer"))?, *offset)
            }
        };
        if u64::from(offset) >= origin(0) / 2 {
            return Err(fault("lies too far from its buffer"));
        }
        input.arguments.push(Lane::Bits((buffer + u64::from(offset)).into()));
        origins.push(Some(buffer));
    }
    Ok(input)
}
