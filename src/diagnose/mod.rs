//! Rules that turn facts into findings.
