//! What to run: steps, the graph that their files make, and the passes that both front ends share.

mod arg;
mod base;
mod base_dir;
mod builtin;
mod depfile;
mod escapes;
mod file;
mod graph;
mod kind;
mod markers;
mod module_id;
mod names;
mod on_miss;
mod path;
mod policy;
mod print;
mod repeatable;
mod rooting;
mod staging;
mod step;
mod steps;
mod target_names;

pub use arg::{Arg, Piece, STEADY_DIR, parse_flags};
pub use base::{Base, STEADY_CWD};
pub use builtin::{Builtin, CLANG_ID_PLACEHOLDER, DepfileSpec, Seed, UnitContent};
pub use depfile::depfile_step;
pub use escapes::{escape_c, escape_for_make, prerequisites, unescape_c};
pub use file::{File, FileType, scratch_names};
pub use graph::Graph;
pub use kind::StepKind;
pub use markers::{
    Line, LineReader, Marker, for_each_line, for_each_piece, literal_length, rename_in_markers,
};
pub use module_id::ModuleIdSteps;
pub use names::{ScratchNames, stem_of};
pub use on_miss::header_list_args;
pub use path::{Root, RootedPath, Roots};
pub use policy::{Caching, Order, Overwrite, PathUse, Policy, PtxRole};
pub use repeatable::make_repeatable;
pub use staging::{Staging, publish};
pub use step::{Action, Command, Expansion, OnMiss, Step, StepId, Vars};
pub use steps::Plan;
