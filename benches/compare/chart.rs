//! The table of times as a dot chart: speed against nvcc, on a logarithmic axis.

use crate::contender::Contender::{self, *};
use crate::results::factor;
use crate::row::Row;

const WIDTH: f64 = 980.0;
const LEFT: f64 = 360.0;
const TOP: f64 = 72.0;
const ROW_HEIGHT: f64 = 28.0;
const AXIS: std::ops::Range<f64> = 0.4..20_000.0;
/// Colours that stay apart under every common colour blindness.
const SERIES: [(Contender, &str); 5] = [
    (Ccache, "#999999"),
    (Sccache, "#cc79a7"),
    (Clang, "#009e73"),
    (CudriveClang, "#d55e00"),
    (CudriveNvidia, "#0072b2"),
];

fn x(speed: f64) -> f64 {
    let share = (speed.clamp(AXIS.start, AXIS.end) / AXIS.start).log(AXIS.end / AXIS.start);
    (LEFT + share * (WIDTH - LEFT - 20.0)).round()
}

fn text(x: f64, y: f64, attributes: &str, words: &str) -> String {
    format!(r#"<text x="{x}" y="{y}" dy="4" {attributes}>{words}</text>"#)
}

fn line(from: (f64, f64), to: (f64, f64), colour: &str) -> String {
    format!(
        r#"<path d="M{} {}L{} {}" stroke="{colour}"/>"#,
        from.0, from.1, to.0, to.1
    )
}

fn dot(x: f64, y: f64, (contender, colour): (Contender, &str)) -> String {
    let (radius, fill) = if contender.is_cudrive() {
        (5, colour)
    } else {
        (4, "none")
    };
    format!(
        r#"<circle cx="{x}" cy="{y}" r="{radius}" fill="{fill}" stroke="{colour}" stroke-width="1.5"/>"#
    )
}

fn legend() -> impl Iterator<Item = String> {
    SERIES
        .into_iter()
        .rev()
        .zip(0..)
        .flat_map(|(series, place)| {
            let x = LEFT + 125.0 * f64::from(place);
            [
                dot(x, 20.0, series),
                text(x + 10.0, 20.0, "", &series.0.to_string()),
            ]
        })
}

fn grid(bottom: f64) -> impl Iterator<Item = String> {
    [1.0, 3.0, 10.0, 100.0, 1000.0]
        .into_iter()
        .flat_map(move |speed| {
            let colour = if speed == 1.0 { "#444" } else { "#ddd" };
            let label = text(
                x(speed),
                TOP - 26.0,
                r#"text-anchor="middle""#,
                &format!("{speed}x"),
            );
            [
                line((x(speed), TOP - 16.0), (x(speed), bottom), colour),
                label,
            ]
        })
}

/// Sets the series a little apart, so that of two with one speed neither hides the other.
fn lift(contender: Contender) -> f64 {
    let place = SERIES.iter().position(|series| series.0 == contender);
    place.map_or(0.0, |place| 3.0 * (place as f64 - 2.0))
}

/// The row's name, its dots, and to their right the figure of cudrive's faster front end.
fn plot(row: &Row, y: f64) -> Vec<String> {
    let speeds: Vec<_> = SERIES
        .into_iter()
        .filter_map(|series| Some((row.speed(series.0, Nvcc)?, series)))
        .collect();
    let mut marks = vec![
        text(12.0, y, "", &row.work),
        line((LEFT, y), (WIDTH - 20.0, y), "#eee"),
    ];
    marks.extend(
        speeds
            .iter()
            .map(|&(speed, series)| dot(x(speed), y + lift(series.0), series)),
    );
    let rightmost = speeds
        .iter()
        .map(|&(speed, _)| x(speed))
        .fold(0.0, f64::max);
    let ours = speeds
        .iter()
        .filter(|(_, (contender, _))| contender.is_cudrive());
    if let Some((speed, (_, colour))) = ours.max_by(|a, b| a.0.total_cmp(&b.0)) {
        marks.push(text(
            rightmost + 10.0,
            y,
            &format!(r#"fill="{colour}""#),
            &factor(*speed),
        ));
    }
    marks
}

pub fn svg(rows: &[&Row]) -> String {
    let y = |index: usize| TOP + ROW_HEIGHT * index as f64;
    let height = y(rows.len());
    let mut parts = vec![
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="12">"#
        ),
        r#"<rect width="100%" height="100%" fill="white"/>"#.into(),
        text(
            12.0,
            20.0,
            r#"font-weight="bold""#,
            "Speed against nvcc (right is faster)",
        ),
    ];
    parts.extend(legend().chain(grid(height - 12.0)));
    parts.extend(
        rows.iter()
            .enumerate()
            .flat_map(|(index, row)| plot(row, y(index))),
    );
    parts.push("</svg>\n".into());
    parts.join("\n")
}
