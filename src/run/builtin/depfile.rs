//! One Make rule from all the passes over a source, laid out as nvcc's.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use crate::plan::{DepfileSpec, FileType, Marker, escape_for_make, for_each_line, prerequisites};

pub fn rule(
    spec: &DepfileSpec,
    source: Option<&Path>,
    passes: impl IntoIterator<Item = (FileType, PathBuf)>,
) -> io::Result<Vec<u8>> {
    let source = source.unwrap_or(Path::new("")).as_os_str().as_bytes();
    // Compilers add a leading `./` to the source's name, or drop one.
    let bare = source.strip_prefix(b"./").unwrap_or(source);
    let mut seen = HashSet::from([source.to_vec(), bare.to_vec(), [b"./", source].concat()]);
    let mut headers = Vec::new();
    let mut add = |name: Vec<u8>| {
        if !seen.contains(&name) {
            headers.push(escape(&name));
            seen.insert(name);
        }
    };
    for (file_type, pass) in passes {
        if file_type == FileType::MakeRule {
            prerequisites(&fs_err::read(pass)?)
                .into_iter()
                .filter(|name| spec.system_headers || !is_under(name, &spec.system_dirs))
                .for_each(&mut add);
        } else {
            for_each_line(fs_err::File::open(pass)?, |line| {
                entered_file(line, spec.system_headers)
                    .into_iter()
                    .for_each(&mut add);
                Ok(())
            })?;
        }
    }
    let mut rule = [spec.target.as_bytes(), b" : ", &escape(source)].concat();
    headers
        .iter()
        .for_each(|header| rule.extend([b" \\\n    ", header.as_slice()].concat()));
    rule.push(b'\n');
    if spec.phony_targets {
        headers
            .iter()
            .for_each(|header| rule.extend([b"\n", header.as_slice(), b":\n"].concat()));
    }
    Ok(rule)
}

fn is_under(name: &[u8], dirs: &[PathBuf]) -> bool {
    let path = Path::new(OsStr::from_bytes(name));
    dirs.iter().any(|dir| path.starts_with(dir))
}

fn escape(name: &[u8]) -> Vec<u8> {
    escape_for_make(OsStr::from_bytes(name)).into_vec()
}

/// The file of a line marker with flag 1, which enters it. Flag 3 marks a system header.
fn entered_file(line: &[u8], system_headers: bool) -> Option<Vec<u8>> {
    let marker = Marker::of(line)?;
    let (name, flags) = (marker.name()?, marker.flags());
    let is_pseudo_file = name.starts_with(b"<") && name.ends_with(b">");
    (flags.contains(&b'1') && (system_headers || !flags.contains(&b'3')) && !is_pseudo_file)
        .then(|| name.into_owned())
}

#[cfg(test)]
mod tests {
    use bstr::ByteSlice;

    use super::*;

    #[test]
    fn passes_merge_in_the_order_of_first_mention() {
        let dir = tempfile::tempdir().unwrap();
        let passes = [dir.path().join("x.ii"), dir.path().join("x.d")];
        let markers = "# 0 \"<built-in>\" 1\n# 1 \"/usr/s.h\" 1 3 4\n# 1 \"a b\\303\\251.h\" 1\n# 5 \"renamed.y\"\n# 2 \"x.cu\" 2\n";
        fs_err::write(&passes[0], markers).unwrap();
        fs_err::write(
            &passes[1],
            "x.o: x.cu a\\ b\u{e9}.h \\\n  $$y.h\n\nother.h:\n",
        )
        .unwrap();
        let spec = DepfileSpec {
            target: "x.o".into(),
            system_headers: false,
            system_dirs: Vec::new(),
            phony_targets: true,
        };
        let passes = [FileType::Preprocessed, FileType::MakeRule]
            .into_iter()
            .zip(passes);
        let rule = rule(&spec, Some("x.cu".as_ref()), passes).unwrap();
        assert_eq!(
            rule.as_bstr(),
            "x.o : x.cu \\\n    a\\ b\u{e9}.h \\\n    $$y.h\n\na\\ b\u{e9}.h:\n\n$$y.h:\n"
        );
    }
}
