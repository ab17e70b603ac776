//! The module ids within symbols. They tell a kernel's source, and differ from build to build.
//!
//! nvcc's ids and cudrive's have the shape `_<hash>_<length>_<file name>_<rest>`.

use std::borrow::Cow;
use std::ops::Range;

use memchr::memmem;

/// How the two namespaces begin whose names end with a module id: the anonymous one, and the one
/// into which nvcc puts what is `static`. With each, its mangled name without an id.
const NAMESPACES: [(&str, &str); 2] = [
    ("_GLOBAL__N_", "12_GLOBAL__N_1"),
    ("_INTERNAL", "9_INTERNAL"),
];
/// How the inline namespaces of CUB and Thrust begin. The library's version and the list of targets
/// follow, as in `CUB_300102_SM_800_900`, so one more target would rename all their kernels.
const BUILD_NAMESPACES: [&str; 3] = ["CUB_", "THRUST_", "_V_"];
/// The most bytes that follow the file's name in an id: a hash or a short symbol, and a process id.
const MAX_ID_END: usize = 40;

/// A kernel's symbol without the name of its unit. With `-rdc`, the symbol of an internal kernel
/// also names its unit: nvcc puts `__nv_static_<length>_<id>_` before it, and clang
/// `__intern__<hash>` after it, or `.intern.<hash>` for HIP.
pub(super) fn without_unit(symbol: &str) -> &str {
    let before = |mark| memmem::rfind(symbol.as_bytes(), mark).map(|at| &symbol[..at]);
    let after_id = split_static(symbol).map(|(_, rest)| rest);
    (after_id.or_else(|| before(&b"__intern__"[..])))
        .or_else(|| before(b".intern."))
        .unwrap_or(symbol)
}

/// A kernel's symbol as it is in every build of its source, with either front end and for any
/// targets.
pub fn without_ids(symbol: &str) -> Cow<'_, str> {
    let mut symbol = without_static_mark(without_unit(symbol));
    for (start, plain) in NAMESPACES {
        let names = Vec::from_iter(namespaces(&symbol, start).map(|(name, _)| name));
        replace(&mut symbol, names, plain);
    }
    for start in BUILD_NAMESPACES {
        let names = Vec::from_iter(build_namespaces(&symbol, start));
        replace(&mut symbol, names, "3_V_");
    }
    symbol
}

/// Puts `plain` in the place of each of `names`, which are in order.
fn replace(symbol: &mut Cow<str>, names: Vec<Range<usize>>, plain: &str) {
    let (mut text, mut copied) = (String::new(), 0);
    for name in names {
        if let Some(before) = symbol.get(copied..name.start) {
            text.extend([before, plain]);
            copied = name.end;
        }
    }
    if copied > 0 {
        *symbol = (text + &symbol[copied..]).into();
    }
}

/// Whether `name` is the namespace of one build of CUB or Thrust.
pub(super) fn is_build_namespace(name: &str) -> bool {
    let rest = BUILD_NAMESPACES.iter().find_map(|it| name.strip_prefix(it));
    let is_part = |part: &str| {
        part.bytes().all(|it| it.is_ascii_digit()) || ["SM", "NS", "NVHPC"].contains(&part)
    };
    rest.and_then(|rest| rest.split_once('_'))
        .is_some_and(|(version, targets)| {
            version.len() == 6 && is_part(version) && targets.split('_').all(is_part)
        })
}

/// Where `symbol` has such a namespace that begins with `start`, with its length.
fn build_namespaces(symbol: &str, start: &str) -> impl Iterator<Item = Range<usize>> {
    memmem::find_iter(symbol.as_bytes(), start).filter_map(|at| {
        [3, 2].into_iter().find_map(|digits| {
            let first = at.checked_sub(digits)?;
            let end = at + symbol.get(first..at)?.parse::<usize>().ok()?;
            is_build_namespace(symbol.get(at..end)?).then_some(first..end)
        })
    })
}

/// The name of the source file, if a module id in `symbol` has it.
pub fn source_in(symbol: &str) -> Option<String> {
    let in_namespace = |(start, _): &(&'static str, &str)| {
        namespaces(symbol, start).find_map(|(_, id)| source_of_id(id))
    };
    let in_prefix = split_static(symbol).and_then(|(id, _)| source_of_id(id));
    in_prefix.or_else(|| NAMESPACES.iter().find_map(in_namespace))
}

/// `k.cu` for `_e27109ab_4_k_cu_9f978f63`. An id has `_` for each mark in a name, so `my-k.cu`
/// comes back as `my_k.cu`.
pub(super) fn source_of_id(id: &str) -> Option<String> {
    let name = &id[file_name_in(id)?];
    Some(match name.rsplit_once('_') {
        Some((stem, extension)) => format!("{stem}.{extension}"),
        None => name.to_owned(),
    })
}

/// Where the file's name is in a text that starts with an id.
fn file_name_in(id: &str) -> Option<Range<usize>> {
    let hash = id.strip_prefix('_')?.get(..8)?;
    let rest = id[9..].strip_prefix('_')?;
    let digits = rest.bytes().take(4).position(|byte| byte == b'_')?;
    let start = id.len() - rest.len() + digits + 1;
    let end = start + rest[..digits].parse::<usize>().ok()?;
    let is_hash = hash.bytes().all(|byte| byte.is_ascii_hexdigit());
    (is_hash && id.get(end..)?.starts_with('_')).then_some(start..end)
}

