//! Bazel's HTTP layout of a cache, on a web server or in an S3 bucket.

mod answer;
mod client;
mod signature;

pub use client::{Folder, Http};
