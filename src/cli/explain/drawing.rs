//! Draws one function: a row of lanes for each value, and wires for each move.
//!
//! A move repeats its operands as a thin strip just above it, so no wire crosses another row, however
//! long the function is. Each lane has its number in `data-lane` and its sources in `data-from`, from
//! which the page's script finds its path.

use maud::{Markup, html};
use rustc_hash::FxHashMap;

use super::lanes::{self, Ancestor, LaneData, Lanes, Making, Place};
use crate::combine::{Fate, Remark};
use crate::ir::{Function, Lane, Op, Scalar, Value};
use crate::text::{self, Listing};

/// The most instructions that are drawn, beyond which a browser gets slow and a reader lost.
const MOST_ROWS: usize = 1000;
/// The number of hues in the style sheet.
const HUES: usize = 6;

/// A function, and what to say beside its values.
pub struct Drawing<'a> {
    pub function: &'a Function,
    /// The remarks on its moves.
    pub remarks: FxHashMap<Value, &'a Remark>,
    /// What its lanes hold on a counterexample.
    pub values: FxHashMap<Value, Vec<Lane>>,
    /// The lane of the result that is wrong.
    pub wrong: Option<usize>,
}

impl<'a> Drawing<'a> {
    pub fn new(function: &'a Function) -> Self {
        Self { function, remarks: FxHashMap::default(), values: FxHashMap::default(), wrong: None }
    }

    /// The lanes in its longest row.
    pub fn columns(&self) -> usize {
        let count = |value| lanes::count(lanes::shown_type(self.function, value));
        self.rows().map(count).max().unwrap_or(0).min(Lanes::MOST)
    }

    /// The drawing, on a grid of `columns` lanes.
    pub fn render(&self, columns: usize) -> Markup {
        let function = self.function;
        let pen = Pen {
            drawing: self,
            lanes: Lanes::new(function, self.rows()),
            listing: Listing::new(function),
            columns,
        };
        let left_out = function.insts().count().saturating_sub(MOST_ROWS);
        let mut room = MOST_ROWS;
        html! {
            div.drawing.values[!self.values.is_empty()].narrow[columns > 16] {
                @for &param in &function.params { (pen.row(param)) }
                @for (block, data) in &function.blocks {
                    @if function.blocks.len() > 1 && room > 0 { div.block { (pen.listing.label(block)) ":" } }
                    @let shown = data.insts.len().min(room);
                    @for &inst in &data.insts[..shown] { (pen.row(inst)) }
                    @let () = room -= shown;
                }
                @if left_out > 0 { div.block { "and " (left_out) " more instructions" } }
            }
        }
    }

    fn rows(&self) -> impl Iterator<Item = Value> {
        self.function.params.iter().copied().chain(self.function.insts().take(MOST_ROWS))
    }
}

struct Pen<'a> {
    drawing: &'a Drawing<'a>,
    lanes: Lanes,
    listing: Listing<'a>,
    columns: usize,
}

