//! A LIST of targets, spelt as for nvcc, CMake or PyTorch, or as GPU names.

use std::collections::BTreeSet;

use super::{Gpu, Target, gpu, known_targets};
use crate::error::{Error, Result};
use crate::text::nearest;

/// The first capability that is taken for a typing error. One between the table's newest and this
/// may be a GPU that is newer than cudrive.
const FUTURE_LIMIT: u16 = 160;

/// The words for several targets at once that CMake and PyTorch take in such a list.
const TARGET_GROUP_NAMES: [&str; 11] = [
    "all",
    "all-major",
    "native",
    "kepler",
    "maxwell",
    "pascal",
    "volta",
    "turing",
    "ampere",
    "hopper",
    "blackwell",
];

/// One target of a LIST, and the code that its spelling asks for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
pub struct ListEntry {
    pub target: Target,
    pub cubin: bool,
    pub ptx: bool,
}

impl ListEntry {
    pub fn cubin_for(target: Target) -> Self {
        Self {
            target,
            cubin: true,
            ptx: false,
        }
    }
}

/// Reads a LIST, in its order, with one entry per target. A target that no release has is a slip,
/// unless it is among `also_known` (the toolkit's own) or plausibly newer than the table.
pub fn parse_list(text: &str, also_known: &[Target]) -> Result<Vec<ListEntry>> {
    let mut known = known_targets();
    known.extend(also_known);
    let mut entries: Vec<ListEntry> = Vec::new();
    for piece in text.split([',', ';']) {
        for entry in parse_piece(piece.trim(), &known)? {
            match entries.iter_mut().find(|seen| seen.target == entry.target) {
                Some(seen) => {
                    seen.cubin |= entry.cubin;
                    seen.ptx |= entry.ptx;
                }
                None => entries.push(entry),
            }
        }
    }
    if entries.is_empty() {
        return Err(Error::new(format!("`{text}` names no GPU target"))
            .fix("write a list like sm_80,sm_90a, '80-real;90', '8.0;9.0+PTX' or A100"));
    }
    Ok(entries)
}

/// Reads the text between two commas of a list. Blanks separate targets, as in PyTorch, and also
/// stand inside GPU names.
fn parse_piece(piece: &str, known: &BTreeSet<Target>) -> Result<Vec<ListEntry>> {
    let words: Vec<&str> = piece.split_whitespace().collect();
    let is_target =
        |word: &&str| spelt_target(word).is_some_and(|entry| exists(entry.target, known));
    let mut entries = Vec::new();
    for run in words.chunk_by(|a, b| is_target(a) == is_target(b)) {
        if is_target(&run[0]) {
            entries.extend(run.iter().filter_map(|word| spelt_target(word)));
        } else {
            let names = run.join(" ");
            if TARGET_GROUP_NAMES
                .iter()
                .any(|group| run[0].eq_ignore_ascii_case(group))
            {
                return Err(Error::new(format!(
                    "`{}` stands for several targets, which differ by toolkit",
                    run[0]
                ))
                .fix("name them, like sm_80,sm_86; `cudrive list` shows each toolkit's"));
            }
            entries.extend(named_gpus(&names).ok_or_else(|| unknown_target(&names, known))?);
        }
    }
    Ok(entries)
}

fn spelt_target(word: &str) -> Option<ListEntry> {
    let word = word.to_ascii_lowercase();
    let (bare, cubin, ptx) = if let Some(bare) = word.strip_prefix("sm_") {
        (bare, true, false)
    } else if let Some(bare) = word
        .strip_prefix("compute_")
        .or(word.strip_suffix("-virtual"))
    {
        (bare, false, true)
    } else if let Some(bare) = word.strip_suffix("-real") {
        (bare, true, false)
    } else if let Some(bare) = word.strip_suffix("+ptx") {
        (bare, true, true)
    } else {
        // CMake's `80` asks for both kinds of code, PyTorch's `8.0` for a cubin.
        (word.as_str(), true, !word.contains('.'))
    };
    let target = match bare.split_once('.') {
        Some((major, minor)) if minor.trim_end_matches(['a', 'f']).len() == 1 => {
            Target::from_bare(&format!("{major}{minor}"))
        }
        _ => Target::from_bare(bare),
    }?;
    Some(ListEntry { target, cubin, ptx })
}

