//! A profile on one screen.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};

use super::facts;
use super::labels::{self, Labels, common_directory, elided};
use crate::profile::{Profile, Total};
use crate::report::text::{BOLD, printable};
use crate::text::{duration, percent, share};

const BAR: Style = AnsiColor::Blue.on_default();
const BAR_WIDTH: usize = 24;
/// The characters of the chart of cores over time.
const CHART_WIDTH: u32 = 48;
const MAX_LABEL_WIDTH: usize = 46;
/// The width of the topics' names below the charts.
const MARGIN: usize = "Critical path  ".len();
/// The most bars of each chart. One more row sums up the rest.
const FILES: usize = 6;
const TOOLS: usize = 5;
const TARGETS: usize = 5;

/// Bars under a title.
struct Chart {
    title: String,
    /// The label and the CPU time of each bar, longest first.
    bars: Vec<(String, f64)>,
    /// How many more there are, and their CPU time.
    rest: (usize, f64),
}

/// The text above the findings. It is empty if no step ran.
pub fn render(profile: &Profile) -> String {
    if profile.total.steps == 0 {
        return String::new();
    }
    let labels = Labels::of(profile);
    let mut text = String::new();
    for (at, line) in facts::headline(profile).iter().enumerate() {
        let style = if at == 0 { BOLD } else { Style::new() };
        let _ = writeln!(text, "{style}{line}{style:#}");
    }
    let mut charts = vec![
        files(profile, &labels),
        Chart::new("By tool", &profile.tools, TOOLS, |it| it.name().into()),
        Chart::new("By target", &profile.targets, TARGETS, labels::target),
    ];
    if profile.targets.iter().all(|(target, _)| target.is_none()) {
        charts.pop();
    }
    let all_bars = charts.iter().flat_map(|chart| &chart.bars);
    let width = (all_bars.map(|(label, _)| label.chars().count())).fold(MARGIN - 2, usize::max);
    text.push('\n');
    text.extend(charts.iter().map(|it| it.render(width, profile.total.work)));
    let _ = writeln!(
        text,
        "\n{BOLD}{:MARGIN$}{BOLD:#}start {BAR}{}{BAR:#} end",
        "Load",
        cores_over_time(profile)
    );
    for (mut name, lines) in facts::topics(profile, &labels) {
        for line in lines {
            let _ = writeln!(text, "{BOLD}{name:MARGIN$}{BOLD:#}{}", printable(&line));
            name = "";
        }
    }
    text
}

fn files(profile: &Profile, labels: &Labels) -> Chart {
    let mut chart = Chart::new("Slowest files", &profile.files, FILES, |file| {
        printable(labels.file(file))
    });
    let names = Vec::from_iter(chart.bars.iter().map(|(name, _)| name.as_str()));
    if names.iter().any(|it| it.chars().count() > MAX_LABEL_WIDTH) {
        let directory = common_directory(&names).to_owned();
        (chart.title).extend((!directory.is_empty()).then(|| format!(", in {directory}")));
        for (name, _) in &mut chart.bars {
            *name = elided(&name[directory.len()..], MAX_LABEL_WIDTH);
        }
    }
    for (name, _) in &mut chart.bars {
        // At the start of a line, GitHub's runner would take such a name for a command.
        if name.trim_start().starts_with("::") {
            name.insert_str(0, "./");
        }
    }
    chart
}

impl Chart {
    fn new<K: Copy>(
        title: &str,
        totals: &[(K, Total)],
        most: usize,
        label: impl Fn(K) -> String,
    ) -> Self {
        // A row that sums up one bar might as well be that bar.
        let (shown, rest) = totals.split_at(if totals.len() > most + 1 {
            most
        } else {
            totals.len()
        });
        Self {
            title: title.into(),
            bars: Vec::from_iter(shown.iter().map(|(key, total)| (label(*key), total.work))),
            rest: (rest.len(), rest.iter().map(|(_, total)| total.work).sum()),
        }
    }

    fn render(&self, width: usize, whole: f64) -> String {
        let longest = self.bars.first().map_or(0.0, |(_, seconds)| *seconds);
        let row = |label: &str, bar: &str, seconds| {
            let (time, part) = (duration(seconds), percent(seconds, whole));
            format!("  {label:width$}  {BAR}{bar:BAR_WIDTH$}{BAR:#} {time:>11} {part:>4}\n")
        };
        let mut text = format!("{BOLD}{}{BOLD:#}\n", self.title);
        for (label, seconds) in &self.bars {
            text += &row(label, &bar(share(*seconds, longest)), *seconds);
        }
        if let (count @ 1.., seconds) = self.rest {
            text += &row(&format!("{count} more"), "", seconds);
        }
        text
    }
}

/// A bar that fills `share` of its width, to an eighth of a character.
fn bar(share: f64) -> String {
    let eighths = ((share * (8 * BAR_WIDTH) as f64).round() as usize).max(1);
    "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8]
}

/// A character for each part of the build, as high as the share of the cores that was in use.
fn cores_over_time(profile: &Profile) -> String {
    const HEIGHTS: [char; 9] = ['_', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    let levels = profile.cores_in_use.averages(&profile.span, CHART_WIDTH);
    let highest = || levels.iter().copied().fold(0.0, f64::max);
    let full = profile.build.cores.map_or_else(highest, f64::from);
    let height = |&level: &f64| HEIGHTS[(8.0 * share(level, full)).round() as usize];
    levels.iter().map(height).collect()
}
