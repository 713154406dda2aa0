//! `lanefold explain`: one self-contained page that draws each function before and after.
//!
//! All markup goes through `maud`, which escapes it, so names from the input stay text.

mod drawing;
mod lanes;

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use maud::{DOCTYPE, Markup, PreEscaped, html};
use rayon::prelude::*;

use super::input::{Input, Selection};
use super::table::counted;
use super::{Failure, Outcome, emit, output, pairs};
use crate::check::{self, Verdict};
use crate::codegen::Code;
use crate::combine::{self, Fate};
use crate::ir::Function;
use crate::target::{Cost, Target};
use drawing::Drawing;

/// Draw where each lane goes, before and after.
///
/// If the file has @src/@tgt pairs, those are drawn, and a wrong one with the values on which it
/// fails. Otherwise each function that moves lanes is drawn beside its fold.
#[derive(clap::Args)]
#[group(skip)]
#[command(after_help = "\
Examples:
  lanefold explain kernels.ll -o kernels.html
  lanefold explain kernels.ll --function cross --target aarch64 -o cross.html")]
pub struct Args {
    /// LLVM IR, or - for standard input
    file: PathBuf,
    /// Write the page here instead of to standard output
    #[arg(short, long, value_name = "OUT.html")]
    output: Option<PathBuf>,
    /// x86-64-v2, x86-64-v3, aarch64 or native [default: from the module's triple]
    #[arg(long)]
    target: Option<Target>,
    #[command(flatten)]
    selection: Selection,
}

/// One function's part of the page.
struct Section {
    title: String,
    body: Markup,
    is_wrong: bool,
}

pub fn run(args: Args) -> Result<Outcome, Failure> {
    if args.output.is_none() && io::stdout().is_terminal() {
        return Err(Failure::new("a web page is not for a terminal; name a file with -o"));
    }
    let input = Input::read(&args.file)?;
    let target = args.target.unwrap_or_else(|| Target::for_triple(input.module.triple()));
    let mut functions = args.selection.functions(&input)?;
    let rewrites = pairs::rewrites(&input.module, &args.selection);
    let sections = if rewrites.is_empty() {
        functions.retain(|function| function.lane_moves() > 0 || !args.selection.names.is_empty());
        draw_each(&functions, |function| fold(function, target))
    } else {
        draw_each(&rewrites, |(source, rewrite)| {
            compare(Drawing::new(source), Some(Drawing::new(rewrite)), None, target)
        })
    };
    if sections.is_empty() {
        anstream::eprintln!("warning: no function of {} moves lanes, so nothing is drawn", input.name);
    }
    input.warn_if_unoptimised(&args.selection);
    let outcome =
        if sections.iter().any(|section| section.is_wrong) { Outcome::Wrong } else { Outcome::Fine };
    output::conclude(args.output.as_deref(), page(&input.name, target, &sections).into_string(), outcome)
}

fn draw_each<T: Sync>(subjects: &[T], draw: impl Fn(&T) -> Section + Sync) -> Vec<Section> {
    let bar = output::progress(subjects.len(), "drawing");
    subjects.par_iter().map(&draw).inspect(|_| bar.inc(1)).collect()
}

/// A function beside its fold, with each remark at the instruction that it is about.
fn fold(function: &Function, target: Target) -> Section {
    let folded =
        combine::fold(function, &combine::Options { remarks: true, ..combine::Options::new(target) });
    let (mut before, mut after) = (Drawing::new(function), folded.function.as_ref().map(Drawing::new));
    for remark in &folded.remarks {
        let removed = remark.fate == Fate::Removed;
        let side = after.as_mut().filter(|_| !removed).unwrap_or(&mut before);
        side.remarks.insert(remark.value, remark);
    }
    compare(before, after, Some([folded.before, folded.after]).filter(|costs| costs[0] > Cost::FREE), target)
}

/// Two drawings side by side under their verdict, or one alone.
fn compare<'f>(
    mut before: Drawing<'f>,
    mut after: Option<Drawing<'f>>,
    costs: Option<[Cost; 2]>,
    target: Target,
) -> Section {
    let options = check::Options { hardware: false, ..check::Options::default() };
    let verdict =
        after.as_ref().map(|after| check::refines(before.function, after.function, &options).verdict);
    if let (Some(Verdict::Wrong(example)), Some(after)) = (&verdict, &mut after) {
        for (drawing, values) in [&mut before, after].into_iter().zip(&example.values) {
            drawing.values = values.iter().map(|(value, lanes)| (value, lanes.clone())).collect();
            drawing.wrong = example.difference.as_ref().filter(|it| it.buffer.is_none()).map(|it| it.lane);
        }
    }
    let name = |drawing: &Drawing| output::demangle(&drawing.function.name).into_owned();
    let title = match &after {
        Some(after) if after.function.name != before.function.name => {
            format!("{} → {}", name(&before), name(after))
        }
        _ => name(&before),
    };
    let columns = before.columns().max(after.as_ref().map_or(1, Drawing::columns));
    let body = html! {
        @match &verdict {
            None => p { "Unchanged." },
            Some(Verdict::Wrong(example)) => {
                p { strong.wrong { "wrong" } ": " (example.broken) ". The lanes hold their values on an input that shows it." }
                details { summary { "The input and both results, as text" } pre { (example) } }
            }
            Some(verdict) => p { strong { (verdict) } },
        }
        div.sides style={ "--columns:" (columns) } {
            (side(if after.is_some() { "Before" } else { "As given" }, &before, columns, costs.map(|it| it[0]), target))
            @if let Some(after) = &after { (side("After", after, columns, costs.map(|it| it[1]), target)) }
        }
    };
    Section { title, body, is_wrong: matches!(verdict, Some(Verdict::Wrong(_))) }
}

fn side(heading: &str, drawing: &Drawing, columns: usize, cost: Option<Cost>, target: Target) -> Markup {
    let instructions = Code::compile(drawing.function, target)
        .map(|code| emit::listing(&code).into_iter().filter(|line| line.is_instruction).collect::<Vec<_>>());
    html! {
        div.side {
            h3 {
                (heading) " "
                span { (counted(drawing.function.lane_moves(), "lane move")) @if let Some(cost) = cost { ", cost " (cost) } }
            }
            (drawing.render(columns))
            @match instructions {
                Ok(lines) => details open[lines.len() <= 40] {
                    summary { (counted(lines.len(), "instruction")) " for " (target) }
                    pre { @for line in lines { (format_args!("{:4x}  {}\n", line.offset, line.text)) } }
                },
                Err(error) => p { "No machine code: " (error) },
            }
        }
    }
}

fn page(file: &str, target: Target, sections: &[Section]) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (file) " · lanefold" }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                header {
                    h1 { (file) }
                    p {
                        "Each box is a lane. Its letter and hue name the input that it goes back to, and its number \
                         and shade the lane of that input. Round boxes are computed, and take after their earliest \
                         input; × is poison. Point at a lane to light its path, and click to hold it. Costs are in \
                         simple instructions on " (target) "."
                    }
                    @if sections.len() > 1 {
                        nav { @for (index, section) in sections.iter().enumerate() { a href={ "#f" (index) } { (section.title) } } }
                    }
                }
                @if sections.is_empty() { p { "No function here moves lanes." } }
                @for (index, section) in sections.iter().enumerate() {
                    section id={ "f" (index) } { h2 { (section.title) } (section.body) }
                }
                script { (PreEscaped(include_str!("page.js"))) }
            }
        }
    }
}
