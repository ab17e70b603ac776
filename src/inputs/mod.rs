//! What a step reads beyond the files that it declares: headers, the places where a header was
//! looked for in vain, and the tool's own files. Nothing here starts a process.

mod call;
mod command_flags;
mod context;
mod discovered;
mod files;
mod headers;
mod identity;
mod manifest;
mod mentions;
mod names;
mod places;
mod reason;
mod record;
mod recorder;
mod relocation;
mod routes;
pub mod scan;
mod tool;
mod twins;
mod verbose;
mod walk;

pub use call::ToolCall;
pub use command_flags::{definitions, fixed_words};
pub use context::InputContext;
pub use discovered::{
    FinishedRun, PrecompiledHeaders, listed_files, objects_to_listing, record_headers,
};
pub use files::{Files, to_path};
pub use identity::{Identification, ToolIdentity, loaded_library};
pub use manifest::{DependencyGroup, Manifest};
pub use mentions::{NO_DATE, PtxSource, SourceDate};
pub use names::Names;
pub use places::{Omission, Places, RootNames, Spelling, continues_name, replace_dirs};
pub use reason::{MISSES, Miss, REFUSALS, Reason, Uncacheable};
pub use record::{Fit, Record};
pub use recorder::Recorder;
pub use relocation::{Relocation, Site, bytes, is_linked, is_within, occurrences};
pub use tool::ResolvedTool;
