//! The host's code and data in a file, as lines in which two compilers' outputs can be compared.
//!
//! Module ids differ in length, which moves whatever follows them. So a place in a section that
//! holds one is given by the string that it points into, and a linked file is compared without
//! its addresses.

use std::collections::HashMap;
use std::fmt::Write;
use std::path::Path;

use object::read::archive::ArchiveFile;
use object::{
    Object, ObjectComdat, ObjectKind, ObjectSection, ObjectSymbol, Relocation, RelocationKind,
    RelocationTarget, SectionIndex, SectionKind, SymbolKind,
};

use super::{Sandbox, mask_module_ids};

/// Beginnings of the names of sections whose contents are left out. [`Sandbox::device_code`] reads
/// the fatbins, and debug information holds the paths of the compile.
const NOT_COMPARED: &[&str] = &[".nv_fatbin", "__nv_relfatbin", ".debug_"];

impl Sandbox {
    /// Describes an object, the members of an archive in their order, a library or a program.
    #[track_caller]
    pub fn host_code(&self, file: impl AsRef<Path>) -> String {
        let bytes = self.read(&file);
        if let Ok(archive) = ArchiveFile::parse(&*bytes) {
            let members = archive
                .members()
                .map(|member| member.unwrap().data(&*bytes));
            return members
                .map(|data| Elf::parse(data.unwrap()).describe())
                .collect();
        }
        let elf = Elf::parse(&bytes);
        match elf.file.kind() {
            ObjectKind::Relocatable => elf.describe(),
            _ => elf.global_symbols() + &self.linked_code(file.as_ref()),
        }
    }

    /// The libraries that a linked file asks for, and all of its instructions.
    fn linked_code(&self, file: &Path) -> String {
        let dump = |flags| self.command("objdump", flags).arg(file).ok().stdout;
        let mut text = String::new();
        for line in dump("--private-headers").lines() {
            let tag = line.split_whitespace().next().unwrap_or_default();
            if ["NEEDED", "SONAME", "RPATH", "RUNPATH"].contains(&tag) {
                text.extend([line, "\n"]);
            }
        }
        let listing = dump("--disassemble --no-addresses --no-show-raw-insn");
        for line in listing.lines().skip_while(|line| !line.starts_with('<')) {
            if line.ends_with(['>', ':']) {
                text += &mask_module_ids(&without_data_address(line));
            } else {
                text += line;
            }
            text.push('\n');
        }
        text
    }
}

/// Makes `lea (%rip),%rax # <weights>` of `lea 0xa67e5(%rip),%rax # <weights>`. Data with no symbol
/// of its own is shown by its distance from another, which is dropped too.
fn without_data_address(instruction: &str) -> String {
    let Some((before, after)) = instruction.split_once("(%rip)") else {
        return instruction.into();
    };
    let before = before.trim_end_matches(|letter: char| !" ,*:".contains(letter));
    let (operands, symbol) = after.split_once('#').unwrap_or((after, ""));
    let symbol = if symbol.contains("0x") { "" } else { symbol };
    format!("{before}(%rip){} #{symbol}", operands.trim_end())
}

struct Elf<'a> {
    file: object::File<'a>,
    /// The contents of each section that holds a module id.
    strings: HashMap<SectionIndex, Vec<Run>>,
}

/// Bytes between zeros, with module ids masked.
struct Run {
    start: i64,
    end: i64,
    text: String,
}

fn runs(data: &[u8]) -> Vec<Run> {
    let mut start = 0;
    let all = data.split(|&byte| byte == 0).map(|bytes| {
        let end = start + bytes.len() as i64;
        Run {
            start: std::mem::replace(&mut start, end + 1),
            end,
            text: mask_module_ids(&bytes.escape_ascii().to_string()),
        }
    });
    all.filter(|run| run.start < run.end).collect()
}

fn is_compared(section: &object::Section) -> bool {
    let name = section.name().unwrap();
    !NOT_COMPARED.iter().any(|start| name.starts_with(start))
}

impl<'a> Elf<'a> {
    fn parse(bytes: &'a [u8]) -> Self {
        let file = object::File::parse(bytes).unwrap();
        let holds_data = |section: &object::Section| {
            file.kind() == ObjectKind::Relocatable
                && ![SectionKind::Text, SectionKind::Metadata].contains(&section.kind())
                && is_compared(section)
        };
        let strings = (file.sections().filter(holds_data))
            .map(|section| (section.index(), runs(section.data().unwrap())))
            .filter(|(_, runs)| runs.iter().any(|run| run.text.contains("[ID]")))
            .collect();
        Self { file, strings }
    }

