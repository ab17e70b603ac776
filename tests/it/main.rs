//! End-to-end tests, in one binary so that they link once.

mod aarch64;
mod cache;
mod clang;
mod clients;
mod diagnosis;
mod differential;
mod faults;
mod harness;
mod inspect;
mod linking;
mod manual;
mod module_ids;
mod own_options;
mod profile;
mod promises;
mod readme;
mod registration;
#[cfg(feature = "remote")]
mod remote;
mod reproducible;
mod structure;
mod support;
mod toolchain;
