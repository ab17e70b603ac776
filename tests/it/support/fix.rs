//! Takes the fix that cudrive printed, so that a test can paste it as a user would.

use super::{CUDRIVE, Cmd, Output, Sandbox};

/// A printed fix, or a part of one. Its alternatives are a line each, best first.
#[derive(Debug, Clone)]
pub struct Fix(String);

impl Output {
    /// The fix of the first finding with this code, from a JSON report, a text report or a failed
    /// compile. Give the code as a literal: `diagnosis::ledger` looks for it in the tests' source.
    #[track_caller]
    pub fn fix(&self, code: &str) -> Fix {
        let found = match serde_json::from_str(&self.stdout) {
            Ok(report) => in_json(&report, code),
            Err(_) => in_text(&self.stdout, code).or_else(|| in_text(&self.stderr, code)),
        };
        match found {
            Some(text) => Fix(text),
            None => panic!("no finding {code} with a fix: {self:?}"),
        }
    }

    /// The fix under an error that is no finding, and so has no code.
    #[track_caller]
    pub fn fix_of_error(&self) -> Fix {
        match self.stderr.split_once("\n  fix: ") {
            Some((_, text)) => Fix(text.to_owned()),
            None => panic!("no fix: {self:?}"),
        }
    }
}

fn in_json(report: &serde_json::Value, code: &str) -> Option<String> {
    let mut findings = report["findings"].as_array()?.iter();
    let found = findings.find(|finding| finding["code"] == code)?;
    Some(found["fix"].as_str()?.to_owned())
}

fn in_text(text: &str, code: &str) -> Option<String> {
    let (_, below) = text.split_once(&format!(" [{code}]\n"))?;
    let mut lines = below.lines();
    let first = lines.next()?.trim_start().strip_prefix("fix: ")?;
    let rest = lines.map_while(|line| line.starts_with(' ').then(|| line.trim_start()));
    Some(Vec::from_iter([first].into_iter().chain(rest)).join("\n"))
}

impl Fix {
    /// The first alternative, whole.
    pub fn line(&self) -> &str {
        self.0.lines().next().unwrap_or_default()
    }

    /// The rest of the line after the first `words`: `after("use ")` of `use -ccbin g++-12`.
    #[track_caller]
    pub fn after(&self, words: &str) -> &str {
        &self.starting_at(words)[words.len()..]
    }

    /// The rest of the line from the first `words` on: `starting_at("--toolkit")`.
    #[track_caller]
    pub fn starting_at(&self, words: &str) -> &str {
        let Some(start) = self.0.find(words) else {
            panic!("no `{words}` in {self:?}");
        };
        self.0[start..].lines().next().unwrap_or_default()
    }

    /// What stands between the first two backquotes.
    #[track_caller]
    pub fn quoted(&self) -> &str {
        self.after("`").split('`').next().unwrap_or_default()
    }

    /// A command line after the edit `remove X` or `write X in place of Y`.
    #[track_caller]
    pub fn applied_to(&self, line: &str) -> String {
        let removal = || Some(("", self.line().strip_prefix("remove ")?));
        let exchange = || {
            Some((
                self.line().strip_prefix("write ")?,
                self.after("in place of "),
            ))
        };
        match removal().or_else(exchange) {
            Some((new, old)) if line.contains(old) => line.replacen(old, new, 1),
            _ => panic!("{self:?} is no edit of `{line}`"),
        }
    }

    /// The suggestion in `did you mean X?`.
    #[track_caller]
    pub fn guess(&self) -> &str {
        self.after("did you mean ").trim_end_matches('?')
    }
}

impl Sandbox {
    /// Lines typed into a shell that stops at the first failure, and has `cudrive` on its PATH.
    pub fn paste(&self, lines: &str) -> Cmd<'_> {
        let bin = self.root().join("typed");
        if !bin.exists() {
            fs_err::create_dir(&bin).unwrap();
            fs_err::os::unix::fs::symlink(CUDRIVE, bin.join("cudrive")).unwrap();
        }
        let script = format!("PATH=$PATH:$1; shift\n{lines}");
        self.command("/bin/sh", "-ec")
            .args([&script, "sh"])
            .arg(bin)
    }
}
