//! A row of fatbins, as a linker leaves them in a section. Unpacking takes most of the time, so a
//! large row is opened on several threads.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use super::fatbin;
use super::region::Region;
use super::state::ReadState;
use crate::binary::Fatbin;
use crate::error::Result;

/// The unpacked bytes that are worth one thread.
const BYTES_PER_THREAD: u64 = 16 << 20;
/// The memory that all threads together may take for the images that they have open.
const MEMORY: u64 = 96 << 20;

/// Each fatbin of the row, with the bytes that it lies in.
pub fn read<'a>(row: Region<'a>, state: &mut ReadState) -> Result<Vec<(Fatbin, Region<'a>)>> {
    let open_images = std::mem::take(&mut state.open_images);
    let mut found = Vec::new();
    let listed = row.each_in_row(|rest| {
        let (fatbin, region) = found.push_mut((Fatbin::default(), rest));
        let size = fatbin::add(fatbin, rest, state)?;
        *region = rest.head(size);
        Ok(size)
    });
    state.open_images = open_images;
    listed?;
    if open_images {
        open_all(&mut found, state)?;
    }
    Ok(found)
}

/// Reads each fatbin again, with its images. Of several errors, the first in the file is returned.
fn open_all(fatbins: &mut [(Fatbin, Region)], state: &mut ReadState) -> Result<()> {
    let next = AtomicUsize::new(0);
    let work = |state: &mut ReadState| {
        let mut opened = Vec::new();
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(&(_, region)) = fatbins.get(index) else {
                return opened;
            };
            let mut fatbin = Fatbin::default();
            let result = fatbin::add(&mut fatbin, region, state);
            if result.is_err() {
                next.fetch_max(fatbins.len(), Ordering::Relaxed);
            }
            opened.push((index, result.map(|_| fatbin)));
        }
    };
    let mut opened = match thread_count(fatbins) {
        1 => work(state),
        count => thread::scope(|scope| {
            let (budget, work) = (&state.unpacker.budget, &work);
            let on_own_state = move || work(&mut ReadState::for_thread(budget));
            // Where a thread cannot be started, the others do its part.
            let start = |_| thread::Builder::new().spawn_scoped(scope, on_own_state);
            let threads: Vec<_> = (1..count).flat_map(start).collect();
            let mut opened = on_own_state();
            for thread in threads {
                opened.extend(
                    thread
                        .join()
                        .unwrap_or_else(|it| std::panic::resume_unwind(it)),
                );
            }
            opened
        }),
    };
    opened.sort_by_key(|&(index, _)| index);
    for (index, fatbin) in opened {
        fatbins[index].0 = fatbin?;
    }
    Ok(())
}

fn thread_count(fatbins: &[(Fatbin, Region)]) -> usize {
    let images = || fatbins.iter().flat_map(|(fatbin, _)| &fatbin.images);
    let all: u64 = images().map(|image| image.unpacked_size).sum();
    let largest = images().map(|image| image.size + image.unpacked_size).max();
    let useful = (all / BYTES_PER_THREAD).min(MEMORY / largest.unwrap_or(0).max(1));
    match fatbins.len().min(useful as usize) {
        0 | 1 => 1,
        useful => thread::available_parallelism().map_or(1, |cores| useful.min(cores.get())),
    }
}