    /// An object's sections with their bytes and relocations, its groups and its symbols.
    fn describe(&self) -> String {
        let mut text = format!("object for {:?}\n", self.file.architecture());
        for section in self.file.sections() {
            if section.kind() != SectionKind::Metadata {
                self.describe_section(&section, &mut text).unwrap();
            }
        }
        for group in self.file.comdats() {
            let members: Vec<_> = group.sections().map(|index| self.name(index)).collect();
            let name = mask_module_ids(group.name().unwrap());
            writeln!(text, "group {name} of {members:?}").unwrap();
        }
        // The file symbol names a scratch file.
        let symbols = (self.file.symbols())
            .filter(|symbol| ![SymbolKind::File, SymbolKind::Section].contains(&symbol.kind()))
            .map(|symbol| {
                let place = (symbol.section_index())
                    .map(|section| self.place(section, symbol.address() as i64));
                let name = mask_module_ids(symbol.name().unwrap());
                format!("symbol {name} {:?} at {place:?}\n", symbol.flags())
            });
        text + &sorted(symbols)
    }

    fn describe_section(&self, section: &object::Section, text: &mut String) -> std::fmt::Result {
        let (index, flags, align) = (section.index(), section.flags(), section.align());
        let name = self.name(index);
        writeln!(text, "section {name} {flags:?} aligned to {align}")?;
        if !is_compared(section) {
            return Ok(());
        }
        if let Some(runs) = self.strings.get(&index) {
            for run in runs {
                writeln!(text, "{name} holds {}", run.text)?;
            }
        } else {
            writeln!(text, "{name} has {} bytes", section.size())?;
            for (row, bytes) in section.data().unwrap().chunks(32).enumerate() {
                writeln!(text, "{name}+{:#x} holds {bytes:02x?}", row * 32)?;
            }
        }
        for (offset, relocation) in section.relocations() {
            let place = self.place(index, offset as i64);
            let target = self.target(&relocation, section.kind());
            writeln!(text, "{place} refers to {target} {:?}", relocation.flags())?;
        }
        Ok(())
    }

    fn target(&self, relocation: &Relocation, from: SectionKind) -> String {
        let RelocationTarget::Symbol(index) = relocation.target() else {
            return format!("{:?}", relocation.target());
        };
        let symbol = self.file.symbol_by_index(index).unwrap();
        match symbol.section_index().filter(|_| symbol.is_local()) {
            Some(section) => {
                // An instruction counts from its own end, which is past the four bytes relocated.
                let is_operand =
                    from == SectionKind::Text && relocation.kind() == RelocationKind::Relative;
                let offset = symbol.address() as i64 + relocation.addend();
                self.place(section, offset + if is_operand { 4 } else { 0 })
            }
            None => {
                let name = mask_module_ids(symbol.name().unwrap());
                format!("{name}{:+}", relocation.addend())
            }
        }
    }

    fn place(&self, section: SectionIndex, offset: i64) -> String {
        let name = self.name(section);
        let mut runs = self.strings.get(&section).into_iter().flatten().enumerate();
        match runs.find(|(_, run)| offset < run.end) {
            Some((number, run)) => format!("{name}, string {number}{:+}", offset - run.start),
            None => format!("{name}+{offset:#x}"),
        }
    }

    fn name(&self, section: SectionIndex) -> String {
        let section = self.file.section_by_index(section).unwrap();
        mask_module_ids(section.name().unwrap())
    }

    /// What a linked file offers to others and needs from them.
    fn global_symbols(&self) -> String {
        let symbols = self.file.symbols().filter(ObjectSymbol::is_global);
        sorted(symbols.map(|symbol| {
            let relation = match symbol.is_undefined() {
                true => "needs",
                false => "has",
            };
            format!("{relation} {}\n", mask_module_ids(symbol.name().unwrap()))
        }))
    }
}

fn sorted(lines: impl Iterator<Item = String>) -> String {
    let mut lines: Vec<_> = lines.collect();
    lines.sort();
    lines.concat()
}
