//! End-to-end tests, in one binary so that they link once.

mod diagnosis;
mod harness;
mod inspect;
mod manual;
mod support;
mod toolchain;
