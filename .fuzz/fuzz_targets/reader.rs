//! No text makes the reader panic, and whatever it accepts it accepts again after printing.

#![no_main]

use lanefold::ir::Function;
use lanefold::text;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let _ = text::parse_typed_constant(text);
    let mut module = match text::parse(text) {
        Ok(module) => module,
        Err(error) => return assert!(text.get(error.span.range()).is_some(), "{error} marks no text"),
    };
    assert_eq!(module.to_string(), text);
    text::print_functions(&module.functions.iter().collect::<Vec<_>>());

    module.functions.iter_mut().for_each(Function::mark_edited);
    let printed = module.to_string();
    let reread = text::parse(printed.as_str()).unwrap_or_else(|error| panic!("{error}\n{printed}"));
    let sizes = |functions: &[Function]| functions.iter().map(|it| it.insts().count()).collect::<Vec<_>>();
    assert_eq!(sizes(&reread.functions), sizes(&module.functions), "{printed}");
});
