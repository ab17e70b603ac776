//! A LIST of targets, spelt as for nvcc, CMake or PyTorch, or as GPU names.

use std::collections::BTreeSet;

use super::{Gpu, GpuNames, Target, gpu, gpu_guess, known_targets};
use crate::error::{Error, Result};
use crate::text::nearest;

/// The first capability that is taken for a typing error. One between the table's newest and this
/// may be a GPU that is newer than cudrive.
const FUTURE_LIMIT: u16 = 160;

/// The words for several targets at once that CMake and PyTorch take in such a list.
const TARGET_GROUP_NAMES: [&str; 12] = [
    "all",
    "all-major",
    "native",
    "kepler",
    "maxwell",
    "pascal",
    "volta",
    "turing",
    "ampere",
    "ada",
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
    parse_named_list(text, also_known).map(|(entries, _)| entries)
}

/// As [`parse_list`], with the GPU names that the list used.
pub fn parse_named_list(text: &str, also_known: &[Target]) -> Result<(Vec<ListEntry>, GpuNames)> {
    let mut names = GpuNames::default();
    let mut known = known_targets();
    known.extend(also_known);
    let mut entries: Vec<ListEntry> = Vec::new();
    for piece in text.split([',', ';', '\n']) {
        for entry in parse_piece(piece.trim(), &known, &mut names)? {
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
    Ok((entries, names))
}

/// Reads the text between two commas of a list. Blanks separate targets, as in PyTorch, and also
/// stand inside GPU names.
fn parse_piece(
    piece: &str,
    known: &BTreeSet<Target>,
    names: &mut GpuNames,
) -> Result<Vec<ListEntry>> {
    let words: Vec<&str> = piece.split_whitespace().collect();
    let is_target =
        |word: &&str| spelt_target(word).is_some_and(|entry| exists(entry.target, known));
    let mut entries = Vec::new();
    for run in words.chunk_by(|a, b| is_target(a) == is_target(b)) {
        if is_target(&run[0]) {
            entries.extend(run.iter().filter_map(|word| spelt_target(word)));
        } else {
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
            let text = run.join(" ");
            let gpus = named_gpus(&text).map_err(|rest| unknown_word(&text, &rest, known))?;
            for (gpu, name) in gpus {
                names.add(gpu.capability, name);
                entries.push(ListEntry::cubin_for(gpu.capability));
            }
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

/// Each GPU in `text`, with its name there. A single GPU keeps the whole text, trim words included.
/// The error is the words from the first that belongs to no name.
fn named_gpus(text: &str) -> Result<Vec<(Gpu, &str)>, Vec<&str>> {
    let words = gpu::words(text);
    let start_of = |word: &str| word.as_ptr().addr() - text.as_ptr().addr();
    let mut rest = words.as_slice();
    let mut gpus = Vec::new();
    while let Some(first) = rest.first() {
        let taken = match Gpu::leading(rest) {
            Some((gpu, count)) => {
                let last = rest[count - 1];
                gpus.push((gpu, &text[start_of(first)..start_of(last) + last.len()]));
                count
            }
            None if gpu::is_trim(first) => 1,
            None => return Err(rest.to_vec()),
        };
        rest = &rest[taken..];
    }
    match gpus.as_slice() {
        [] => Err(words),
        &[(only, _)] => Ok(vec![(only, text)]),
        _ => Ok(gpus),
    }
}

/// The error for `text`, which could not be read from the words `rest` on.
fn unknown_word(text: &str, rest: &[&str], known: &BTreeSet<Target>) -> Error {
    let fix = match nearest_target(text, known) {
        Some(guess) => format!("did you mean {guess}?"),
        None => gpu_guess::suggestion(rest),
    };
    Error::new(format!("`{text}` is not a GPU target or a GPU's name")).fix(fix)
}

/// The nearest valid target in the style of `word`, if that looks more like a target than a model.
fn nearest_target(word: &str, known: &BTreeSet<Target>) -> Option<String> {
    let digits = word.chars().take_while(char::is_ascii_digit).count();
    let lower = word.to_ascii_lowercase();
    let is_prefixed = ["sm", "co", "lto"].iter().any(|it| lower.starts_with(it));
    // Capabilities of three digits start with 1. Longer numbers are models, such as 4090.
    let is_bare = (1..3).contains(&digits) || (digits == 3 && word.starts_with('1'));
    if !is_prefixed && !is_bare {
        return None;
    }
    let mut targets: Vec<Target> = known.iter().rev().copied().collect();
    if let Some(meant) = spelt_target(word) {
        // Among spellings that are equally near, the numerically nearest wins.
        targets.sort_by_key(|target| target.number.abs_diff(meant.target.number));
    }
    nearest(word, targets.into_iter().flat_map(spellings))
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
    fn names_are_read_as_nvidia_smi_prints_them_and_are_kept() {
        for (name, number) in [
            (
                "NVIDIA RTX PRO 6000 Blackwell Max-Q Workstation Edition",
                120,
            ),
            ("NVIDIA RTX PRO 5000 72GB Blackwell", 120),
            ("NVIDIA RTX 4000 SFF Ada Generation", 89),
            ("NVIDIA GeForce RTX 4090 D", 89),
            ("NVIDIA GeForce RTX 5090 D v2", 120),
            ("NVIDIA GeForce RTX 3050Ti Laptop GPU", 86),
            ("NVIDIA GeForce RTX 3050 A Laptop GPU", 89),
            ("NVIDIA GH200 144G HBM3e", 90),
            ("NVIDIA H20-3e", 90),
            ("NVIDIA H100 80GB HBM3 MIG 1g.10gb", 90),
            ("NVIDIA B300 SXM6 AC", 103),
            ("NVIDIA RTX A1000", 86),
            ("Quadro T1000 with Max-Q Design", 75),
            ("NVIDIA L2", 89),
            ("NVIDIA A10-24Q", 86),
            ("NVIDIA TITAN X (Pascal)", 61),
            ("GeForce GTX TITAN X", 52),
            ("Orin (nvgpu)", 87),
            ("Jetson T5000", 110),
        ] {
            let (entries, names) = parse_named_list(name, &[]).unwrap();
            let target = Target::plain(number);
            assert_eq!(entries, [ListEntry::cubin_for(target)], "{name}");
            assert_eq!(names.of(target), [name]);
        }
        let (_, names) = parse_named_list("a10 RTX 3090\r\nA40\r\n", &[]).unwrap();
        assert_eq!(names.label(Target::plain(86)), "sm_86 (a10, RTX 3090, A40)");
    }

    #[test]
    fn no_gpu_is_suggested_that_may_have_another_capability() {
        let fix = |name: &str| parse_list(name, &[]).unwrap_err().fix.unwrap();
        for unknown in [
            "RTX 6090",
            "RTX 8000 Ada",
            "RTX 8000 Blackwell",
            "A1500",
            "T3000",
            "B400",
            "P104",
            "T90",
            "RTX",
        ] {
            assert!(fix(unknown).contains("compute_cap"), "{unknown}");
        }
        assert_eq!(fix("4090"), "did you mean RTX 4090?");
        assert_eq!(fix("A1OO"), "did you mean A100?");
        assert_eq!(fix("Jetson Orn"), "did you mean Orin?");
        assert!(
            fix("RTX 6000")
                .ends_with("Quadro RTX 6000 (sm_75), RTX 6000 Ada (sm_89), RTX PRO 6000 (sm_120)")
        );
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