fn exists(target: Target, known: &BTreeSet<Target>) -> bool {
    let newest = known.last().map_or(0, |newest| newest.number);
    known.contains(&target) || (newest / 10 * 10 + 10..FUTURE_LIMIT).contains(&target.number)
}

fn named_gpus(names: &str) -> Option<Vec<ListEntry>> {
    let words = gpu::words(names);
    let mut rest = words.as_slice();
    let mut entries = Vec::new();
    while let Some(word) = rest.first() {
        let taken = match Gpu::leading(rest) {
            Some((gpu, count)) => {
                entries.push(ListEntry::cubin_for(gpu.capability));
                count
            }
            None => gpu::is_trim(word).then_some(1)?,
        };
        rest = &rest[taken..];
    }
    (!entries.is_empty()).then_some(entries)
}

/// The error for `word`, with the nearest valid word in the same style.
fn unknown_target(word: &str, known: &BTreeSet<Target>) -> Error {
    let mut targets: Vec<Target> = known.iter().rev().copied().collect();
    if let Some(meant) = spelt_target(word) {
        // Among spellings that are equally near, the numerically nearest wins.
        targets.sort_by_key(|target| target.number.abs_diff(meant.target.number));
    }
    let candidates = targets
        .into_iter()
        .flat_map(spellings)
        .chain(Gpu::all().map(|gpu| gpu.name.to_owned()));
    let guess = nearest(word, candidates).unwrap_or_default();
    Error::new(format!("`{word}` is not a GPU target or a GPU's name"))
        .fix(format!("did you mean {guess}?"))
}

fn spellings(target: Target) -> [String; 7] {
    let bare = target.bare();
    let mut dotted = bare.clone();
    dotted.insert((target.number / 10).to_string().len(), '.');
    [
        target.to_string(),
        format!("compute_{bare}"),
        format!("{bare}-real"),
        format!("{bare}-virtual"),
        format!("{dotted}+PTX"),
        bare,
        dotted,
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> String {
        let show = |entry: ListEntry| {
            let (cubin, ptx) = (
                if entry.cubin { "C" } else { "" },
                if entry.ptx { "P" } else { "" },
            );
            format!("{}:{cubin}{ptx}", entry.target.bare())
        };
        crate::text::joined(parse_list(text, &[]).unwrap().into_iter().map(show), " ")
    }

    #[test]
    fn every_dialect_keeps_the_code_it_asks_for() {
        assert_eq!(read("sm_80,SM_90A, compute_90a"), "80:C 90a:CP");
        assert_eq!(read("80-real;90;100f-virtual;"), "80:C 90:CP 100f:P");
        assert_eq!(read("8.0 9.0a;12.0+PTX"), "80:C 90a:C 120:CP");
        assert_eq!(
            read("a100 H100,GeForce RTX 4090;rtx5090 sm_75"),
            "80:C 90:C 89:C 120:C 75:C"
        );
        assert_eq!(read("NVIDIA A100-SXM4-80GB"), "80:C");
        assert_eq!(read("sm_130"), "130:C");
    }

    #[test]
    fn a_slip_gets_the_nearest_word() {
        for (unknown_target, guess) in [
            ("sm_8O", "sm_8"),
            ("sm80", "sm_80"),
            ("sm_85", "sm_86"),
            ("sm_80a", "sm_80"),
            ("90-rael", "90-real"),
            ("H1000", "H100"),
            ("9.0+PXT", "9.0+PTX"),
        ] {
            let error = parse_list(&format!("sm_75,{unknown_target}"), &[]).unwrap_err();
            assert!(error.cause.contains(unknown_target), "{error}");
            assert!(error.fix.as_ref().unwrap().contains(guess), "{error:?}");
        }
        assert!(parse_list(" ;", &[]).is_err());
    }
}
