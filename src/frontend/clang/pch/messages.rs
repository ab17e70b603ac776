//! Making the messages of a plain compile from those of the layers and of the pass on top of them.
//!
//! Three things differ. A chain of "In file included from" leads through a layer's text and not
//! through the source. Headers have the names that the layers store. And each run of clang counts
//! its own warnings. Whatever else might differ is a doubt, and gives `None`.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use bstr::ByteSlice;

use super::layer::Layers;
use super::run::{Holder, Run, count_lines};
use super::skipping::READ_ONCE;
use super::spelling::{FROM_HERE, HERE, as_listed};
use super::wording::{Place, STACK_LINE, Summary, split_colours};
use crate::inputs::to_path;

/// Words that name text which clang makes up, and whose lines it numbers differently in each run.
const MADE_UP: [&str; 3] = ["<built-in>", "<command line>", "<scratch space>"];

/// The layers of one compile, as far as they show in messages.
pub struct Replay<'a> {
    layers: &'a Layers,
    /// For each line of a chain that names a layer's text, the lines that a plain compile has up to there.
    chains: HashMap<Vec<u8>, Vec<u8>>,
    /// Whether clang breaks long messages, at places that depend on the length of names.
    wraps: bool,
}

/// The messages of one run of clang, with chains and names put right.
#[derive(Default)]
struct Part {
    /// The chain that it begins with, if that leads through a layer.
    first_chain: Vec<u8>,
    rest: Vec<u8>,
}

fn chain_line(file: &Path, line: usize) -> Vec<u8> {
    [
        STACK_LINE,
        file.as_os_str().as_bytes(),
        format!(":{line}:\n").as_bytes(),
    ]
    .concat()
}

fn chain(holder: &Holder, line: usize) -> Vec<u8> {
    let outer = holder.included_by.as_ref();
    let mut text = outer.map_or(Vec::new(), |outer| chain(&outer.holder, outer.line));
    text.extend(chain_line(&holder.path, line));
    text
}

impl<'a> Replay<'a> {
    pub fn new(layers: &'a Layers, run: &Run, wraps: bool) -> Self {
        let (mut chains, mut reopening) = (HashMap::new(), "");
        for layer in &layers.0 {
            let mut first = 1 + count_lines(reopening.as_bytes());
            for statement in &run.statements[layer.statements.clone()] {
                for &(before, line) in &statement.include_lines {
                    chains.insert(
                        chain_line(&layer.text, first + before),
                        chain(&statement.holder, line),
                    );
                }
                first += count_lines(&statement.text);
            }
            reopening = &layer.content.reopening;
        }
        Self {
            layers,
            chains,
            wraps,
        }
    }

    /// All that a plain compile would print, where the pass has printed `own`.
    pub fn before(&self, own: &[u8]) -> Option<Vec<u8>> {
        let stored = self
            .layers
            .0
            .iter()
            .map(|layer| &layer.content.messages[..]);
        if stored.clone().all(<[u8]>::is_empty) {
            return self
                .part(own)
                .map(|part| [part.first_chain, part.rest].concat());
        }
        let (mut all, mut total, mut ending) = (Vec::new(), None::<Summary>, Vec::new());
        for text in stored.chain([own]).filter(|text| !text.is_empty()) {
            let Part { first_chain, rest } = self.part(text).filter(|_| ending.is_empty())?;
            let (body, summary, after) = Summary::split(&rest)?;
            if !self.omits_chain(&all, !first_chain.is_empty(), body)? {
                all.extend(first_chain);
            }
            all.extend(body);
            total = Some(summary.plus(total));
            ending = after.to_vec();
        }
        Some([all, total?.line(), ending].concat())
    }

    /// Whether a plain compile leaves out the chain of `next` after `earlier`. clang does so if the
    /// last message or note stood in the same inclusion of a file.
    fn omits_chain(&self, earlier: &[u8], is_in_layer: bool, next: &[u8]) -> Option<bool> {
        let first = Place::of_first(next)?;
        let Some(last) = Place::of_last(earlier).filter(|_| is_in_layer) else {
            return Some(false);
        };
        // A name that no header has was given by `#line`, perhaps to the same file.
        let is_header = |place: &Place| {
            let name = as_listed(&to_path(&place.file));
            self.layers.headers().any(|header| header == name)
        };
        if !is_header(&first) || !is_header(&last) {
            return None;
        }
        if first.file != last.file {
            return Some(false);
        }
        let is_reread = self
            .layers
            .top()?
            .reread
            .iter()
            .any(|name| name == OsStr::from_bytes(&first.file));
        // For the very same place, clang may leave out the quoted line too.
        (!is_reread && first != last).then_some(true)
    }

    fn part(&self, text: &[u8]) -> Option<Part> {
        let mut all = Vec::new();
        // Where the present chain begins in `all`, and whether the first one has led through a layer.
        let (mut chain_start, mut first_is_ours) = (None, false);
        for line in text.lines_with_terminator() {
            let (colours, plain) = split_colours(line);
            all.extend(colours);
            if !plain.starts_with(STACK_LINE) {
                chain_start = None;
            } else {
                let start = *chain_start.get_or_insert(all.len());
                if let Some(chain) = self.chains.get(plain) {
                    first_is_ours |= start == 0;
                    all.truncate(start);
                    all.extend(chain);
                    continue;
                }
            }
            all.extend(plain);
        }
        let mut all = self.with_spelt_names(all)?;
        let texts = self
            .layers
            .0
            .iter()
            .filter_map(|layer| layer.text.file_name());
        let mut signs = (MADE_UP
            .into_iter()
            .chain([HERE, READ_ONCE])
            .map(str::as_bytes))
        .chain(texts.map(OsStr::as_bytes));
        if signs.any(|sign| all.contains_str(sign)) {
            return None;
        }
        let chain = all
            .lines_with_terminator()
            .take_while(|line| first_is_ours && line.starts_with(STACK_LINE));
        let rest = all.split_off(chain.map(<[u8]>::len).sum());
        Some(Part {
            first_chain: all,
            rest,
        })
    }

    fn with_spelt_names(&self, text: Vec<u8>) -> Option<Vec<u8>> {
        let mut spelt = text.replace(FROM_HERE, "");
        for name in self.layers.renamed().take_while(|_| !text.is_empty()) {
            let stored = [name.stored.as_bytes(), b":"].concat();
            let starts = Vec::from_iter(spelt.find_iter(&stored));
            for start in starts.into_iter().rev() {
                if matches!(
                    spelt[..start],
                    [] | [.., b'\n' | b' '] | [.., b'[', b'1', b'm']
                ) {
                    spelt.splice(
                        start..start + name.stored.len(),
                        name.spelt.as_bytes().iter().copied(),
                    );
                }
            }
        }
        (!self.wraps || spelt == text).then_some(spelt)
    }
}
