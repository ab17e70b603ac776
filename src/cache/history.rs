//! The keys of each source's last compile, from which a miss is explained.

use std::collections::HashMap;
use std::path::Path;

use bstr::ByteSlice;

use crate::plan::Step;
use crate::store::{Field, Key, Memo};
use crate::text::joined;

/// The most differences that are named, and the most values for each.
const MOST_SHOWN: usize = 3;
/// The most characters of a value that are shown.
const LONGEST_VALUE: usize = 48;

/// The title and the key of each step of one source's compile, in plan order.
pub struct LastCompile(Vec<(String, Key)>);

impl LastCompile {
    /// Keeps `steps` as the last compile of `source`, and returns the one before.
    pub fn replace(
        memo: &Memo,
        cwd: &Path,
        source: &Path,
        steps: &[(&Step, &Key)],
    ) -> Option<Self> {
        let mut place = Key::new("last compile");
        place.add("source", cwd.join(source).as_os_str().as_encoded_bytes());
        let keys = steps.iter().map(|&(step, key)| (step.title(), key.clone()));
        memo.note(&place, keys.collect()).map(Self)
    }

    /// What differs in `key` from the most similar step of the last compile. A step with the same
    /// title is preferred, then one of the same kind.
    pub fn differences(&self, step: &Step, key: &Key) -> String {
        let title = step.title();
        let kind = |title: &str| title.split(' ').next().map(str::to_owned);
        let alike = self
            .0
            .iter()
            .filter(|(earlier, _)| kind(earlier) == kind(&title));
        let compared = alike.map(|(earlier, old)| (*earlier != title, differences(old, key)));
        match compared.min_by_key(|(is_other, found)| (*is_other, found.len())) {
            None => "the last compile had no such step".into(),
            Some((_, found)) if found.is_empty() => {
                "the last compile had the same key, but its result is not there".into()
            }
            Some((_, found)) => abridged(found, "; "),
        }
    }
}

/// One phrase for each named field that differs, and one for all unnamed fields of a label.
fn differences(old: &Key, new: &Key) -> Vec<String> {
    let (gone, come) = (only_in(old, new), only_in(new, old));
    let mut seen = Vec::new();
    let mut phrases = Vec::new();
    for field in come.iter().chain(&gone) {
        if seen.contains(&(&field.label, &field.name)) {
            continue;
        }
        seen.push((&field.label, &field.name));
        let values = |fields: &[&Field]| {
            let same = fields
                .iter()
                .filter(|other| (&other.label, &other.name) == (&field.label, &field.name));
            abridged(same.map(|other| shown(&other.value)).collect(), " ")
        };
        let (label, name, was, is) = (
            &field.label,
            shown(&field.name),
            values(&gone),
            values(&come),
        );
        phrases.push(match (name.is_empty(), was.is_empty(), is.is_empty()) {
            (true, true, _) => format!("{label} {is} is new"),
            (true, _, true) => format!("{label} {was} is gone"),
            (true, ..) => format!("{label} {was} became {is}"),
            (false, true, _) => format!("{label} {name} is new"),
            (false, _, true) => format!("{label} {name} is gone"),
            (false, ..) => format!("{label} {name} changed"),
        });
    }
    if phrases.is_empty() && old != new {
        phrases.push("the order of the arguments changed".into());
    }
    phrases
}

/// The fields of `key` that `other` has fewer times.
fn only_in<'a>(key: &'a Key, other: &'a Key) -> Vec<&'a Field> {
    let mut unmatched: HashMap<&Field, isize> = HashMap::new();
    for field in other.fields() {
        *unmatched.entry(field).or_default() += 1;
    }
    let is_extra = |field: &&'a Field| {
        let count = unmatched.entry(field).or_default();
        *count -= 1;
        *count < 0
    };
    key.fields().iter().filter(is_extra).collect()
}

/// A name or a value for one line of text. Of a long one, the end is kept.
fn shown(bytes: &[u8]) -> String {
    // A key marks a root as `\0toolkit`, which is shown as `$toolkit`.
    let text = bytes.replace("\0", "$");
    let letters: Vec<char> = text
        .chars()
        .map(|letter| if letter.is_control() { ' ' } else { letter })
        .collect();
    match letters.len().saturating_sub(LONGEST_VALUE) {
        0 => String::from_iter(letters),
        cut => format!("...{}", String::from_iter(&letters[cut..])),
    }
}

fn abridged(mut items: Vec<String>, separator: &str) -> String {
    let more = items.len().saturating_sub(MOST_SHOWN);
    items.truncate(MOST_SHOWN);
    items.extend((more > 0).then(|| format!("and {more} more")));
    joined(items, separator)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key(arguments: &str, inputs: &[(&str, &str)]) -> Key {
        let mut key = Key::new("step");
        arguments
            .split(' ')
            .for_each(|word| key.add("argument", word));
        inputs
            .iter()
            .for_each(|(name, digest)| key.add_named("input", name, digest));
        key
    }

    #[test]
    fn each_difference_is_named() {
        let old = key("-c -O2 -g", &[("k.cu", "1")]);
        for (new, expected) in [
            (key("-c -O2 -g", &[("k.cu", "1")]), ""),
            (
                key("-c -O3 -g", &[("k.cu", "2")]),
                "argument -O2 became -O3; input k.cu changed",
            ),
            (key("-c -O2 -g -g", &[("k.cu", "1")]), "argument -g is new"),
            (
                key("-c -O2", &[("j.cu", "1")]),
                "input j.cu is new; argument -g is gone; input k.cu is gone",
            ),
            (
                key("-g -O2 -c", &[("k.cu", "1")]),
                "the order of the arguments changed",
            ),
            (
                key("-c -O2 -g a b c d e", &[("k.cu", "1")]),
                "argument a b c and 2 more is new",
            ),
        ] {
            assert_eq!(differences(&old, &new).join("; "), expected);
        }
    }
}
