//! From the words of a command to its flags.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use bstr::ByteSlice;

use super::effect::{EffectSet, FlagEffect, ValueKind};
use super::flag::Flag;
use super::lookup::{Arity, FlagIndex};
use super::table;
use super::tool::Tool;

const UNKNOWN: EffectSet = EffectSet::of(&[FlagEffect::Untracked]);

/// The flags and operands of a command, in order. Together they hold every word once.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct FlagList(Vec<Flag>);

impl FlagList {
    /// `words` is without the program's name.
    pub fn parse(tool: Tool, words: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        let parser = FlagParser {
            index: FlagIndex::of(tool),
            tool: Some(tool),
        };
        Self(parser.all(&Vec::from_iter(words.into_iter().map(Into::into))))
    }

    /// Parses words that a compiler hands to the linker one by one.
    pub fn for_linker(words: &[OsString]) -> Self {
        Self(FlagParser::for_linker().all(words))
    }

    pub fn iter(&self) -> std::slice::Iter<'_, Flag> {
        self.0.iter()
    }

    /// Whether any flag has the effect.
    pub fn has(&self, effect: FlagEffect) -> bool {
        self.with(effect).next().is_some()
    }

    /// The flags that have the effect.
    pub fn with(&self, effect: FlagEffect) -> impl DoubleEndedIterator<Item = &Flag> {
        self.iter().filter(move |flag| flag.has(effect))
    }

    /// The words of the flags that `keep` accepts.
    pub fn words_where(&self, keep: impl Fn(&Flag) -> bool) -> Vec<OsString> {
        let kept = self.iter().filter(|flag| keep(flag));
        kept.flat_map(Flag::words).cloned().collect()
    }

    pub fn words(&self) -> Vec<OsString> {
        self.words_where(|_| true)
    }

    /// Whether the tool must write its output in place, not into scratch space.
    pub fn needs_real_output(&self) -> bool {
        self.iter().any(Flag::needs_real_output)
    }
}

impl IntoIterator for FlagList {
    type Item = Flag;
    type IntoIter = std::vec::IntoIter<Flag>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

/// Reads the words of one tool.
#[derive(Clone, Copy)]
struct FlagParser {
    index: &'static FlagIndex,
    /// `None` for the linker, which only a compiler starts.
    tool: Option<Tool>,
}

impl FlagParser {
    fn for_linker() -> Self {
        Self {
            index: FlagIndex::of_linker(),
            tool: None,
        }
    }

    fn all(self, words: &[OsString]) -> Vec<Flag> {
        let mut flags = Vec::with_capacity(words.len());
        let mut start = 0;
        while start < words.len() {
            let flag = self.first(&words[start..]);
            let length = flag.words.len();
            flags.push(Flag { start, ..flag });
            start += length;
        }
        flags
    }

    /// The flag that `words` begin with.
    fn first(self, words: &[OsString]) -> Flag {
        let word = words[0].as_bytes();
        let mut flag = Flag {
            name: "",
            words: vec![words[0].clone()],
            start: 0,
            value: None,
            value_kind: ValueKind::Unspecified,
            effects: EffectSet::default(),
            nested: Vec::new(),
        };
        let Some((spelling, rest)) = self.index.find(word) else {
            if word.starts_with(b"-") {
                (flag.effects, flag.value) = (self.effects_without_row(word), after_equals(word));
            } else {
                flag.value = Some(words[0].clone());
            }
            return flag;
        };
        (flag.name, flag.effects) = (spelling.name, spelling.row.effects);
        flag.value_kind = spelling.row.value;
        let inner = match flag.value_kind {
            ValueKind::Flags => Some(self),
            ValueKind::LinkerFlags => Some(Self::for_linker()),
            _ => None,
        };
        match (spelling.arity, inner) {
            (Arity::Switch, _) => {}
            (Arity::NextWord | Arity::FamilyThenWord, Some(inner)) => inner.carry(&mut flag, words),
            (Arity::AfterEquals, Some(inner)) => inner.nest(&mut flag, &[owned(rest)]),
            (_, Some(inner)) => {
                let items = word.split_str(",").skip(1);
                inner.nest(&mut flag, &Vec::from_iter(items.map(owned)));
            }
            (Arity::Family, _) => flag.value = after_equals(word),
            (Arity::AfterEquals, _) => flag.value = Some(owned(rest)),
            (Arity::JoinedOrNextWord, _) if !rest.is_empty() => {
                flag.value = Some(owned(rest.strip_prefix(b"=").unwrap_or(rest)));
            }
            _ => self.take_value(&mut flag, words.get(1)),
        }
        flag
    }