/// The id and the rest of `__nv_static_<length>_<id>_<rest>`.
fn split_static(symbol: &str) -> Option<(&str, &str)> {
    let (length, rest) = symbol.strip_prefix("__nv_static_")?.split_once('_')?;
    let (id, rest) = rest.split_at_checked(length.parse().ok()?)?;
    Some((id, rest.strip_prefix('_')?))
}

/// Each name in `symbol` that is `start` and an id: where it is, with its length, and the id.
fn namespaces<'a>(
    symbol: &'a str,
    start: &'a str,
) -> impl Iterator<Item = (Range<usize>, &'a str)> {
    memmem::find_iter(symbol.as_bytes(), start).filter_map(move |at| {
        let id = &symbol[at + start.len()..];
        // The name before this one may end in digits too, so the id's shape must tell how many are
        // its length. Until CUDA 11, ids were made from the name of a temporary file.
        let least = match file_name_in(id) {
            Some(name) => name.end,
            None => id
                .get(..16)
                .filter(|it| it.contains("_tmpxft_"))
                .map(|_| 40)?,
        };
        (2..=3).find_map(|digits| {
            let first = at.checked_sub(digits)?;
            let length: usize = symbol.get(first..at)?.parse().ok()?;
            let id = id.get(..length.checked_sub(start.len())?)?;
            let fits = (least..=least + MAX_ID_END).contains(&id.len());
            fits.then_some((first..at + length, id))
        })
    })
}

/// The symbol without the `L` by which clang marks a kernel as `static`. nvcc writes none.
fn without_static_mark(symbol: &str) -> Cow<'_, str> {
    let mut rest = symbol.strip_prefix("_Z").unwrap_or_default();
    if let Some(nested) = rest.strip_prefix('N') {
        rest = nested;
        while let Some((_, after)) = split_name(rest) {
            rest = after;
        }
    }
    match rest.strip_prefix('L') {
        Some(after) => [&symbol[..symbol.len() - rest.len()], after]
            .concat()
            .into(),
        None => symbol.into(),
    }
}

/// Splits the first identifier off a mangled name. An identifier is its length and its text:
/// `2ckPi` is `ck`, and then `Pi`.
pub(super) fn split_name(mangled: &str) -> Option<(&str, &str)> {
    let (length, rest) = mangled.split_at(mangled.find(|c: char| !c.is_ascii_digit())?);
    rest.split_at_checked(length.parse().ok()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_build_of_a_kernel_has_one_name() {
        let long = "x".repeat(97) + "_cu";
        for (symbol, source) in [
            (
                "_ZN3ns235_GLOBAL__N__e27109ab_4_r_cu__Z3reci1kEv",
                Some("r.cu"),
            ),
            (
                "_ZN3ns242_GLOBAL__N__7fea3eb9_4_r_cu_2d3f27fa_737601kEv",
                Some("r.cu"),
            ),
            ("_ZN3ns212_GLOBAL__N_11kEv", None),
            ("_ZN3ns212_GLOBAL__N_11kEv__intern__7d3f0a6c", None),
            (
                "_ZN3ns257_GLOBAL__N__42_tmpxft_00001a2b_00000000_7_r_cpp1_ii__Z1fv1kEv",
                None,
            ),
            (
                "__nv_static_24__e27109ab_4_r_cu__Z3reci__ZN3ns235_GLOBAL__N__e27109ab_4_r_cu__Z3reci1kEv",
                Some("r.cu"),
            ),
            (
                &format!("_ZN3ns2134_GLOBAL__N__e27109ab_100_{long}_9f978f631kEv"),
                Some(&long.replace('_', ".")),
            ),
        ] {
            assert_eq!(without_ids(symbol), "_ZN3ns212_GLOBAL__N_11kEv", "{symbol}");
            assert_eq!(source_in(symbol).as_deref(), source);
        }
        let lambda = "_Z1tIZN33_INTERNAL_e27109ab_4_r_cu__Z3reci3locEvEUlvE_EvT_";
        assert_eq!(without_ids(lambda), "_Z1tIZN9_INTERNAL3locEvEUlvE_EvT_");
        assert_eq!(without_ids("_ZL2skPi"), "_Z2skPi");
        assert_eq!(without_ids("_ZN2nsL2skEPi"), "_ZN2ns2skEPi");
    }

    #[test]
    fn cubs_version_and_targets_are_no_part_of_a_name() {
        for name in [
            "CUB_200001_800_NS",
            "CUB_300102_SM_750_1200",
            "_V_300200_SM_900",
        ] {
            let symbol = format!("_ZN3cub{}{name}6detail1kEv", name.len());
            assert_eq!(without_ids(&symbol), "_ZN3cub3_V_6detail1kEv");
        }
    }

    #[test]
    fn a_name_that_only_resembles_an_id_stays() {
        for symbol in [
            "_Z17_INTERNAL_scale_aPf",
            "_Z1kI11_INTERNAL_2Evv",
            "k_INTERNAL",
            "_Z14CUB_123456_sumv",
            "Lk",
        ] {
            assert_eq!(without_ids(symbol), symbol);
            assert_eq!(source_in(symbol), None);
        }
    }
}
