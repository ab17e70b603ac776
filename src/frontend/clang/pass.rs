//! A pass: one run of clang, or of the host compiler, over a source.

use super::builder::PlanBuilder;
use super::command::CommandBuilder;
use super::context::PlanContext;
use super::flags::{self, Side};
use super::unit::TranslationUnit;
use crate::args::{InputKind, Mode};
use crate::cuda::Target;
use crate::plan::{Arg, Piece, StepKind};

/// The source by which CMake identifies a compiler. It must see `__NVCC__`, or CMake would pass
/// clang's options. No other does: code that sees it goes on to use what only nvcc has.
const CMAKE_ID_SOURCE: &str = "CMakeCUDACompilerId.cu";

/// The flag that gives every source the same unit id, so that clang's results fit any module id.
/// The id's hash is [`crate::plan::CLANG_ID_PLACEHOLDER`].
const UNIT_ID_FLAG: &str = "-cuid=cudrive";

/// The start of clang's command for one side of a CUDA source. The caller adds what it is to make.
pub fn clang(
    context: PlanContext,
    kind: StepKind,
    unit: &TranslationUnit,
    side: Side,
    arch: Target,
) -> CommandBuilder {
    let PlanContext { request, facts, .. } = context;
    let release = facts.clang.release;
    let mut clang = CommandBuilder::new(kind, &facts.clang.program);
    clang.words(flags::cuda_source(context, side, arch));
    if kind == StepKind::ClangHost {
        clang.words(flags::host_pass_warnings(request));
    }
    if unit.path.ends_with(CMAKE_ID_SOURCE) {
        clang.words(["-D__NVCC__"]);
    }
    // clang's own choice would follow the output's path.
    if release.has_unit_id() {
        clang.words([UNIT_ID_FLAG]);
    }
    if request.is_rdc() && side == Side::Host && !release.gives_host_the_unit_id() {
        // Internal kernels and variables are named after it, and both sides must agree.
        clang.words(["-Xclang", UNIT_ID_FLAG]);
    }
    clang.target = (side == Side::Device).then_some(arch);
    clang
}

/// The start of the host compiler's command for a source that is not CUDA.
pub fn host_compiler(
    context: PlanContext,
    kind: StepKind,
    unit: &TranslationUnit,
) -> CommandBuilder {
    let mut compiler = CommandBuilder::new(kind, &context.facts.host.program);
    let language = match unit.kind {
        InputKind::C => Some("c"),
        InputKind::Cxx => Some("c++"),
        _ => None,
    };
    if let Some(language) = language.filter(|_| !unit.is_preprocessed) {
        compiler.words(["-x", language]);
    }
    compiler.words(flags::host_source(context, unit.kind));
    compiler
}

/// Adds a compiler's step. Its command ends with a Make rule, where one is wanted, and the source.
pub fn add_pass(
    builder: &mut PlanBuilder,
    mut compiler: CommandBuilder,
    unit: &mut TranslationUnit,
) {
    let request = builder.context.request;
    let lists_only = request.mode() == Mode::Dependencies;
    if !unit.is_preprocessed && (lists_only || request.dependencies().with_compile) {
        let rule = unit.scratch(&format!(".{}.d", unit.make_rules.len()));
        compiler.words([if lists_only { "-M" } else { "-MD" }, "-MF"]);
        compiler.writes("", &rule);
        unit.make_rules.push(rule);
    }
    if unit.is_stdin() {
        let mut map = Arg::glued("-ffile-prefix-map=", Piece::File(unit.file.clone()));
        map.0.push(Piece::Text("=<stdin>".into()));
        compiler.arg(map).words(["-iquote", "."]);
    }
    compiler.reads("", &unit.file);
    builder.steps.push(compiler.into_step(Some(unit.path)));
}
