//! The few records of a precompiled header that say where its declarations stand in the text.
//!
//! The numbers are those of clang's `ASTBitCodes.h`. The layouts are those of clang 11 and later.

use std::fs::File;

use super::bitstream::{Block, Entry, Reader, Record};

const AST_BLOCK: u64 = 8;
const SOURCE_MANAGER_BLOCK: u64 = 9;
const CONTROL_BLOCK: u64 = 15;

const METADATA: u64 = 1;
const DECL_OFFSET: u64 = 2;
const EAGERLY_DESERIALIZED_DECLS: u64 = 6;
const SOURCE_LOCATION_OFFSETS: u64 = 14;
const TU_UPDATE_LEXICAL: u64 = 22;
const SM_SLOC_EXPANSION_ENTRY: u64 = 5;

/// The offset at which the first stretch begins. The file leaves it out of each stretch's start.
const FIRST_OFFSET: u32 = 2;
/// The bit of a location that says that it lies in a macro's expansion.
const MACRO_BIT: u32 = 1 << 31;
/// The size of a declaration's entry from clang 19 on, where ids and locations have 64 bits.
const WIDE_ENTRY: u64 = 16;

/// A stretch of clang's offsets, which stands for one inclusion of a file or one expansion of a macro.
pub struct Stretch {
    pub start: u32,
    /// The offset at which it was included or expanded. It is 0 for the outermost.
    pub parent: u32,
}

/// An open precompiled header.
pub struct AstFile<'a> {
    reader: Reader<'a>,
    /// The major version of the clang that wrote it.
    pub clang: u64,
    /// The ids of the declarations that clang emits in every compile that loads the file, in that order.
    pub definitions: Record,
    declarations: Record,
    top_level: Record,
    stretch_positions: Record,
    stretches: Option<Block>,
}

impl<'a> AstFile<'a> {
    pub fn open(file: &'a File) -> Option<Self> {
        let mut ast = Self {
            reader: Reader::new(file),
            clang: 0,
            definitions: Record::default(),
            declarations: Record::default(),
            top_level: Record::default(),
            stretch_positions: Record::default(),
            stretches: None,
        };
        let mut outermost = Block::outermost();
        ast.reader.position = outermost.start;
        loop {
            let Entry::Block(block) = ast.reader.next(&mut outermost)? else {
                return None;
            };
            match block.id {
                AST_BLOCK => return ast.read_block(block).map(|()| ast),
                CONTROL_BLOCK => ast.read_block(block)?,
                _ => ast.reader.position = block.end,
            }
        }
    }

    fn read_block(&mut self, mut block: Block) -> Option<()> {
        loop {
            match self.reader.next(&mut block)? {
                Entry::End => return Some(()),
                Entry::Block(mut inner) => {
                    let end = inner.end;
                    if inner.id == SOURCE_MANAGER_BLOCK {
                        // Its abbreviations come before its first record.
                        self.reader.next(&mut inner)?;
                        self.stretches = Some(inner);
                    }
                    self.reader.position = end;
                }
                Entry::Record(record) => match (block.id, record.code) {
                    (CONTROL_BLOCK, METADATA) => self.clang = *record.fields.get(2)?,
                    (AST_BLOCK, DECL_OFFSET) => self.declarations = record,
                    (AST_BLOCK, EAGERLY_DESERIALIZED_DECLS) => self.definitions = record,
                    (AST_BLOCK, SOURCE_LOCATION_OFFSETS) => self.stretch_positions = record,
                    (AST_BLOCK, TU_UPDATE_LEXICAL) => self.top_level = record,
                    _ => {}
                },
            }
        }
    }

    fn entry_size(&self) -> Option<u64> {
        let table = &self.declarations;
        table.blob.length.checked_div(*table.fields.first()?)
    }

    /// The offset of the declaration at `index` of the table. `None` if it lies in a lower layer.
    pub fn offset_of(&mut self, index: u64) -> Option<u32> {
        let (size, table) = (self.entry_size()?, self.declarations.blob);
        let at = index.checked_mul(size)?;
        let offset = match size {
            WIDE_ENTRY => offset_in(self.reader.in_blob(table, at, 64)?)?,
            _ => self.reader.in_blob(table, at, 32)? as u32 & !MACRO_BIT,
        };
        let last = *self.stretch_positions.fields.get(1)?;
        (u64::from(offset) <= last).then_some(offset)
    }

    /// The id of the table's first declaration, which differs between versions and is not written down.
    /// The text must end with a file that holds one declaration. That one is the last at the top
    /// level, which gives its id, and has the highest offset, which gives its place in the table.
    pub fn first_id(&mut self) -> Option<u64> {
        let width = if self.entry_size()? == WIDE_ENTRY {
            8
        } else {
            4
        };
        let list = self.top_level.blob;
        let last_id = self
            .reader
            .in_blob(list, list.length.checked_sub(width)?, 32)?;
        let count = self.stretch_positions.fields.first()?;
        let last_file = self.stretch(count.checked_sub(1)?)?.start;
        let count = *self.declarations.fields.first()?;
        let index = (0..count).find(|&index| self.offset_of(index) >= Some(last_file))?;
        last_id.checked_sub(index)
    }

    fn stretch(&mut self, index: u64) -> Option<Stretch> {
        let (table, block) = (&self.stretch_positions, self.stretches.as_mut()?);
        let position = self.reader.in_blob(table.blob, index.checked_mul(4)?, 32)?;
        self.reader.position = (block.start + position).checked_add(*table.fields.get(2)?)?;
        let Entry::Record(record) = self.reader.next(block)? else {
            return None;
        };
        let parent = match (record.code, &record.fields[..]) {
            // These versions write a location as its distance from the one before.
            (SM_SLOC_EXPANSION_ENTRY, &[_, spelling @ (1..), step @ (1..), ..])
                if (15..=20).contains(&self.clang) =>
            {
                let zigzag = (step - 1) as u32;
                (spelling as u32)
                    .wrapping_add(zigzag >> 1 ^ (zigzag & 1).wrapping_neg())
                    .into()
            }
            (SM_SLOC_EXPANSION_ENTRY, &[_, _, place, ..]) | (_, &[_, place, ..]) => place,
            _ => return None,
        };
        let start = u32::try_from(*record.fields.first()?).ok()?;
        Some(Stretch {
            start: start.checked_add(FIRST_OFFSET)?,
            parent: offset_in(parent)?,
        })
    }

    /// The stretch that holds `offset`.
    pub fn stretch_at(&mut self, offset: u32) -> Option<Stretch> {
        let (mut low, mut high) = (0, *self.stretch_positions.fields.first()?);
        while high - low > 1 {
            let middle = low + (high - low) / 2;
            match self.stretch(middle)?.start <= offset {
                true => low = middle,
                false => high = middle,
            }
        }
        self.stretch(low)
    }
}

/// The offset in a location as records hold it, with the macro's bit lowest. Bits past 32 name another file.
fn offset_in(location: u64) -> Option<u32> {
    u32::try_from(location).ok().map(|bits| bits >> 1)
}
