//! The page that `explain` writes, as text and in a browser.

use std::os::unix::fs::MetadataExt;

use crate::support::{Scratch, lanefold, tool};

const WRONG_PAIR: &str = "
define <2 x i8> @src(<2 x i8> %a) {
  %r = shufflevector <2 x i8> %a, <2 x i8> <i8 7, i8 42>, <2 x i32> <i32 1, i32 3>
  ret <2 x i8> %r
}
define <2 x i8> @tgt(<2 x i8> %a) {
  %r = shufflevector <2 x i8> %a, <2 x i8> <i8 7, i8 42>, <2 x i32> <i32 1, i32 2>
  ret <2 x i8> %r
}";

const HOSTILE_NAMES: &str = r#"
define <2 x i64> @"</h2><script>document.title = 'run'</script>"(<2 x i64> %"\22><img src=x>") {
  %"<u>" = shufflevector <2 x i64> %"\22><img src=x>", <2 x i64> poison, <2 x i32> <i32 1, i32 0>
  ret <2 x i64> %"<u>"
}"#;

fn demo_page(function: &str) -> String {
    lanefold(&["explain", "-", "--function", function])
        .stdin(lanefold(&["demo", "--source"]).stdout())
        .stdout()
}

#[test]
fn a_fold_is_drawn_with_its_remarks_costs_and_machine_code() {
    let page = demo_page("reversed_product");
    for text in
        ["proved", "3 lane moves, cost", "0 lane moves, cost", "<small>removed</small>", "pshufd", "mulps"]
    {
        assert!(page.contains(text), "no {text}");
    }
    assert_eq!(page.matches("<path ").count(), 3 * 4);
    assert!(!page.contains("src=") && !page.contains("http") && !page.contains("url("));
}

#[test]
fn a_wrong_pair_shows_its_values_and_marks_the_lane() {
    let page = lanefold(&["explain", "-"]).stdin(WRONG_PAIR).exits(1).stdout;
    let lanes = page.split("<i ").skip(1).filter_map(|lane| lane.split_once("</i>")?.0.split_once('>'));
    let marked: Vec<&str> =
        lanes.filter(|(attributes, _)| attributes.contains("wrong")).map(|lane| lane.1).collect();
    assert_eq!(marked, ["42", "7"]);
}

#[test]
fn names_stay_text() {
    let page = lanefold(&["explain", "-"]).stdin(HOSTILE_NAMES).stdout();
    assert!(page.contains("&lt;/h2&gt;&lt;script&gt;"));
    assert_eq!(page.matches("<script>").count(), 1);
    assert!(!page.contains("<img") && !page.contains("<u>"));
}

/// Opens `page` in Chromium, and returns the value of the JavaScript `expression` there.
fn evaluate(page: &str, expression: &str) -> String {
    let scratch = Scratch::new();
    let probe = format!("<script>document.title = {expression};</script></body>");
    let path = scratch.write("page.html", page.replace("</body>", &probe));
    let flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
                 --disable-component-update --disable-sync --window-size=1440,900 --dump-dom";
    let mut flags: Vec<&str> = flags.split(' ').collect();
    // Chromium will not start its sandbox as root.
    if path.metadata().unwrap().uid() == 0 {
        flags.push("--no-sandbox");
    }
    let profile = format!("--user-data-dir={}", scratch.path("profile").display());
    let document = tool("chromium", &flags).arg(profile).arg(format!("file://{}", path.display())).stdout();
    document.split_once("<title>").unwrap().1.split_once("</title>").unwrap().0.to_owned()
}

#[test]
#[ignore = "needs chromium"]
fn pointing_at_a_lane_lights_its_whole_path() {
    let point = "(document.querySelectorAll('.lanes')[2].firstChild.dispatchEvent(new Event('pointerover', { bubbles: true })),
        [...document.querySelectorAll('i.lit')].map(lane => lane.textContent + '@' + [...lane.parentNode.children].indexOf(lane))
        + ' ' + document.querySelectorAll('path.lit').length)";
    // From %a through its reversal and the product, and back to the last lane of the result.
    assert_eq!(evaluate(&demo_page("reversed_product"), point), "a3@3,a3@0,a3@0,a3@3,a3@3 2");
}

#[test]
#[ignore = "needs chromium"]
fn thirty_two_lanes_fit_side_by_side_with_whole_labels() {
    let reversal = (0..32).rev().map(|lane| format!("i32 {lane}")).collect::<Vec<_>>().join(", ");
    let step = |at: usize| {
        format!(
            "%r{at} = shufflevector <32 x i8> %v{at}, <32 x i8> poison, <32 x i32> <{reversal}>
             %v{} = add <32 x i8> %r{at}, %r{at}\n",
            at + 1
        )
    };
    let body: String = (0..50).map(step).collect();
    let text = format!("define <32 x i8> @long(<32 x i8> %v0) {{\n{body}ret <32 x i8> %v50\n}}");
    let faults = "[
        [...document.querySelectorAll('html, .drawing, .lanes i')].filter(it => it.scrollWidth > it.clientWidth).length,
        new Set([...document.querySelectorAll('.side')].map(side => side.offsetTop)).size,
    ]";
    assert_eq!(evaluate(&lanefold(&["explain", "-"]).stdin(text).stdout(), faults), "0,1");
}
