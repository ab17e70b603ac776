//! A step's stored result, and which steps it can serve.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::intermediates::Content;
use super::key::{CacheableStep, StepKey};
use crate::inputs::{Files, Fit, InputContext, Relocation, Site};
use crate::remote::BlobId;
use crate::store::Digest;

/// What a step printed.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Messages {
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

/// A step's result, as the store and the shared cache have it.
#[derive(Serialize, Deserialize)]
pub struct StoredResult {
    pub outputs: Vec<Content>,
    /// Where the shared cache has each output. Empty in the store of the machine that made them.
    pub blobs: Vec<BlobId>,
    pub messages: Messages,
    pub setting: MessageSetting,
    pub site: Site,
    /// The CPU time of the run that made it.
    pub cpu: Duration,
}

/// What shapes a step's messages and nothing else. It is not in the key, so a silent result fits any.
#[derive(Serialize, Deserialize)]
pub struct MessageSetting {
    /// The line numbers that the key leaves out.
    lines: Vec<Digest>,
    /// `None` for NVIDIA's tools, which never ask for the locale.
    locale: Option<Digest>,
    /// The [`InputContext::terminal`] that standard error goes to.
    terminal: Digest,
}

/// A result that serves, with the way from its places to this compile's.
pub type Found = (StoredResult, Option<Relocation>);

/// What a step asks of a stored result.
pub struct Wanted<'a> {
    pub key: StepKey,
    /// The digest of that key.
    pub digest: Digest,
    locale: Option<Digest>,
    terminal: Digest,
    files: &'a Files,
}

impl<'a> Wanted<'a> {
    pub fn new(step: &CacheableStep, key: StepKey, inputs: &'a InputContext) -> Self {
        Self {
            digest: key.key.digest(),
            key,
            locale: step.is_compiler().then(|| inputs.locale()),
            terminal: inputs.terminal,
            files: &inputs.files,
        }
    }

    /// The setting to store with the step's own result.
    pub fn setting(&self) -> MessageSetting {
        MessageSetting {
            lines: self.key.lines.clone(),
            locale: self.locale,
            terminal: self.terminal,
        }
    }

    /// Whether a result can serve, if its manifest holds.
    pub fn fit(&self, stored: &StoredResult) -> Fit {
        let then = &stored.setting;
        let is_silent = stored.messages == Messages::default();
        if !stored.messages.stderr.is_empty() && then.terminal != self.terminal
            || !is_silent && (then.lines != self.key.lines || then.locale != self.locale)
        {
            Fit::No
        } else if stored.site.places == self.key.places {
            Fit::AsItIs
        } else {
            Relocation::between(&stored.site, &self.key.places, self.files)
                .map_or(Fit::No, Fit::Relocated)
        }
    }
}
