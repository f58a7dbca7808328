//! Makes the README's pictures: `cargo test --test all screenshot -- --ignored`

use crate::rig::{Site, *};
use teamctl::model::{Colour, Frame};
use unicode_width::UnicodeWidthChar;

const CELL: (usize, usize) = (8, 17);
const INK: &str = "#d8dee9";
const PAPER: &str = "#1b1f27";
const PALETTE: [&str; 8] = ["#3b4252", "#f2777a", "#99cc99", "#ffcc66", "#78a9e6", "#cc99cc", "#66cccc", INK];

fn colour(colour: Colour, default: &str) -> String {
    let level = |step: u8| if step == 0 { 0 } else { 55 + 40 * step };
    match colour {
        Colour::Default => default.into(),
        Colour::Indexed(index @ 0..16) => PALETTE[usize::from(index % 8)].into(),
        Colour::Indexed(index @ 16..232) => {
            format!("rgb({},{},{})", level((index - 16) / 36), level((index - 16) / 6 % 6), level((index - 16) % 6))
        }
        Colour::Indexed(index) => format!("rgb({0},{0},{0})", 8 + 10 * (index - 232)),
        Colour::Rgb(r, g, b) => format!("rgb({r},{g},{b})"),
    }
}

fn svg(frame: &Frame) -> String {
    let (width, height) = (usize::from(frame.size.columns + 2) * CELL.0, usize::from(frame.size.rows + 1) * CELL.1);
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 {width} {height}' font-size='13.3' xml:space='preserve' \
         font-family='DejaVu Sans Mono,Menlo,Consolas,monospace'>\n<rect width='100%' height='100%' rx='8' fill='{PAPER}'/>\n"
    );
    for (row, runs) in &frame.rows {
        let (mut x, y) = (CELL.0, usize::from(*row) * CELL.1 + CELL.1 / 2);
        for (look, text) in runs {
            let has = |sgr: u16| look.attributes & (1 << sgr) != 0;
            let (fg, bg) = (colour(look.fg, INK), colour(look.bg, PAPER));
            let (fg, bg) = if has(7) { (bg, fg) } else { (fg, bg) };
            let length = text.chars().filter_map(|c| c.width()).sum::<usize>() * CELL.0;
            if bg != PAPER {
                svg += &format!("<rect x='{x}' y='{y}' width='{length}' height='{}' fill='{bg}'/>", CELL.1);
            }
            let style = [(1, " font-weight='bold'"), (2, " opacity='.55'")]
                .map(|(sgr, style)| if has(sgr) { style } else { "" })
                .concat();
            if !text.trim().is_empty() {
                let text = text.replace('&', "&amp;").replace('<', "&lt;");
                svg += &format!("<text x='{x}' y='{}' textLength='{length}' fill='{fg}'{style}>{text}</text>", y + 13);
            }
            x += length;
        }
        svg += "\n";
    }
    svg + "</svg>\n"
}

#[test]
#[ignore = "rewrites docs/dashboard.svg"]
fn screenshot() {
    let rig = Rig::new("");
    let tty = rig.terminal(&["demo", "--dir", "sidebar"], Size { columns: 170, rows: 36 });
    tty.shows("FE builds it");
    tty.shows("FE still has the correction");
    tty.shows("bottom-1 right-1");
    let picture = svg(&tty.frame());
    tty.press("q");
    assert_eq!(tty.exit(), Some(0));
    std::fs::write(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/dashboard.svg"), picture).unwrap();
}

#[test]
#[ignore = "rewrites docs/web.png"]
fn screenshot_of_the_web_view() {
    let rig = Rig::new("");
    let site = Site::of(rig.teamctl(&["demo", "--web", "--no-open", "--dir", "sidebar"]));
    let browser = site.browser();
    browser.resize(1100, 760);
    browser.shows("FE builds it");
    browser.shows("FE still has the correction");
    browser.until("document.querySelector('.ask button:enabled')?.tagName");
    browser.save_picture(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/web.png").as_ref());
}
