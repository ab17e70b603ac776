//! The times that matter most to a user, as a chart: speed against nvcc, on a logarithmic axis.

use crate::contender::Contender::{self, *};
use crate::results::factor;
use crate::row::Row;

const WIDTH: f64 = 860.0;
const LEFT: f64 = 310.0;
const TOP: f64 = 76.0;
const BAR: f64 = 13.0;
const AXIS: std::ops::Range<f64> = 0.7..600.0;
/// Colours that stay apart under every common colour blindness.
const SERIES: [(Contender, &str, &str); 4] = [
    (CudriveNvidia, "#0072b2", "cudrive"),
    (CudriveClang, "#d55e00", "cudrive with clang"),
    (Ccache, "#777777", "ccache"),
    (Sccache, "#cc79a7", "sccache"),
];

/// Each heading, and below it the work of each row with the reader's name for it.
#[rustfmt::skip]
const GROUPS: [(&str, &[(&str, &str)]); 3] = [
    ("Nothing is cached", &[
        ("CMake project, clean build", "A CMake project of 20 files"),
        ("heavy project header, no cache", "One file with heavy headers"),
    ]),
    ("A kernel was edited", &[
        ("small kernel, kernel edited", "A small file"),
        ("heavy project header, kernel edited", "One file with heavy headers"),
        ("PyTorch extension, kernel edited", "A PyTorch extension"),
    ]),
    ("The CMake project was built before", &[
        ("CMake project, second checkout, no setting", "In another checkout"),
        ("CMake project, second checkout, base directory", "The same with a base directory"),
        ("CMake project, new machine, shared cache", "On another machine, with a shared cache"),
        ("CMake project, new machine, distant shared cache", "The same, 20 ms from the server"),
    ]),
];

fn x(speed: f64) -> f64 {
    let share = (speed.clamp(AXIS.start, AXIS.end) / AXIS.start).log(AXIS.end / AXIS.start);
    (LEFT + share * (WIDTH - LEFT - 20.0)).round()
}

fn text(x: f64, y: f64, attributes: &str, words: &str) -> String {
    format!(r#"<text x="{x}" y="{y}" dy="4" {attributes}>{words}</text>"#)
}

fn bar(x: f64, y: f64, width: f64, colour: &str) -> String {
    let (top, height) = (y - BAR / 2.0 + 1.0, BAR - 2.0);
    format!(r#"<rect x="{x}" y="{top}" width="{width}" height="{height}" fill="{colour}"/>"#)
}

fn legend() -> Vec<String> {
    let mut x = LEFT + 60.0;
    let entry = |(_, colour, name): (Contender, &str, &str)| {
        let marks = [bar(x, 20.0, BAR, colour), text(x + 18.0, 20.0, "", name)];
        x += 40.0 + 7.0 * name.len() as f64;
        marks
    };
    SERIES.map(entry).concat()
}

fn grid(bottom: f64) -> Vec<String> {
    let rule = |(speed, colour, label): (f64, &str, &str)| {
        let (x, top) = (x(speed), TOP - 14.0);
        [
            format!(r#"<path d="M{x} {top}V{bottom}" stroke="{colour}"/>"#),
            text(x, top - 10.0, r#"text-anchor="middle""#, label),
        ]
    };
    let (dark, light) = ("#444", "#ddd");
    let rules = [
        (1.0, dark, "nvcc"),
        (10.0, light, "10x"),
        (100.0, light, "100x"),
    ];
    rules.map(rule).concat()
}

/// Draws a row's bars from `top` down. Each begins at nvcc's speed. Returns where they end.
fn plot(row: &Row, name: &str, top: f64, marks: &mut Vec<String>) -> f64 {
    let mut y = top;
    for (contender, colour, _) in SERIES {
        if let Some(speed) = row.speed(contender, Nvcc) {
            let (start, end) = (x(speed.min(1.0)), x(speed.max(1.0)));
            marks.push(bar(start, y, (end - start).max(1.0), colour));
            marks.push(text(end + 5.0, y, r#"font-size="11""#, &factor(speed)));
            y += BAR;
        }
    }
    marks.push(text(24.0, (top + y - BAR) / 2.0, "", name));
    y
}

pub fn svg(rows: &[Row]) -> String {
    const BOLD: &str = r#"font-weight="bold""#;
    let (mut y, mut marks) = (TOP, Vec::new());
    for (heading, works) in GROUPS {
        marks.push(text(12.0, y, BOLD, heading));
        y += 20.0;
        for (work, name) in works {
            let row = rows.iter().find(|row| row.work == *work).expect(work);
            y = plot(row, name, y, &mut marks) + 10.0;
        }
        y += 6.0;
    }
    let head = vec![
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {y}" font-family="sans-serif" font-size="13">"#
        ),
        r#"<rect width="100%" height="100%" fill="white"/>"#.into(),
        text(12.0, 20.0, BOLD, "Times faster than nvcc, on a log scale"),
    ];
    let parts = [head, legend(), grid(y - 16.0), marks];
    parts.concat().join("\n") + "\n</svg>\n"
}
