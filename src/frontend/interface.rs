//! The trait that both front ends implement.

use super::compilation::Compilation;
use super::no_plan::NoPlan;
use super::reply::Answer;
use crate::args::Request;
use crate::error::Result;
use crate::plan::Plan;
use crate::run::MakeRunner;
use crate::toolchain::{Machine, Toolkit};

/// One way to turn an nvcc command line into steps.
///
/// A front end prints nothing and runs no step. Whatever the user is to see comes back as data.
pub trait FrontEnd {
    /// All that planning needs to know of the machine, as plain data.
    type Facts<'a>;

    /// The runner for the steps that [`Self::add_helpers`] plans, if it plans any.
    const RUNNER: Option<MakeRunner> = None;

    /// Answers a query such as `--version`. `None` if the request is no query, or if this front end
    /// cannot answer for `toolkit`. It takes no toolchain, so that a query needs no host compiler.
    fn answer(machine: &Machine, toolkit: &Toolkit, request: &Request) -> Result<Option<Answer>>;

    /// Gathers the facts. All the I/O that planning needs happens here.
    fn probe<'a>(compilation: &Compilation<'a>) -> Result<Self::Facts<'a>, NoPlan>;

    /// Plans the steps, with no I/O.
    fn plan(request: &Request, facts: &Self::Facts<'_>) -> Result<Plan, NoPlan>;

    /// Adds to a plan that uses the cache the front end's own steps for a miss, with no I/O.
    fn add_helpers(_: &mut Plan) {}
}
