//! Replaces one module id by another, in every form in which tools write it.

use bstr::ByteSlice;
use memchr::memmem;

/// `text` may be C++, PTX or, if the ids are equally long, an object.
pub fn stamp(text: &[u8], old: &str, new: &str) -> Vec<u8> {
    if old == new || text.find(old).is_none() && text.find(".b8").is_none() {
        return text.to_vec();
    }
    if text.contains(&0) {
        return text.replace(old, new);
    }
    let text = in_lines(text, old, new);
    match old.len() == new.len() {
        true => in_decimal_lists(&text, old, new),
        false => text,
    }
}

/// Replaces the id in names, and in the lists of hexadecimal bytes that C++ text has.
pub fn in_lines(text: &[u8], old: &str, new: &str) -> Vec<u8> {
    let (mut result, finder) = (Vec::with_capacity(text.len()), memmem::Finder::new(old));
    for line in text.lines_with_terminator() {
        let listed = in_hexadecimal_list(line, old, new);
        let line = listed.as_deref().unwrap_or(line);
        match finder.find(line) {
            Some(_) => result.extend(in_names(line, old, new)),
            None => result.extend(line),
        }
    }
    result
}

/// In a mangled name, the length of each part comes before it.
fn in_names(text: &[u8], old: &str, new: &str) -> Vec<u8> {
    let forms = |id: &str| {
        let counted = |start: &str| format!("{}{start}{id}", start.len() + id.len());
        let static_prefix = format!("__nv_static_{}_{id}", id.len());
        [
            counted("_GLOBAL__N_"),
            counted("_INTERNAL"),
            static_prefix,
            id.to_owned(),
        ]
    };
    let pairs = forms(old).into_iter().zip(forms(new));
    pairs.fold(text.to_vec(), |text, (old, new)| text.replace(old, new))
}

/// Under `-rdc`, cudafe++ lists names as `0x5f,0x5f,…` on the line after a comment that spells them.
fn in_hexadecimal_list(line: &[u8], old: &str, new: &str) -> Option<Vec<u8>> {
    let byte = |item: &[u8]| u8::from_str_radix(item.strip_prefix(b"0x")?.to_str().ok()?, 16).ok();
    let items = line.starts_with(b"0x").then(|| line.split_str(","))?;
    let name: Vec<u8> = items.map_while(byte).collect();
    name.contains_str(old).then(|| {
        let items = in_names(&name, old, new)
            .into_iter()
            .map(|byte| format!("{byte:#x}").into_bytes());
        let rest = line.split_str(",").skip(name.len()).map(<[u8]>::to_vec);
        bstr::join(",", items.chain(rest))
    })
}

/// PTX writes strings as lists of numbers, which in debug information go on over `.b8` lines.
fn in_decimal_lists(text: &[u8], old: &str, new: &str) -> Vec<u8> {
    let first = old.bytes().next().unwrap_or_default().to_string();
    let (mut result, mut copied) = (Vec::with_capacity(text.len()), 0);
    for start in memmem::find_iter(text, &first) {
        let is_within = start < copied || start > 0 && text[start - 1].is_ascii_alphanumeric();
        if let Some((length, list)) = (!is_within)
            .then(|| restated(&text[start..], old, new))
            .flatten()
        {
            result.extend(&text[copied..start]);
            result.extend(list);
            copied = start + length;
        }
    }
    result.extend(&text[copied..]);
    result
}

/// If `text` begins with the numbers of `old`: their length, and the same list for `new`.
fn restated(text: &[u8], old: &str, new: &str) -> Option<(usize, Vec<u8>)> {
    let (mut rest, mut list) = (text, Vec::new());
    for (index, (old, new)) in old.bytes().zip(new.bytes()).enumerate() {
        if index > 0 {
            let number = after_separator(rest);
            list.extend(&rest[..rest.len() - number.len()]);
            rest = number;
        }
        let digits = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
        (rest[..digits].to_str().ok()?.parse() == Ok(old)).then_some(())?;
        list.extend(new.to_string().bytes());
        rest = &rest[digits..];
    }
    Some((text.len() - rest.len(), list))
}

/// Passes a comma, or a line's end with its comment and the next `.b8`.
fn after_separator(text: &[u8]) -> &[u8] {
    let text = text.trim_ascii_start();
    let text = match text.starts_with(b"//") {
        true => text
            .split_once_str("\n")
            .unwrap_or_default()
            .1
            .trim_ascii_start(),
        false => text,
    };
    let next = text.strip_prefix(b",").or(text.strip_prefix(b".b8"));
    next.unwrap_or_default().trim_ascii_start()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stamped(text: &str, old: &str, new: &str) -> String {
        String::from_utf8(stamp(text.as_bytes(), old, new)).unwrap()
    }

    #[test]
    fn lengths_in_mangled_names_follow_the_id() {
        assert_eq!(
            stamped(
                "__nv_static_3__ab_ZN14_GLOBAL__N__ab1kE 12_INTERNAL_ab",
                "_ab",
                "_wxyz"
            ),
            "__nv_static_5__wxyz_ZN16_GLOBAL__N__wxyz1kE 14_INTERNAL_wxyz"
        );
    }

    #[test]
    fn lists_of_bytes_are_stamped() {
        assert_eq!(
            stamped("/* _ab */\n0x5f,0x61,0x62,0x0,\n0x1,0x2\n", "_ab", "_c"),
            "/* _c */\n0x5f,0x63,0x0,\n0x1,0x2\n"
        );
        assert_eq!(
            stamped(
                ".b8 s[] = {95, 49, 50};\n.b8 95,49 // name\n.b8 50,195,49,50\n.b8 95",
                "_12",
                "_ab"
            ),
            ".b8 s[] = {95, 97, 98};\n.b8 95,97 // name\n.b8 98,195,49,50\n.b8 95"
        );
    }
}
