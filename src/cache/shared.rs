//! The shared cache, which lies behind the local one.
//!
//! A server has one entry under each key. It holds the latest records of all machines, and lists their
//! outputs, so that the server can keep those as long as the entry. A record that serves is copied
//! into the local store. Its outputs come only when a step needs them.

use std::collections::{HashMap, HashSet};

use super::intermediates::PackedOutputs;
use super::stored::{Found, StoredResult, Wanted};
use crate::inputs::{Files, Miss, Record};
use crate::remote::{BlobId, Entry, Fault, SharedCache, Traffic};
use crate::store::{Digest, Lost, Slot};

/// How many records an entry has room for. Each state of a source's headers, and each set of tools, takes one.
const MOST_RECORDS: usize = 16;

/// The records of one entry, the newest first.
type Records = Vec<Record<StoredResult>>;

/// What has passed between the server and one piece of the cache's work.
#[derive(Default)]
pub struct Exchange {
    pub traffic: Traffic,
    /// Why the server has given or taken nothing.
    pub fault: Option<Fault>,
}

impl Exchange {
    /// Keeps a fault for the report, and gives what it means to the cache: `damaged`, or else `absent`.
    fn note<T>(&mut self, fault: Fault, absent: T, damaged: T) -> T {
        match self.fault.insert(fault) {
            Fault::Damaged => damaged,
            _ => absent,
        }
    }
}

/// One compile's access to the results on a server.
pub struct SharedResults<'a> {
    server: &'a SharedCache,
    files: &'a Files,
}

impl<'a> SharedResults<'a> {
    pub fn new(server: &'a SharedCache, files: &'a Files) -> Self {
        Self { server, files }
    }

    /// The newest result that serves. Otherwise, why the newest that came close does not.
    pub fn find(&self, wanted: &Wanted, exchange: &mut Exchange) -> Result<Found, Miss> {
        let records = self.records(wanted.digest, &mut exchange.traffic);
        let records = records.map_err(|fault| exchange.note(fault, Miss::New, Miss::Damaged))?;
        let mut why = Miss::New;
        for mut record in records {
            match record.adopt(self.files, wanted.fit(&record.value)) {
                Ok(relocation) => {
                    self.files.store.add(wanted.digest, &record);
                    return Ok((record.value, relocation));
                }
                Err(miss) if why == Miss::New => why = miss,
                Err(_) => {}
            }
        }
        Err(why)
    }

    fn records(&self, key: Digest, traffic: &mut Traffic) -> Result<Records, Fault> {
        let Some(entry) = self.server.get(key, traffic)? else {
            return Ok(Vec::new());
        };
        Slot::only(key).parse(&entry.payload).ok_or(Fault::Damaged)
    }

    /// The packed contents of those of a hit's outputs that only the server has.
    pub fn fetch(
        &self,
        packed: &PackedOutputs,
        exchange: &mut Exchange,
    ) -> Result<HashMap<Digest, Vec<u8>>, Lost> {
        let outputs = packed.digests().iter().zip(&packed.blobs);
        let absent = outputs.filter(|(digest, _)| !self.files.store.has_content(**digest));
        let (digests, blobs): (Vec<Digest>, Vec<BlobId>) = absent.unzip();
        if blobs.is_empty() {
            return Ok(HashMap::new());
        }
        let contents = self.server.fetch(&blobs, &mut exchange.traffic);
        let contents =
            contents.map_err(|fault| exchange.note(fault, Lost::Absent, Lost::Damaged))?;
        Ok(digests.into_iter().zip(contents).collect())
    }

    /// The upload of a record that has just been stored, unless the server is only read.
    pub fn upload(
        &'a self,
        wanted: Wanted<'a>,
        record: Record<StoredResult>,
        replaces: bool,
    ) -> Option<Upload<'a>> {
        (!self.server.is_read_only()).then_some(Upload {
            shared: self,
            wanted,
            record,
            replaces,
        })
    }
}

/// A new result on its way to the server.
pub struct Upload<'a> {
    shared: &'a SharedResults<'a>,
    wanted: Wanted<'a>,
    record: Record<StoredResult>,
    /// Whether the step has run because the outputs of a record that served were lost.
    replaces: bool,
}

impl Upload<'_> {
    pub fn send(self) -> Exchange {
        let mut traffic = Traffic::default();
        let fault = self.add_to_entry(&mut traffic).err();
        Exchange { traffic, fault }
    }

    /// Two machines that do this at once may lose one of their records, which only costs a miss.
    fn add_to_entry(mut self, traffic: &mut Traffic) -> Result<(), Fault> {
        let (SharedResults { server, files }, key) = (self.shared, self.wanted.digest);
        let mut records = match self.shared.records(key, traffic) {
            Err(Fault::Lost | Fault::Damaged) => Vec::new(),
            other => other?,
        };
        let count = records.len();
        records.retain_mut(|old| old.adopt(files, self.wanted.fit(&old.value)).is_err());
        if records.len() < count && !self.replaces {
            return Ok(());
        }
        let outputs = self.record.value.outputs.iter();
        let contents = outputs.map(|output| files.store.packed_content(output.digest));
        let contents = contents.map(|packed| packed.map(|it| (BlobId::of(&it), it)));
        // Another compile may have evicted an output already.
        let Ok(contents) = contents.collect::<Result<Vec<_>, _>>() else {
            return Ok(());
        };
        self.record.value.blobs = contents.iter().map(|(blob, _)| *blob).collect();
        self.record.manifest = self.record.manifest.without_stamps();
        records.insert(0, self.record);
        records.truncate(MOST_RECORDS);
        let mut put = |records: &[_]| match entry(key, records) {
            Some(entry) => server.put(key, &entry, &contents, traffic),
            None => Ok(()),
        };
        match put(&records) {
            // Some servers refuse an entry while any output in it is missing.
            Err(Fault::Lost) if records.len() > 1 => put(&records[..1]),
            other => other,
        }
    }
}

fn entry(key: Digest, records: &[Record<StoredResult>]) -> Option<Entry> {
    let mut seen = HashSet::new();
    let blobs = records.iter().flat_map(|record| &record.value.blobs);
    Some(Entry {
        payload: Slot::only(key).pack(&records).ok()?,
        blobs: blobs.copied().filter(|blob| seen.insert(*blob)).collect(),
    })
}
