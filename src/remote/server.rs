//! One server, whatever it speaks: whether to ask it, and what to say when it fails.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};

use super::cancel::Cancel;
use super::fault::{Access, Fault};
use super::health::{Health, Pause, Trouble, Turn};
use super::secrets::Secrets;
use crate::config::{Bucket, ServerUrl, Settings};
use crate::system::{fingerprint, lock};

/// How long a server is left out after a fault that showed at once, and after one that meant a wait.
const SHORT_PAUSE: Duration = Duration::from_secs(60);
const LONG_PAUSE: Duration = Duration::from_secs(5 * 60);

/// Where a server's credentials come from.
#[derive(Clone, Copy)]
enum Login {
    Headers,
    Aws,
}

/// A server that the user has named.
pub struct Server {
    /// As the user wrote it.
    pub url: ServerUrl,
    pub timeout: Duration,
    pub secrets: Secrets,
    pub cancel: Cancel,
    login: Login,
    health: Health,
    has_answered: AtomicBool,
    warnings: Mutex<Vec<String>>,
}

impl Server {
    pub fn at(url: &ServerUrl, settings: &Settings) -> Self {
        let headers = settings.remote.headers.iter();
        let secrets = Secrets::new(headers.map(|header| header.value.expose()));
        Self::new(url, url.to_string(), Login::Headers, secrets, settings)
    }

    pub fn of_bucket(bucket: &Bucket, settings: &Settings) -> Self {
        let keys = (bucket.keys.iter()).flat_map(|keys| {
            [&keys.id, &keys.secret]
                .into_iter()
                .chain(&keys.session_token)
        });
        let secrets = Secrets::new(keys.map(|key| key.expose()));
        let place = format!("{} {}", bucket.location, bucket.region);
        Self::new(&bucket.url, place, Login::Aws, secrets, settings)
    }

    fn new(
        url: &ServerUrl,
        place: String,
        login: Login,
        secrets: Secrets,
        settings: &Settings,
    ) -> Self {
        // A setting that a cure changes is part of the name, so that the cure works at once.
        let remote = &settings.remote;
        let name = fingerprint(&(
            (place, secrets.checksum(), cfg!(feature = "remote")),
            (remote.timeout, &remote.platform, &remote.certificates),
        ));
        Self {
            url: url.clone(),
            timeout: remote.timeout,
            secrets,
            cancel: Cancel::default(),
            login,
            health: Health::new(settings.data_dir.join("servers").join(name)),
            has_answered: AtomicBool::new(false),
            warnings: Mutex::default(),
        }
    }

    /// Fails if the server is left out for an earlier fault. It makes no connection.
    pub fn check(&self, access: Access) -> Result<(), Fault> {
        (self.health.paused(access)).map_or(Ok(()), |cause| Err(Fault::Avoided(cause)))
    }

    /// Does `work` unless the server is left out, and remembers its fault.
    pub fn attempt<T>(
        &self,
        access: Access,
        work: impl FnOnce(Turn) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        let turn = (self.health.admit(access, 2 * self.timeout)).map_err(Fault::Avoided)?;
        let is_trial = turn == Turn::Trial;
        let result = work(turn);
        if is_trial && matches!(result, Ok(_) | Err(Fault::Lost | Fault::Damaged)) {
            self.resume(access);
        }
        result.inspect_err(|fault| self.report(access, fault))
    }

    /// Lets compiles use the server again.
    pub fn resume(&self, access: Access) {
        self.health.resume(access);
    }

    pub fn mark_answered(&self) {
        self.has_answered.store(true, Ordering::Relaxed);
    }

    /// Whether any request of this process has had an answer.
    pub fn has_answered(&self) -> bool {
        self.has_answered.load(Ordering::Relaxed)
    }

    pub fn take_warnings(&self) -> Vec<String> {
        std::mem::take(&mut lock(&self.warnings))
    }

