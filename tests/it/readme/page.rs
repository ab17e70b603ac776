//! Reads the code out of a page of the manual.

use std::path::Path;

use crate::support::repository;

/// A Markdown page, split into its fenced blocks of code and the rest.
pub struct Page {
    /// The language and the text of each block.
    pub blocks: Vec<(String, String)>,
    pub prose: String,
}

impl Page {
    pub fn read(path: impl AsRef<Path>) -> Self {
        let text = fs_err::read_to_string(repository(path)).unwrap();
        let (mut blocks, mut prose) = (Vec::new(), String::new());
        for (at, piece) in text.split("\n```").enumerate() {
            match piece.split_once('\n') {
                Some((language, code)) if at % 2 == 1 => {
                    blocks.push((language.into(), code.into()))
                }
                _ => prose += piece,
            }
        }
        Self { blocks, prose }
    }

    /// The one block in `language`.
    #[track_caller]
    pub fn block(&self, language: &str) -> &str {
        let found = Vec::from_iter(self.blocks.iter().filter(|it| it.0 == language));
        assert_eq!(found.len(), 1, "blocks of {language}");
        &found[0].1
    }

    /// The lines of the `sh` blocks, without their comments. No other block may hold commands.
    #[track_caller]
    pub fn commands(&self) -> Vec<&str> {
        let indented = self.prose.lines().find(|line| line.starts_with("    "));
        assert_eq!(indented, None, "code belongs in a block with a language");
        let mut commands = Vec::new();
        for (language, code) in &self.blocks {
            match language.as_str() {
                "sh" => commands.extend(code.lines().map(without_comment)),
                "text" | "toml" => assert!(!code.contains("$ "), "a command in {code}"),
                _ => panic!("a block of `{language}` may hold commands that no test runs"),
            }
        }
        commands.retain(|line| !line.is_empty());
        commands
    }

    /// The pieces of code that stand within sentences. Those in tables only label a row.
    pub fn spans(&self) -> impl Iterator<Item = &str> {
        let sentences = self.prose.lines().filter(|line| !line.starts_with('|'));
        sentences.flat_map(|line| line.split('`').skip(1).step_by(2))
    }
}

fn without_comment(line: &str) -> &str {
    line.split_once(" #").map_or(line, |it| it.0).trim()
}
