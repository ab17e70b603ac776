//! The misses that only follow from another checkout's paths.
//!
//! The cache can prove that for a step that reads a source, such as the preprocessor. The costly steps
//! after it only see a new text, which has this checkout's paths in it.

use super::build::Step;

/// Why the inputs of a step are not those of a stored result. Of several reasons, the greatest holds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Novelty {
    /// The paths in the output of the step with this index.
    Paths(usize),
    Other,
}

/// Marks each step that was new only through steps of its file which want a base directory.
pub fn mark_followers(steps: &mut [Step]) {
    let mut novelties: Vec<Option<Novelty>> = Vec::with_capacity(steps.len());
    for at in 0..steps.len() {
        let step = &steps[at];
        let before = (step.after.iter()).filter(|&&other| steps[other].file == step.file);
        let inherited = before.filter_map(|&other| *novelties.get(other)?).max();
        let verdict = step.verdict.as_ref().filter(|it| it.reason().is_some());
        novelties.push(match (verdict, inherited) {
            (None, _) => inherited,
            _ if step.wants_base_dir => Some(Novelty::Paths(at)),
            (Some(verdict), Some(Novelty::Paths(first))) if verdict.is_new() => {
                steps[at].wants_base_dir = true;
                steps[at].base_dir = steps[first].base_dir.clone();
                inherited
            }
            _ => Some(Novelty::Other),
        });
    }
}
