//! LLVM's bitstream, which is the container format of a precompiled header.
//!
//! The reader seeks, and skips what it is not asked for, since such a file may have hundreds of megabytes.

use std::fs::File;
use std::os::unix::fs::FileExt;

/// How much of the file is read at a time.
const WINDOW: usize = 4096;
/// How many fields of a record are kept. The rest are only skipped.
const MOST_FIELDS: usize = 1 << 16;
/// The width of a chunk in each field of a record that has no abbreviation.
const PLAIN_CHUNK: u32 = 6;

/// How one field of a record is written.
#[derive(Debug, Clone, Copy)]
enum Encoding {
    Literal(u64),
    Fixed(u32),
    Chunked(u32),
    /// A count, and that many values in the encoding that follows this one.
    Array,
    Blob,
}

/// What is needed to read the records of one block.
#[derive(Debug, Clone)]
pub struct Block {
    pub id: u64,
    /// The positions of its first bit, and of the first after it.
    pub start: u64,
    pub end: u64,
    code_width: u32,
    abbreviations: Vec<Vec<Encoding>>,
}

impl Block {
    /// The block that is the whole file, after its magic number.
    pub fn outermost() -> Self {
        Self {
            id: u64::MAX,
            start: 32,
            end: u64::MAX,
            code_width: 2,
            abbreviations: Vec::new(),
        }
    }
}

/// A run of bytes in the file.
#[derive(Debug, Clone, Copy, Default)]
pub struct Blob {
    pub start: u64,
    pub length: u64,
}

#[derive(Debug, Clone, Default)]
pub struct Record {
    pub code: u64,
    pub fields: Vec<u64>,
    pub blob: Blob,
    /// The position of its first field, if it has no abbreviation and `fields` holds them all.
    plain_at: Option<u64>,
}

/// What comes next in a block.
pub enum Entry {
    End,
    /// The reader stands at its start.
    Block(Block),
    Record(Record),
}

/// A position in a file, in bits. Every read gives `None` at the file's end, or for nonsense.
pub struct Reader<'a> {
    file: &'a File,
    pub position: u64,
    window: Vec<u8>,
    window_start: u64,
}

impl<'a> Reader<'a> {
    pub fn new(file: &'a File) -> Self {
        Self {
            file,
            position: 0,
            window: Vec::new(),
            window_start: 0,
        }
    }

    fn byte(&mut self, at: u64) -> Option<u8> {
        if at.wrapping_sub(self.window_start) >= self.window.len() as u64 {
            self.window.resize(WINDOW, 0);
            let length = self.file.read_at(&mut self.window, at).unwrap_or(0);
            self.window.truncate(length);
            self.window_start = at;
        }
        self.window.get((at - self.window_start) as usize).copied()
    }

    /// A number of `width` bits, lowest first.
    pub fn fixed(&mut self, width: u32) -> Option<u64> {
        let (mut value, mut have) = (0, 0);
        while have < width {
            let used = (self.position % 8) as u32;
            let count = (8 - used).min(width - have);
            let bits = u64::from(self.byte(self.position / 8)? >> used) & ((1 << count) - 1);
            value |= bits.checked_shl(have)?;
            have += count;
            self.position = self.position.checked_add(count.into())?;
        }
        Some(value)
    }

    /// The number of `width` bits that begins `offset` bytes into a blob.
    pub fn in_blob(&mut self, blob: Blob, offset: u64, width: u32) -> Option<u64> {
        self.position = blob.start.checked_add(offset)?.checked_mul(8)?;
        self.fixed(width).filter(|_| offset < blob.length)
    }

    /// A number in chunks of `width` bits, whose highest says that another chunk follows.
    fn chunked(&mut self, width: u32) -> Option<u64> {
        let payload = width.checked_sub(1).filter(|bits| (1..32).contains(bits))?;
        let (mut value, mut shift) = (0, 0);
        loop {
            let chunk = self.fixed(width)?;
            value |= (chunk & ((1 << payload) - 1)).checked_shl(shift)?;
            if chunk >> payload == 0 {
                return Some(value);
            }
            shift += payload;
        }
    }

    fn align(&mut self) -> Option<u64> {
        self.position = self.position.checked_next_multiple_of(32)?;
        Some(self.position)
    }

    /// The next entry of `block`, which takes in the abbreviations on the way.
    pub fn next(&mut self, block: &mut Block) -> Option<Entry> {
        loop {
            match self.fixed(block.code_width)? {
                0 => return self.align().map(|_| Entry::End),
                1 => return self.block().map(Entry::Block),
                2 => block.abbreviations.push(self.abbreviation()?),
                3 => return self.plain_record().map(Entry::Record),
                id => {
                    let encodings = block.abbreviations.get(usize::try_from(id - 4).ok()?)?;
                    return self.abbreviated_record(encodings).map(Entry::Record);
                }
            }
        }
    }

    fn block(&mut self) -> Option<Block> {
        let (id, width) = (self.chunked(8)?, self.chunked(4)?);
        let code_width = width.try_into().ok().filter(|&width| width >= 2)?;
        self.align()?;
        let length = self.fixed(32)? * 32;
        let start = self.position;
        Some(Block {
            id,
            start,
            end: start.checked_add(length)?,
            code_width,
            abbreviations: Vec::new(),
        })
    }

