//! Findings as text, JSON, JUnit and GitHub annotations.
