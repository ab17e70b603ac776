//! The rule about a shared cache and a farm. A server cannot fail a build, so its findings are warnings.

use super::{Code, Finding};
use crate::remote::{Access, Failure, Fault, Role, Verdict};

/// What is wrong with a server that has been tried.
pub fn server_finding(verdict: &Verdict) -> Option<Finding> {
    let server = match verdict.role {
        Role::Cache => format!("the shared cache {}", verdict.url),
        Role::Farm => format!("the Remote Execution server {}", verdict.url),
    };
    let Some(Failure {
        access,
        fault,
        cure,
    }) = &verdict.failure
    else {
        return verdict.is_denied.then(|| {
            let message = format!("{server} denies access to an entry, which may also mean that it is absent");
            Finding::warning(Code::ServerRefuses, message)
                .fix("allow s3:GetObject and s3:ListBucket to the keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
        });
    };
    let code = match fault {
        Fault::Unreachable(_) | Fault::TimedOut(_) | Fault::Failing { .. } => Code::ServerDown,
        Fault::WrongKind(_) => Code::ServerProtocol,
        Fault::Untrusted(_) => Code::ServerCertificate,
        Fault::Refused(_) => Code::ServerRefuses,
        _ => Code::ServerUnfit,
    };
    let when = if *access == Access::Write {
        "in a test of writing, "
    } else {
        ""
    };
    Some(Finding {
        fix: cure.clone(),
        ..Finding::warning(code, format!("{when}{server} {fault}"))
    })
}