    /// Remembers a fault that will come again, and warns of it unless another compile has.
    fn report(&self, access: Access, fault: &Fault) {
        tracing::debug!("{} {fault}", self.url);
        let (trouble, scope) = match fault {
            Fault::Lost | Fault::Cancelled | Fault::Local(_) | Fault::Avoided(_) => return,
            Fault::Damaged => (Trouble::Damage, None),
            Fault::TooLarge => (Trouble::Size, None),
            Fault::TimedOut(_) if self.has_answered() => (Trouble::Silence, Some(Some(access))),
            Fault::Failing { .. } => (Trouble::Silence, Some(Some(access))),
            // A server that will not take an upload may hang up on it before its answer can be read.
            Fault::Unreachable(_) if access == Access::Write => {
                (Trouble::Silence, Some(Some(access)))
            }
            Fault::Unreachable(_) | Fault::TimedOut(_) => (Trouble::Silence, Some(None)),
            Fault::Refused(_) | Fault::Unfit(_) => (Trouble::Refusal, Some(Some(access))),
            Fault::Untrusted(_) | Fault::WrongKind(_) | Fault::NotBuilt => {
                (Trouble::Refusal, Some(None))
            }
        };
        // A farm shows its faults only after the inputs have been sent.
        let is_costly = matches!(fault, Fault::TimedOut(_)) || scope == Some(Some(Access::Execute));
        let pause = scope.map(|scope| Pause {
            scope,
            cause: fault.to_string(),
            since: SystemTime::now(),
            length: if is_costly { LONG_PAUSE } else { SHORT_PAUSE },
            is_costly,
        });
        if self.health.note(trouble, pause) {
            let outcome = match (access, scope) {
                (Access::Write, None) => "a result is not shared",
                (_, None) => "a step runs here",
                (Access::Write, Some(Some(_))) => "results are not shared for now",
                _ => "steps run here for now",
            };
            let fix = self.cure(access, fault);
            let fix = fix.as_deref().unwrap_or("see what `cudrive doctor` finds");
            let url = &self.url;
            lock(&self.warnings).push(format!(
                "cudrive: warning: the server {url} {fault}, so {outcome}; fix: {fix}\n"
            ));
        }
    }

    /// What the user can do about a fault, where that is known.
    pub fn cure(&self, access: Access, fault: &Fault) -> Option<String> {
        let variable = access.variable();
        let (address, credentials) = match self.login {
            Login::Headers => (variable, "CUDRIVE_REMOTE_HEADERS"),
            Login::Aws => (
                "AWS_ENDPOINT_URL",
                "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
            ),
        };
        Some(match fault {
            Fault::Unreachable(_) | Fault::Failing { .. } if access == Access::Write => {
                "read the server's log, or else `export CUDRIVE_REMOTE_READ_ONLY=1`".to_owned()
            }
            Fault::Unreachable(_) => {
                format!("start the server or correct {address}, or else `unset {variable}`")
            }
            Fault::TimedOut(_) => format!(
                "check the server or raise CUDRIVE_REMOTE_TIMEOUT, or else `unset {variable}`"
            ),
            Fault::Failing { .. } => format!("read the server's log, or else `unset {variable}`"),
            Fault::WrongKind(_) => format!("correct the protocol or the port in {address}"),
            Fault::Refused(_) if access == Access::Write => format!(
                "put credentials that may write into {credentials}, or else `export CUDRIVE_REMOTE_READ_ONLY=1`"
            ),
            Fault::Refused(_) => format!("put valid credentials into {credentials}"),
            Fault::Damaged => "check the server's disk, and who may write to it".to_owned(),
            Fault::TooLarge => "raise the server's limit on the size of an upload".to_owned(),
            Fault::Unfit(error) | Fault::Untrusted(error) => error.fix.clone()?,
            Fault::NotBuilt => {
                format!("install cudrive with its default features, or else `unset {variable}`")
            }
            Fault::Lost | Fault::Cancelled | Fault::Local(_) | Fault::Avoided(_) => return None,
        })
    }
}
