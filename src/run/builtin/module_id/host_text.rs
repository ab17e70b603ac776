//! Replaces cudafe++'s own module id in the host code that it wrote.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use memchr::memmem::Finder;

use super::host_ids::{ANONYMOUS, HostIds};
use super::id::ModuleId;
use super::stamp::in_lines;
use crate::cache::Outliner;
use crate::plan::{Base, Line, LineReader, Marker, for_each_line};

/// Ways for code to read the name of a function, with the types in it.
const NAME_READERS: [&str; 4] = [
    "__PRETTY_FUNCTION__",
    "__builtin_FUNCTION",
    "__builtin_FUNCSIG",
    "__builtin_source_location",
];
/// Ways to read the name of a type, in code that uses `typeid`.
const TYPE_NAME_READERS: [&str; 2] = [".name(", "->name("];

/// The host code as cudafe++ wrote it. It runs to tens of megabytes, so it is read line by line.
pub struct HostText<'a> {
    pub path: &'a Path,
    /// The id that cudafe++ made.
    pub generated: &'a str,
}

impl HostText<'_> {
    /// The ids for a host compiler whose object is stamped afterwards. `salt` keeps equal units apart.
    pub fn deferred_ids(&self, stem: &str, salt: &[u8]) -> io::Result<HostIds> {
        let mut ids = HostIds::plain(ModuleId::placeholder(stem));
        if !self.has_anonymous_namespace()? {
            return Ok(ids);
        }
        ids.alias = Some(HostIds::common_alias());
        if self.reads_names()? {
            let mut outliner = Outliner::new(true);
            self.stamped_lines(&ids, |line| outliner.add(line))?;
            let hash = blake3::hash(&[outliner.finish()?.code.as_bytes(), salt].concat());
            ids.alias = Some(ModuleId::new(stem, hash));
        }
        Ok(ids)
    }

    /// Writes the text for the host compiler, which gets the sources' real names.
    pub fn write(&self, copy: impl Write, ids: &HostIds, base: Option<&Base>) -> io::Result<()> {
        let (mut copy, mut reader) = (
            BufWriter::with_capacity(1 << 16, copy),
            LineReader::default(),
        );
        self.stamped_lines(ids, |line| {
            match base.map(|base| (base, reader.read(line))) {
                Some((base, Line::Marker(marker)))
                    if let Some(name) = marker.name().and_then(|name| base.real_name(&name)) =>
                {
                    copy.write_all(&marker.renamed(&name))
                }
                _ => copy.write_all(line),
            }
        })?;
        copy.flush()
    }

    fn lines(&self, each: impl FnMut(&[u8]) -> io::Result<()>) -> io::Result<()> {
        for_each_line(fs_err::File::open(self.path)?, each)
    }

    fn stamped_lines(
        &self,
        ids: &HostIds,
        mut each: impl FnMut(&[u8]) -> io::Result<()>,
    ) -> io::Result<()> {
        let (finder, id) = (Finder::new(self.generated), ids.id.to_string());
        self.lines(
            |line| match finder.find(line).is_some() || line.starts_with(b"0x") {
                true => each(&ids.with_alias(in_lines(line, self.generated, &id))),
                false => each(line),
            },
        )
    }

    /// The last line names the anonymous namespace for the stub, whether or not there is one.
    fn has_anonymous_namespace(&self) -> io::Result<bool> {
        let (name, mut count) = (format!("{ANONYMOUS}{}", self.generated), 0);
        let finder = Finder::new(&name);
        self.lines(|line| {
            count += finder.find_iter(line).count();
            Ok(())
        })?;
        Ok(count > 1)
    }

    /// Whether the code may read the name of a type or a function. Uses in `assert` and in the standard
    /// library do not count, since those only hand the name on.
    fn reads_names(&self) -> io::Result<bool> {
        let (readers, assert) = (NAME_READERS.map(Finder::new), Finder::new("__assert_fail"));
        let (type_readers, typeid) = (TYPE_NAME_READERS.map(Finder::new), Finder::new("typeid"));
        let [
            mut in_standard_library,
            mut reads,
            mut has_typeid,
            mut reads_types,
        ] = [false; 4];
        self.lines(|line| {
            if let Some(marker) = Marker::of(line) {
                if let Some(name) = marker.quoted_name() {
                    in_standard_library =
                        marker.is_of_cxx_library() && !name.ends_with(b"/source_location");
                }
            } else if !in_standard_library && !reads {
                let count = readers.iter().map(|reader| reader.find_iter(line).count());
                reads = count.sum::<usize>() > assert.find_iter(line).count();
                has_typeid |= typeid.find(line).is_some();
                reads_types |= type_readers
                    .iter()
                    .any(|reader| reader.find(line).is_some());
            }
            Ok(())
        })?;
        Ok(reads || has_typeid && reads_types)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const GENERATED: &str = "_4e1536d8_4_k_cu__Z1fPi";

    fn alias(code: &str) -> Option<ModuleId> {
        let file = tempfile::NamedTempFile::new().unwrap();
        let text = format!("{code}\n#define _NV_ANON_NAMESPACE _GLOBAL__N_@\n");
        fs_err::write(&file, text.replace('@', GENERATED)).unwrap();
        let text = HostText {
            path: file.path(),
            generated: GENERATED,
        };
        text.deferred_ids("k_cu", b"").unwrap().alias
    }

    #[test]
    fn a_name_that_the_host_compiler_could_compute_with_is_the_units_own() {
        assert_eq!(
            alias("const char *f() { return __PRETTY_FUNCTION__; }"),
            None
        );
        for (code, is_own) in [
            ("__assert_fail(\"x\", __PRETTY_FUNCTION__);", false),
            ("auto text = category().name();", false),
            ("constexpr int h = hash(__PRETTY_FUNCTION__);", true),
            ("char c = typeid(T).name()[20];", true),
        ] {
            let alias = alias(&format!("namespace _GLOBAL__N_@ {{ {code} }}")).unwrap();
            assert_eq!(alias != HostIds::common_alias(), is_own, "{code}");
        }
    }

    #[test]
    fn the_own_alias_follows_the_host_code_and_not_the_device_code() {
        let code = "namespace _GLOBAL__N_@ { HOST; typeid(T).name(); }\n#if 0\nDEVICE;\n#endif";
        assert_eq!(alias(code), alias(&code.replace("DEVICE", "")));
        assert_ne!(alias(code), alias(&code.replace("HOST", "")));
    }

    #[test]
    fn only_the_real_cxx_library_may_read_names_freely() {
        let code = "namespace _GLOBAL__N_@ { auto name = __PRETTY_FUNCTION__; }";
        for (marker, is_own) in [
            ("/usr/include/c++/12/any\" 3", false),
            ("/home/c++/k.cu\" 3", true),
            ("/p/include/c++/k.h\"", true),
        ] {
            let alias = alias(&format!("# 1 \"{marker}\n{code}")).unwrap();
            assert_eq!(alias != HostIds::common_alias(), is_own, "{marker}");
        }
    }
}
