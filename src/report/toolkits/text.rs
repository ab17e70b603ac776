//! The toolkits as a table.

use super::{ListedToolkit, ToolkitList};
use crate::report::text::{BOLD, printable, table};

impl ListedToolkit {
    fn row(&self, all: &[Self]) -> [String; 8] {
        let unknown = || "?".to_owned();
        let ends = self.targets.first().zip(self.targets.last());
        [
            if self.selected { "*" } else { "" }.to_owned(),
            // Two updates may have one compiler.
            match self.update {
                Some(update)
                    if all.iter().any(|it| {
                        it.version == self.version && it.update.is_some_and(|other| other != update)
                    }) =>
                {
                    format!("{} ({update})", self.version)
                }
                _ => self.version.to_string(),
            },
            self.layout.to_string(),
            if self.has_nvcc {
                self.frontend.to_string()
            } else {
                "clang (no nvcc)".to_owned()
            },
            ends.map_or_else(unknown, |(first, last)| {
                format!("sm_{}..{}", first.number, last.number)
            }),
            self.ptx.map_or_else(unknown, |ptx| ptx.to_string()),
            self.origin.clone(),
            self.root.display().to_string(),
        ]
    }
}

impl ToolkitList {
    pub fn text(&self) -> String {
        let heading = [
            "",
            "VERSION",
            "LAYOUT",
            "FRONT END",
            "TARGETS",
            "PTX",
            "FROM",
            "ROOT",
        ]
        .map(String::from);
        let rows: Vec<_> = [heading]
            .into_iter()
            .chain(self.toolkits.iter().map(|it| it.row(&self.toolkits)))
            .collect();
        let mark_selected = |line: &str| {
            if line.starts_with('*') {
                format!("{BOLD}{line}{BOLD:#}\n")
            } else {
                format!("{line}\n")
            }
        };
        let toolkits = (rows.len() > 1).then(|| table(&rows).lines().map(mark_selected).collect());
        let quirks = self.toolkits.iter().filter_map(|toolkit| {
            let own = toolkit
                .quirks
                .iter()
                .filter(|quirk| quirk.depends_on_release);
            let ids: Vec<&str> = own.map(|quirk| quirk.id).collect();
            (!ids.is_empty()).then(|| format!("{}: {}", toolkit.version, ids.join(" ")))
        });
        let mixed = self
            .toolkits
            .iter()
            .filter(|toolkit| !toolkit.mismatched.is_empty());
        let mixed =
            mixed.map(|toolkit| format!("{}: {}", toolkit.version, toolkit.mismatched.join(" ")));
        let skipped = self.skipped.iter().map(|skipped| skipped.line.clone());
        let sections = [
            toolkits,
            section("Quirks (`cudrive doctor` explains them)", quirks),
            section("Components of another release", mixed),
            section("Skipped", skipped),
        ];
        sections
            .into_iter()
            .flatten()
            .collect::<Vec<String>>()
            .join("\n")
    }
}

fn section(title: &str, lines: impl Iterator<Item = String>) -> Option<String> {
    let lines: String = lines
        .map(|line| format!("   {}\n", printable(&line)))
        .collect();
    (!lines.is_empty()).then(|| format!("{BOLD}{title}{BOLD:#}\n{lines}"))
}
