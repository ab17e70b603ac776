//! A link that fails because its device code is larger than the host's instructions can reach across.

use std::path::Path;

use object::read::archive::ArchiveFile;
use object::{Object, ObjectKind, ObjectSection, ReadCache, ReadRef};

use super::FailedCompile;
use super::named_paths::linked_files;
use crate::binary::section;
use crate::diagnose::checker::Checker;
use crate::diagnose::{Code, Finding};
use crate::system::files;

const GIB: u64 = 1 << 30;

/// The sections that hold fatbins.
const SECTIONS: [&str; 2] = [section::FATBIN, section::RELOCATABLE_FATBIN];

/// The finding, if device code takes at least half of the 2 GiB. With less, host data is to blame.
pub fn device_code(checker: &Checker, failure: &FailedCompile) -> Option<Finding> {
    let cwd = &checker.machine.env.cwd;
    let linked = linked_files(cwd, failure).into_iter();
    let mut sizes =
        Vec::from_iter(linked.filter_map(|it| Some((in_file(&cwd.join(&it.path))?, it.path))));
    sizes.sort();
    sizes.dedup();
    let total = sizes
        .iter()
        .fold(0, |total: u64, (size, _)| total.saturating_add(*size));
    let (most, largest) = sizes.last().filter(|_| total >= GIB)?;
    let in_gib = |bytes: u64| format!("{:.1} GiB", bytes as f64 / GIB as f64);
    let message = format!(
        "the inputs hold {} of device code ({} in {}). The linker puts it between the host's code and data, which must lie within 2 GiB of each other",
        in_gib(total),
        in_gib(*most),
        largest.display()
    );
    // Only 64-bit pointers lead to a fatbin, so it can lie anywhere.
    let moved = SECTIONS
        .map(|name| format!("{name} : {{ *({name}) }}"))
        .join(" ");
    let fix = format!(
        "move it to the end with a linker script: run `echo 'SECTIONS {{ {moved} }} INSERT AFTER .bss;' > fatbin.ld`, and add -Xlinker -T,fatbin.ld\n\
         or make it smaller: compile with -Xfatbin -compress-all or for fewer targets, or split the library"
    );
    Some(Finding::error(Code::LinkTooLarge, message).fix(fix))
}

/// The bytes of device code that an object or an archive can add to a link.
fn in_file(path: &Path) -> Option<u64> {
    let file = ReadCache::new(files::open(path)?);
    let Ok(archive) = ArchiveFile::parse(&file) else {
        return in_object(&file);
    };
    let ranges = archive
        .members()
        .map_while(Result::ok)
        .map(|it| it.file_range());
    let sizes = ranges.filter_map(|(start, size)| in_object(file.range(start, size)));
    sizes.reduce(u64::saturating_add)
}

fn in_object<'a>(data: impl ReadRef<'a>) -> Option<u64> {
    let object = object::File::parse(data).ok();
    let object = object.filter(|it| it.kind() == ObjectKind::Relocatable)?;
    let sections = object.sections();
    let fatbins = sections.filter(|it| it.name().is_ok_and(|name| SECTIONS.contains(&name)));
    fatbins.map(|it| it.size()).reduce(u64::saturating_add)
}
