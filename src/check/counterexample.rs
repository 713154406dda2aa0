//! An input on which two runs differ, as data and as text.

use std::fmt;

use cranelift_entity::SecondaryMap;

use super::argument::parameter_names;
use super::concrete::{Place, Run};
use super::input::{Input, Kind, origin};
use super::judge::Mismatch;
use super::native::Image;
use super::program::{Program, lane_types};
use super::testing::Case;
use super::{Argument, Typed};
use crate::ir::{Lane, Scalar, Value};
use crate::text;

/// The most lanes of a result that are shown around the one that differs.
const WINDOW: usize = 16;

/// An input on which the target does what the source may not.
///
/// For a fault of the code generator, the source is the interpreter and the target the hardware.
#[derive(Clone, Debug)]
pub struct Counterexample {
    /// Which promise is broken.
    pub broken: Broken,
    /// The names of the source and the target.
    pub functions: [String; 2],
    /// The name of each parameter, with its `%`, and its argument.
    pub arguments: Vec<(String, Argument)>,
    /// The globals, and the buffers that only a pointer in memory or in a vector reaches, by name.
    pub memory: Vec<(String, Typed)>,
    /// What differs, unless the target is undefined.
    pub difference: Option<Difference>,
    /// The lanes of each value of the source and the target when it was last computed, which are
    /// poison if it never was.
    pub values: [SecondaryMap<Value, Vec<Lane>>; 2],
}

/// How a target fails to refine its source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Broken {
    /// It gives a different value.
    Value,
    /// It gives poison where the source does not.
    Poison,
    /// It gives undef where the source cannot give every value.
    Undef,
    /// It has this undefined behaviour, and the source none.
    Undefined(&'static str),
    /// Compiled code gives a value that the interpreter does not, or writes where it should not.
    Hardware,
}

/// The result, or the final contents of a buffer, on both sides.
#[derive(Clone, Debug)]
pub struct Difference {
    /// The name of the buffer, or `None` for the result.
    pub buffer: Option<String>,
    /// What the source leaves.
    pub source: Typed,
    /// What the target leaves.
    pub target: Typed,
    /// A lane in which the target does not refine the source.
    pub lane: usize,
}

impl Counterexample {
    pub(super) fn of_rewrite(programs: &[Program], case: &Case, mismatch: Mismatch) -> Self {
        let sides = [0, 1].map(|side| (&programs[side], &case.runs[side]));
        let lanes = |place| sides.map(|(_, run)| run.at(place, &case.input).lane());
        Self::new(sides, &case.input, mismatch.broken, mismatch.place, lanes)
    }

    pub(super) fn of_codegen(
        program: &Program,
        input: &Input,
        run: &Run,
        image: &Image,
        place: Option<Place>,
    ) -> Self {
        let lanes = |place| [run.at(place, input).lane(), image.lane(place, &run.at(place, input))];
        Self::new([(program, run); 2], input, Broken::Hardware, place, lanes)
    }