    fn take_value(self, flag: &mut Flag, next: Option<&OsString>) {
        flag.words.extend(next.cloned());
        flag.value = next.cloned();
        match next.map(|word| word.as_bytes()) {
            // A tool expands `@file` before it looks for values.
            Some(word @ [b'@', ..]) if let Some((spelling, _)) = self.index.find(word) => {
                flag.effects = flag.effects.union(spelling.row.effects).union(UNKNOWN);
            }
            Some(_) => {}
            None => flag.effects = flag.effects.union(UNKNOWN),
        }
    }

    /// Reads `-Xclang FLAG`, or `-Xclang FLAG -Xclang VALUE` if that flag takes a value.
    fn carry(self, carrier: &mut Flag, words: &[OsString]) {
        let carried = match words {
            [first, flag, second, value, ..] if first == second => {
                vec![flag.clone(), value.clone()]
            }
            [_, flag, ..] => vec![flag.clone()],
            _ => return self.take_value(carrier, None),
        };
        let nested = self.first(&carried);
        let shared = match carrier.has(FlagEffect::NamesItsPass) {
            true => EffectSet::HAZARDS,
            false => EffectSet::HAZARDS.union(EffectSet::REASONS_TO_DROP),
        };
        carrier.effects = carrier.effects.union(nested.effects.intersection(shared));
        carrier.words = words[..2 * nested.words.len()].to_vec();
        carrier.nested = vec![nested];
    }

    /// Reads the flags within one word, as in `-Wp,FLAG,FLAG` and `-Xclang=FLAG`.
    fn nest(self, list: &mut Flag, items: &[OsString]) {
        list.nested = self.all(items);
        for nested in &list.nested {
            let hazards = nested.effects.intersection(EffectSet::HAZARDS);
            list.effects = list.effects.union(hazards);
        }
    }

    /// The effects of a flag that no row spells. gcc takes `--name` for `-name` and for `-fname`.
    fn effects_without_row(self, word: &[u8]) -> EffectSet {
        let hazards_of = |start: &[u8], name: &[u8]| {
            let effects = self.index.find(&[start, name].concat())?.0.row.effects;
            let reads = EffectSet::of(&[FlagEffect::ReadsFile]);
            Some(effects.intersection(EffectSet::HAZARDS.union(reads)))
        };
        match (self.tool, word) {
            (Some(tool), [b'-', b'-', name @ ..]) if tool.is_compiler() => {
                let as_feature = hazards_of(b"-f", name).unwrap_or_default();
                hazards_of(b"-", name).unwrap_or(UNKNOWN).union(as_feature)
            }
            (Some(Tool::Cicc), _) if table::may_ask_cicc_for_ir(word) => {
                UNKNOWN.union(EffectSet::of(&[FlagEffect::WritesIr]))
            }
            _ => UNKNOWN,
        }
    }
}

fn owned(text: &[u8]) -> OsString {
    OsStr::from_bytes(text).to_owned()
}

fn after_equals(word: &[u8]) -> Option<OsString> {
    word.split_once_str("=").map(|(_, value)| owned(value))
}

#[cfg(test)]
mod tests {
    use super::FlagEffect::*;
    use super::Tool::{Cicc, Compiler, Cudafe, Ptxas};
    use super::*;

    fn parse(tool: Tool, line: &str) -> FlagList {
        FlagList::parse(tool, line.split(' '))
    }