    fn abbreviation(&mut self) -> Option<Vec<Encoding>> {
        let count = self.chunked(5)?;
        let encoding = |_| {
            if self.fixed(1)? == 1 {
                return self.chunked(8).map(Encoding::Literal);
            }
            Some(match self.fixed(3)? {
                1 => Encoding::Fixed(self.chunked(5)?.try_into().ok()?),
                2 => Encoding::Chunked(self.chunked(5)?.try_into().ok()?),
                3 => Encoding::Array,
                4 => Encoding::Fixed(6),
                5 => Encoding::Blob,
                _ => return None,
            })
        };
        (0..count).map(encoding).collect()
    }

    fn scalar(&mut self, encoding: Encoding) -> Option<u64> {
        match encoding {
            Encoding::Literal(value) => Some(value),
            Encoding::Fixed(width) => self.fixed(width),
            Encoding::Chunked(width) => self.chunked(width),
            Encoding::Array | Encoding::Blob => None,
        }
    }

    fn array(&mut self, count: u64, encoding: Encoding, fields: &mut Vec<u64>) -> Option<()> {
        for _ in 0..count {
            let before = self.position;
            let value = self.scalar(encoding).filter(|_| self.position > before)?;
            fields.extend((fields.len() < MOST_FIELDS).then_some(value));
        }
        Some(())
    }

    fn plain_record(&mut self) -> Option<Record> {
        let (code, count) = (self.chunked(PLAIN_CHUNK)?, self.chunked(PLAIN_CHUNK)?);
        let plain_at = (count <= MOST_FIELDS as u64).then_some(self.position);
        let mut record = Record {
            code,
            plain_at,
            ..Record::default()
        };
        self.array(count, Encoding::Chunked(PLAIN_CHUNK), &mut record.fields)?;
        Some(record)
    }

    fn abbreviated_record(&mut self, encodings: &[Encoding]) -> Option<Record> {
        let mut encodings = encodings.iter().copied();
        let mut record = Record {
            code: self.scalar(encodings.next()?)?,
            ..Record::default()
        };
        while let Some(encoding) = encodings.next() {
            match encoding {
                Encoding::Array => {
                    let count = self.chunked(6)?;
                    self.array(count, encodings.next()?, &mut record.fields)?;
                }
                Encoding::Blob => {
                    let length = self.chunked(6)?;
                    let start = self.align()? / 8;
                    record.blob = Blob { start, length };
                    self.position = start.checked_add(length)?.checked_mul(8)?;
                    self.align()?;
                }
                scalar => record.fields.push(self.scalar(scalar)?),
            }
        }
        Some(record)
    }
}

impl Record {
    /// Writes the record's own fields back in another order. They take the same room, so nothing else moves.
    pub fn reorder(&self, file: &File, fields: impl Iterator<Item = u64>) -> Option<()> {
        let (start, payload) = (self.plain_at?, PLAIN_CHUNK - 1);
        let mut bits = Vec::new();
        for mut value in fields {
            loop {
                bits.extend((0..payload).map(|bit| value >> bit & 1 == 1));
                value >>= payload;
                bits.push(value != 0);
                if value == 0 {
                    break;
                }
            }
        }
        let skipped = (start % 8) as usize;
        let mut bytes = vec![0; (skipped + bits.len()).div_ceil(8)];
        file.read_exact_at(&mut bytes, start / 8).ok()?;
        for (at, bit) in (skipped..).zip(bits) {
            bytes[at / 8] = bytes[at / 8] & !(1 << (at % 8)) | u8::from(bit) << (at % 8);
        }
        file.write_all_at(&bytes, start / 8).ok()
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use proptest::prelude::*;

    use super::*;

    fn file_of(bytes: &[u8]) -> File {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(bytes).unwrap();
        file
    }

    #[test]
    fn fields_change_places_and_their_neighbours_stay() {
        // The code 6 with the fields 1 and 33, of which the second takes two chunks. Then six ones.
        let chunks = [6, 2, 1, 0b100_001, 1, 0b111_111];
        let bits = chunks
            .iter()
            .rev()
            .fold(0_u64, |bits, chunk| bits << 6 | chunk);
        let file = file_of(&(bits << 2 | 3).to_le_bytes());
        let read = || {
            let mut reader = Reader::new(&file);
            let Some(Entry::Record(record)) = reader.next(&mut Block::outermost()) else {
                panic!("no record");
            };
            assert_eq!((record.code, reader.fixed(6)), (6, Some(0b111_111)));
            record
        };
        assert_eq!(read().fields, [1, 33]);
        read().reorder(&file, [33, 1].into_iter()).unwrap();
        assert_eq!(read().fields, [33, 1]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(5), ..ProptestConfig::default() })]

        #[test]
        fn any_bytes_come_to_an_end(bytes in prop::collection::vec(any::<u8>(), 0..200)) {
            let file = file_of(&bytes);
            let (mut reader, mut block) = (Reader::new(&file), Block::outermost());
            while let Some(entry) = reader.next(&mut block) {
                if let Entry::Block(inner) = entry {
                    block = inner;
                }
            }
        }
    }
}
