//! What a gRPC status means for cudrive.

use std::time::Duration;

use bazel_remote_apis::google::{protobuf, rpc};
use prost::Message;
use tonic::Code;

use crate::error::Error;
use crate::remote::fault::Fault;
use crate::remote::secrets::Secrets;

const NAME_AN_INSTANCE: &str = "end the URL with the name of an instance that the server has";

/// `google.rpc.RetryInfo`, which the generated code lacks.
#[derive(Message)]
struct RetryInfo {
    #[prost(message, optional, tag = "1")]
    retry_delay: Option<protobuf::Duration>,
}

/// The fault of a status other than OK.
pub fn fault_of(status: &rpc::Status, secrets: &Secrets) -> Fault {
    let code = Code::from(status.code);
    let cause = match secrets.scrub(&status.message) {
        text if text.is_empty() => format!("{code:?}"),
        text => format!("{code:?}: {text}"),
    };
    let retry_after = retry_delay(status);
    match code {
        // The text of these is the most likely to repeat a credential, in any encoding.
        Code::Unauthenticated | Code::PermissionDenied => Fault::Refused(format!("{code:?}")),
        // NativeLink calls an instance that it lacks an internal error.
        Code::Internal if status.message.contains("'instance_name'") => no_instance(),
        Code::NotFound => Fault::Lost,
        Code::DataLoss => Fault::Damaged,
        // tonic gives these two for an answer that it cannot read.
        Code::Internal if status.message.starts_with("failed to decode") => Fault::Damaged,
        Code::OutOfRange if status.message.contains("length too large") => Fault::Damaged,
        Code::Aborted
        | Code::Cancelled
        | Code::DeadlineExceeded
        | Code::Internal
        | Code::ResourceExhausted
        | Code::Unavailable
        | Code::Unknown => Fault::Failing { cause, retry_after },
        _ if retry_after.is_some() => Fault::Failing { cause, retry_after },
        _ => Fault::Unfit(Error {
            cause: format!("rejected a request ({cause})"),
            fix: (status.message.to_lowercase().contains("instance"))
                .then(|| NAME_AN_INSTANCE.to_owned()),
        }),
    }
}

/// The fault of a server that does not know the instance in its URL.
pub fn no_instance() -> Fault {
    Fault::Unfit(Error::new("has no such instance").fix(NAME_AN_INSTANCE))
}

fn retry_delay(status: &rpc::Status) -> Option<Duration> {
    let mut details = status.details.iter();
    let info = details.find(|detail| detail.type_url.ends_with("/google.rpc.RetryInfo"))?;
    let delay = RetryInfo::decode(&*info.value).ok()?.retry_delay?;
    Duration::try_from_secs_f64(delay.seconds as f64 + f64::from(delay.nanos) / 1e9).ok()
}

#[test]
fn a_server_says_when_to_come_back() {
    let retry_delay = Some(protobuf::Duration {
        seconds: 2,
        nanos: 500_000_000,
    });
    let status = rpc::Status {
        code: Code::FailedPrecondition.into(),
        message: "no room for hunter2".to_owned(),
        details: vec![protobuf::Any {
            type_url: "type.googleapis.com/google.rpc.RetryInfo".to_owned(),
            value: RetryInfo { retry_delay }.encode_to_vec(),
        }],
    };
    assert_eq!(
        fault_of(&status, &Secrets::new(["hunter2"])),
        Fault::Failing {
            cause: "FailedPrecondition: no room for *".to_owned(),
            retry_after: Some(Duration::from_millis(2500)),
        }
    );
}