    fn new(
        sides: [(&Program, &Run); 2],
        input: &Input,
        broken: Broken,
        place: Option<Place>,
        lanes: impl Fn(Place) -> [Lane; 2],
    ) -> Self {
        let (program, parameters) = (sides[0].0, parameter_names(sides[0].0.original));
        let initial = |index: usize| {
            let buffer = &input.buffers[index];
            Typed::of_buffer(buffer, |offset| buffer.lane(offset, buffer.elements().0))
        };
        let arguments = Argument::all(program, input, initial);
        let owner = |buffer: usize| {
            let firsts = program
                .params()
                .scan(0, |next, (ty, _)| Some(std::mem::replace(next, *next + lane_types(ty).count())));
            let owns = |(first, argument): (usize, &Argument)| {
                matches!(argument, Argument::Buffer(..))
                    && input.pointee(input.arguments[first]).is_some_and(|(it, _)| it == buffer)
            };
            firsts.zip(&arguments).position(owns)
        };
        let name = |buffer: usize| match (&input.buffers[buffer].kind, owner(buffer)) {
            (Kind::Global(global), _) => format!("@{}", global.name),
            (_, Some(position)) => parameters[position].clone(),
            _ => format!("address {}", origin(buffer).wrapping_add_signed(input.buffers[buffer].start)),
        };
        let difference = place.and_then(|place| {
            let (buffer, lane, [source, target]) = match place {
                Place::Result(lane) => {
                    let (ty, count) = (program.function.result, lane_types(program.function.result).count());
                    let side = |side: usize| Typed {
                        ty,
                        lanes: (0..count).map(|index| lanes(Place::Result(index))[side]).collect(),
                    };
                    (None, lane, [0, 1].map(side))
                }
                Place::Memory(index, offset) => {
                    let buffer = &input.buffers[index];
                    let side = |side: usize| {
                        Typed::of_buffer(buffer, |offset| lanes(Place::Memory(index, offset))[side])
                    };
                    (
                        Some(name(index)),
                        buffer.elements().1.position(|other| other == offset)?,
                        [0, 1].map(side),
                    )
                }
                Place::Passed(_) => return None,
            };
            Some(Difference { buffer, source, target, lane })
        });
        let others = (0..input.buffers.len())
            .filter(|&index| owner(index).is_none() && !input.buffers[index].bytes.is_empty());
        Self {
            broken,
            functions: sides.map(|(program, _)| program.original.name.to_string()),
            memory: others.map(|index| (name(index), initial(index))).collect(),
            arguments: parameters.iter().cloned().zip(arguments).collect(),
            difference,
            values: sides.map(|(program, run)| {
                program.original.values.keys().map(|value| (value, run.value(program, value))).collect()
            }),
        }
    }
}

impl fmt::Display for Broken {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Value => f.write_str("the target gives a different value"),
            Self::Poison => f.write_str("the target gives poison where the source does not"),
            Self::Undef => f.write_str("the target gives undef where the source does not"),
            Self::Undefined(fault) => write!(f, "the target has new undefined behaviour: {fault}"),
            Self::Hardware => f.write_str("the compiled code disagrees with the interpreter"),
        }
    }
}

/// The broken promise on a line of its own, then the input and both sides lane by lane.
impl fmt::Display for Counterexample {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.broken)?;
        for (name, argument) in &self.arguments {
            write!(f, "\n  {name} = {argument}")?;
        }
        for (name, contents) in &self.memory {
            write!(f, "\n  {name} holds {contents}")?;
        }
        let sides =
            if self.broken == Broken::Hardware { ["interpreter", "hardware"] } else { ["source", "target"] };
        self.difference.iter().try_for_each(|difference| difference.write(sides, f))
    }
}

impl Difference {
    fn write(&self, sides: [&str; 2], f: &mut fmt::Formatter) -> fmt::Result {
        let first = self.lane / WINDOW * WINDOW;
        let text = |ty: Scalar, lane| text::print_constant(ty.into(), &[lane]).to_string();
        let lanes = self.source.lanes.iter().zip(&self.target.lanes).zip(self.source.ty.lanes());
        let cells = |(index, ((&source, &target), ty)): (usize, _)| {
            [index.to_string(), text(ty, source), text(ty, target)]
        };
        let mut rows = vec![["lane", sides[0], sides[1]].map(String::from)];
        rows.extend(lanes.enumerate().skip(first).take(WINDOW).map(cells));
        let [a, b, c] = [0, 1, 2].map(|column| rows.iter().map(|row| row[column].len()).max().unwrap_or(0));
        match &self.buffer {
            Some(name) => write!(f, "\n  afterwards, {name} holds {}:", self.source.ty)?,
            None => write!(f, "\n  the result, {}:", self.source.ty)?,
        }
        for (number, [lane, source, target]) in rows.iter().enumerate() {
            let mark = if number == 1 + self.lane - first { "  <- differs" } else { "" };
            write!(f, "\n    {lane:>a$}  {source:>b$}  {target:>c$}{mark}")?;
        }
        Ok(())
    }
}
