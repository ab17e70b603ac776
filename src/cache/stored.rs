//! A step's stored result, and which steps it can serve.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::intermediates::Content;
use super::key::{CacheableStep, StepKey};
use crate::inputs::{Files, Fit, InputContext, Places, Relocation, Site};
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
#[derive(Clone, Serialize, Deserialize)]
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
    /// The digest of the step's key.
    pub digest: Digest,
    pub setting: MessageSetting,
    places: Places,
    files: &'a Files,
}

impl<'a> Wanted<'a> {
    /// Takes the places and the line numbers out of `key`, since they are too many to copy for each hit.
    pub fn new(step: &CacheableStep, key: &mut StepKey, inputs: &'a InputContext) -> Self {
        Self {
            digest: key.key.digest(),
            setting: MessageSetting {
                lines: std::mem::take(&mut key.lines),
                locale: step.is_compiler().then(|| inputs.locale()),
                terminal: inputs.terminal,
            },
            places: std::mem::take(&mut key.places),
            files: &inputs.files,
        }
    }

    /// Whether a result can serve, if its manifest holds.
    pub fn fit(&self, stored: &StoredResult) -> Fit {
        let (now, then) = (&self.setting, &stored.setting);
        let is_silent = stored.messages == Messages::default();
        if !stored.messages.stderr.is_empty() && then.terminal != now.terminal
            || !is_silent && (then.lines != now.lines || then.locale != now.locale)
        {
            Fit::No
        } else if stored.site.places == self.places {
            Fit::AsItIs
        } else {
            Relocation::between(&stored.site, &self.places, self.files)
                .map_or(Fit::No, Fit::Relocated)
        }
    }
}