    #[test]
    fn a_value_is_joined_or_the_next_word() {
        let flags = parse(Compiler, "-Ia -I -g --include=b -std=c++17 k.cu -O2");
        let values = flags.iter().map(|flag| flag.value()?.to_str());
        let expected = ["a", "-g", "b", "c++17", "k.cu"].map(Some);
        assert!(values.eq(expected.into_iter().chain([None])));
        assert!(!flags.has(Debug));
        let operands = flags.iter().filter(|flag| flag.is_operand());
        assert!(operands.map(Flag::span).eq(std::iter::once(5..6)));
    }

    #[test]
    fn a_flag_is_found_in_a_list_and_in_its_long_spelling() {
        for line in [
            "-Wp,-DX,-MD,k.d",
            "--specs=x",
            "--stack-usage",
            "-Wl,-z,now,-Map=k",
            "-Xclang -ftime-trace",
            "-I @more",
        ] {
            assert!(parse(Compiler, line).needs_real_output(), "{line}");
        }
        for line in ["-DLIST=a,-MD", "-Wp,-DX", "--std=c++17", "-O2"] {
            assert!(!parse(Compiler, line).needs_real_output(), "{line}");
        }
    }

    #[test]
    fn a_flag_is_untracked_unless_a_row_says_otherwise() {
        for (tool, line, expected) in [
            (Cudafe, "--diag_suppress=177", None),
            (Cudafe, "--xref=x", Some(Untracked)),
            (Cudafe, "--preinclude=x.h", Some(Untracked)),
            (Cudafe, "-fPIC", Some(Untracked)),
            (Ptxas, "-o x", None),
            (Ptxas, "-o=x", Some(Untracked)),
            (Ptxas, "--apply-controls x", Some(ReadsFile)),
            (Compiler, "-fvisibility=hidden", None),
            (Compiler, "-fno-next-years-feature", None),
            (Compiler, "-fnext-years-feature", Some(Untracked)),
            (Compiler, "-fopt-info=x", Some(Untracked)),
            (Compiler, "-gen-cdb-fragment-path", Some(Untracked)),
            (Compiler, "-fsanitize-ignorelist=x", Some(ReadsFile)),
            (Compiler, "-include", Some(Untracked)),
            (Compiler, "--includex.h", Some(Untracked)),
            (Compiler, "--include-directory=x", None),
            (Compiler, "-mllvm=-next-years-option", Some(Untracked)),
            (Compiler, "-Xclang=-fshort-enums -isystem x", None),
        ] {
            let flags = parse(tool, line);
            let found = [Untracked, ReadsFile].into_iter().find(|&it| flags.has(it));
            assert_eq!(found, expected, "{line}");
        }
        assert!(parse(Cicc, "--next-years-ir").has(WritesIr));
    }

    #[test]
    fn a_joined_carrier_leaves_the_next_word_alone() {
        let flags = parse(Compiler, "-Xclang=-fshort-enums -Wall");
        let kept = flags.words_where(|flag| !flag.has(HostOnly));
        assert_eq!(kept, ["-Xclang=-fshort-enums"]);
        assert!(flags.has(HidesNames));
    }

    #[test]
    fn a_flag_that_is_meant_for_the_device_is_never_host_only() {
        for line in ["-Xarch_device -ffast-math", "-Xcuda-ptxas -v"] {
            assert!(!parse(Compiler, line).has(HostOnly), "{line}");
        }
        assert!(parse(Compiler, "-Xarch_host --coverage").needs_real_output());
    }

    #[test]
    fn a_flag_and_its_value_stay_or_go_together() {
        let line = "-Xclang -O2 -fshort-enums -Xlinker x -MF y -Wall -Wno-x -Xpreprocessor -DA -g \
            -Xclang -MT -Xclang z --gcc-toolchain=d";
        assert_eq!(
            parse(Compiler, line).words_where(|flag| !flag.has(HostOnly)),
            [
                "-fshort-enums",
                "-Wno-x",
                "-Xpreprocessor",
                "-DA",
                "--gcc-toolchain=d"
            ]
        );
    }
}
