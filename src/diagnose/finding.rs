//! One verdict of a rule.

use std::fmt;
use std::path::PathBuf;

use serde::Serialize;

use super::Code;
use crate::error::Error;

/// How much a finding matters. The worst sorts first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// A build or a launch will fail.
    Error,
    /// It works today, but probably not as meant.
    Warning,
    Note,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Note => "note",
        })
    }
}

/// One thing that a rule found, with its cure where one is known.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Finding {
    pub code: Code,
    pub severity: Severity,
    pub message: String,
    pub fix: Option<String>,
    /// The file that the finding is about, for annotations.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
}

impl Finding {
    pub fn new(severity: Severity, code: Code, message: impl fmt::Display) -> Self {
        Self {
            code,
            severity,
            message: message.to_string(),
            fix: None,
            path: None,
        }
    }

    pub fn error(code: Code, message: impl fmt::Display) -> Self {
        Self::new(Severity::Error, code, message)
    }

    pub fn warning(code: Code, message: impl fmt::Display) -> Self {
        Self::new(Severity::Warning, code, message)
    }

    pub fn note(code: Code, message: impl fmt::Display) -> Self {
        Self::new(Severity::Note, code, message)
    }

    /// The error finding for something that would stop a compile.
    pub fn from_error(code: Code, error: Error) -> Self {
        Self {
            fix: error.fix,
            ..Self::error(code, error.cause)
        }
    }

    #[must_use]
    pub fn fix(mut self, fix: impl fmt::Display) -> Self {
        self.fix = Some(fix.to_string());
        self
    }

    #[must_use]
    pub fn at(mut self, path: impl Into<PathBuf>) -> Self {
        self.path = Some(path.into().display().to_string());
        self
    }

    /// The message and the cure as one text, for formats that have a single field.
    pub fn message_and_fix(&self) -> String {
        match &self.fix {
            Some(fix) => format!("{}\nfix: {fix}", self.message),
            None => self.message.clone(),
        }
    }
}
