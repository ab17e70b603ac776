//! Masks module ids, which differ between nvcc and cudrive in their text and in their length.

const MASK: &str = "[ID]";

/// Replaces each module id in `text`, along with the length that a name gives for it.
pub fn mask_module_ids(text: &str) -> String {
    let mut masked = String::with_capacity(text.len());
    let mut done = 0;
    for (at, _) in text.match_indices('_') {
        if at >= done
            && let Some((start, end)) = id_around(text, at)
            && start >= done
        {
            masked.extend([&text[done..start], MASK]);
            done = end;
        }
    }
    masked + &text[done..]
}

/// The extent of the id that starts at the underscore `at`, if one does.
///
/// An id's end cannot be told from its shape. Four kinds of name give its length, and any other
/// ends with it.
fn id_around(text: &str, at: usize) -> Option<(usize, usize)> {
    let (before, rest) = text.split_at(at);
    if let Some(rest) = rest.strip_prefix("__nv_static_") {
        let (length, id) = rest.split_once('_')?;
        let after = id.get(length.parse().ok()?..)?;
        return Some((at, text.len() - after.len()));
    }
    if rest.starts_with("_GLOBAL__N__") || rest.starts_with("_INTERNAL_") {
        let digits = before.get(at.checked_sub(2)?..)?;
        let end = at + digits.parse::<usize>().ok()?;
        return text.is_char_boundary(end).then_some((at - 2, end));
    }
    // The string that holds a linked unit's id, and the statics of the function that registers it.
    if let Some(rest) = rest.strip_prefix("_ZL").or(rest.strip_prefix("_ZZ"))
        && let Some((length, name)) = rest.split_at_checked(2)
        && (name.starts_with("def_module_id_str") || name.starts_with("__cudaRegisterLinked"))
    {
        return Some((at, at + 5 + length.parse::<usize>().ok()?));
    }
    let is_in_name = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    starts_with_id(rest).then(|| (at, text.len() - rest.trim_start_matches(is_in_name).len()))
}

/// Whether `text` starts with `_HASH_LENGTH_FILE_`.
fn starts_with_id(text: &str) -> bool {
    let mut parts = text.splitn(4, '_').skip(1);
    let is_hash = |part: &str| part.len() == 8 && part.bytes().all(|byte| byte.is_ascii_hexdigit());
    let mut after_the_file = || {
        parts.next().filter(|part| is_hash(part))?;
        let length = parts.next()?.parse().ok()?;
        parts.next()?.get(length..)
    };
    after_the_file().is_some_and(|rest| rest.starts_with('_'))
}