impl Pen<'_> {
    fn row(&self, value: Value) -> Markup {
        let (function, lanes) = (self.drawing.function, self.lanes.of(value));
        let remark = self.drawing.remarks.get(&value);
        let text = match function[value].op {
            Op::Param(_) => format!("{} {}", function[value].ty, self.listing.operand(value)),
            _ => self.listing.instruction(value),
        };
        let hidden = lanes::count(lanes::shown_type(function, value)) - lanes.len();
        html! {
            @if !lanes.is_empty() {
                div.row.removed[remark.is_some_and(|remark| remark.fate == Fate::Removed)] {
                    div.text title=(text) {
                        @if let Some(remark) = remark { small { (remark) } }
                        @if hidden > 0 { small { (hidden) " more lanes are not drawn" } }
                        code { (self.summary(value)) }
                    }
                    div {
                        (self.wires(value))
                        div.lanes { @for lane in 0..lanes.len() { (self.lane(Place { value, lane })) } }
                    }
                }
            }
        }
    }

    /// The instruction without its types, flags and vector constants.
    fn summary(&self, value: Value) -> Markup {
        let function = self.drawing.function;
        let data = &function[value];
        let operand = |&arg: &Value| match function.constant(arg) {
            Some(constant) if constant.iter().all(|lane| lane.bits().is_none()) => None,
            Some(constant) if constant.len() > 1 => Some("‹…›".to_owned()),
            _ => Some(self.listing.operand(arg).to_string()),
        };
        let name = match &data.op {
            Op::Param(_) => return html! { b { (self.listing.operand(value)) } " " (data.ty) },
            Op::Lanewise(op) => op.name(),
            Op::Reduce(op) => &format!("reduce.{}", op.name()),
            Op::Intrinsic(intrinsic) => intrinsic.name.as_str(),
            Op::Opaque(opaque) => opaque.name.as_str(),
            Op::Shuffle(_) => "shuffle",
            Op::InsertElement | Op::InsertValue(_) => "insert",
            Op::ExtractElement | Op::ExtractValue(_) => "extract",
            Op::Bitcast => "bitcast",
            Op::Load(_) => "load",
            Op::Store(_) => "store",
            Op::Phi(_) => "phi",
            Op::Return => "ret",
            _ => "",
        };
        html! {
            @if lanes::shown(function, value) == value { b { (self.listing.operand(value)) } " = " }
            (name) " " (data.args.iter().filter_map(operand).collect::<Vec<_>>().join(", "))
        }
    }

    fn lane(&self, place: Place) -> Markup {
        let (function, lane) = (self.drawing.function, &self.lanes.of(place.value)[place.lane]);
        let values = self.drawing.values.get(&lanes::shown(function, place.value));
        let held = lane.known.or_else(|| values?.get(place.lane).copied());
        let label = match (held, lane.ancestor) {
            (Some(held), _) => html! { (number(lane.ty, held)) },
            (None, Some(Ancestor { input, lane, of })) => {
                html! { (char::from(b'a' + (input % 26) as u8)) @if of > 1 { sub { (lane) } } }
            }
            (None, None) => html! {},
        };
        let sources = lane.making.places().iter().filter_map(|&source| self.lanes.get(source));
        let sources: Vec<String> = sources.map(|source| source.id.to_string()).collect();
        let wrong = function[place.value].op == Op::Return && self.drawing.wrong == Some(place.lane);
        html! {
            i.computed[matches!(lane.making, Making::Computed(_))].poison[held == Some(Lane::Poison)].wrong[wrong]
                style=[colour(lane)] data-lane=(lane.id) data-from=[(!sources.is_empty()).then(|| sources.join(" "))]
                title=[held.map(|held| text::print_constant(lane.ty.into(), &[held]))] { (label) }
        }
    }

    /// The operands of a move side by side, and a wire from there to each of its lanes.
    fn wires(&self, value: Value) -> Markup {
        let lanes = self.lanes.of(value);
        let moved = lanes.iter().enumerate().filter(|(_, lane)| matches!(lane.making, Making::Moved(_)));
        let wires: Vec<(usize, Place)> =
            moved.flat_map(|(to, lane)| lane.making.places().iter().map(move |&from| (to, from))).collect();
        let data = &self.drawing.function[value];
        let mut operands = data.args.clone();
        operands.retain(|&mut operand| wires.iter().any(|(_, from)| from.value == operand));
        operands.dedup();
        let straight = operands.len() == 1 && wires.iter().all(|&(to, from)| from.lane == to);
        if wires.is_empty() || straight && !data.op.is_lane_move() {
            return html! {};
        }

        // Positions are in lanes of the result. A gap of half a lane parts two operands.
        let width =
            |operands: &[Value]| operands.iter().map(|&it| self.lanes.of(it).len() as f32 + 0.5).sum::<f32>();
        let scale = (self.columns as f32 / (width(&operands) - 0.5).max(1.0)).min(1.0);
        let left = |place: Place| {
            let before = operands.iter().take_while(|&&operand| operand != place.value).count();
            (width(&operands[..before]) + place.lane as f32) * scale
        };
        html! {
            svg viewBox={ "0 0 " (self.columns) " 10" } preserveAspectRatio="none" {
                @for &value in &operands { @for (lane, data) in self.lanes.of(value).iter().enumerate() {
                    @let x = left(Place { value, lane }) + 0.05 * scale;
                    rect x=(format_args!("{x:.2}")) width=(format_args!("{:.2}", 0.9 * scale)) height="1.6"
                        style=[colour(data)] data-lane=(data.id) {}
                } }
                @for &(to, from) in &wires { @if let Some(source) = self.lanes.get(from) {
                    @let (x, end) = (left(from) + scale / 2.0, to as f32 + 0.5);
                    path d=(format_args!("M{x:.2} 1.6C{x:.2} 6 {end} 5 {end} 10"))
                        style=[colour(source)] data-lane=(lanes[to].id) data-source=(source.id) {}
                } }
            }
        }
    }
}

/// The hue says which input a lane goes back to, and the shade which of its lanes.
fn colour(lane: &LaneData) -> Option<String> {
    let Ancestor { input, lane, of } = lane.ancestor?;
    let depth = if of > 1 { lane as f32 / (of - 1) as f32 } else { 0.5 };
    Some(format!("--hue:var(--h{});--depth:{depth:.2}", input % HUES))
}

/// A lane's value, short enough for its box.
fn number(ty: Scalar, lane: Lane) -> String {
    let float = |value: f64| match value.abs() {
        0.0 | 0.01..10_000.0 => format!("{}", (value * 100.0).round() / 100.0),
        _ => format!("{value:.0e}"),
    };
    match (ty, lane) {
        (_, Lane::Poison) => "×".into(),
        (_, Lane::Undef) => "?".into(),
        (Scalar::BOOL, Lane::Bits(bits)) => bits.to_string(),
        (Scalar::Half, Lane::Bits(bits)) => float(half::f16::from_bits(bits as u16).into()),
        (Scalar::Float, Lane::Bits(bits)) => float(f32::from_bits(bits as u32).into()),
        (Scalar::Double, Lane::Bits(bits)) => float(f64::from_bits(bits as u64)),
        _ => text::print_constant(ty.into(), &[lane]),
    }
}
