//! What to run: steps, the graph that their files make, and the passes that both front ends share.

mod arg;
mod builtin;
mod depfile;
mod escapes;
mod file;
mod graph;
mod kind;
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

pub use arg::{Arg, Piece, STEADY_DIR, parse_flags};
pub use builtin::{Builtin, CLANG_ID_PLACEHOLDER, DepfileSpec, Seed, UnitContent};
pub use depfile::depfile_step;
pub use escapes::{escape_for_make, prerequisites, unescape_c};
pub use file::{File, FileType, scratch_names};
pub use graph::Graph;
pub use kind::StepKind;
pub use module_id::ModuleIdSteps;
pub use names::{ScratchNames, stem_of};
pub use on_miss::header_list_args;
pub use path::RootedPath;
pub use policy::{Caching, Order, Overwrite, Policy, PtxRole};
pub use repeatable::make_repeatable;
pub use staging::{Staging, publish};
pub use step::{Action, Command, Expansion, OnMiss, Step, StepId, Vars};
pub use steps::Plan;
