//! The action cache, which holds a result under the id of its action.

use bazel_remote_apis::build::bazel::remote::execution::v2::action_cache_client::ActionCacheClient;
use bazel_remote_apis::build::bazel::remote::execution::v2::{
    ActionResult, GetActionResultRequest, UpdateActionResultRequest,
};
use tonic::{Code, Status};

use super::client::Grpc;
use super::digest::digest;
use crate::remote::blob::BlobId;
use crate::remote::fault::Fault;
use crate::remote::link::Call;

/// The result of `action`, with the content of the file `inlined` in it if the server is willing.
pub async fn get_result(
    grpc: &Grpc,
    call: &Call<'_>,
    action: BlobId,
    inlined: &str,
) -> Result<Option<ActionResult>, Fault> {
    let result = call.request(async || {
        let request = GetActionResultRequest {
            instance_name: grpc.instance().to_owned(),
            action_digest: Some(digest(action)),
            inline_output_files: vec![inlined.to_owned()],
            ..Default::default()
        };
        grpc.unary(call, request, async |channel, request| {
            let mut client = ActionCacheClient::new(channel);
            client.get_action_result(request).await
        })
        .await
    });
    match result.await {
        Err(Fault::Lost) => Ok(None),
        result => result.map(Some),
    }
}

/// Stores the result of `action`, which must be in the CAS with its command. A server that misses a blob gives [`Fault::Lost`].
pub async fn update_result(
    grpc: &Grpc,
    call: &Call<'_>,
    action: BlobId,
    result: &ActionResult,
) -> Result<(), Fault> {
    call.request(async || {
        let request = UpdateActionResultRequest {
            instance_name: grpc.instance().to_owned(),
            action_digest: Some(digest(action)),
            action_result: Some(result.clone()),
            ..Default::default()
        };
        grpc.unary(call, request, async |channel, request| {
            let mut client = ActionCacheClient::new(channel);
            (client.update_action_result(request).await).map_err(|status| match status.code() {
                Code::FailedPrecondition => Status::not_found(""),
                // The API has no code for a cache that is read-only, and BuildGrid uses this one.
                Code::Unimplemented => Status::permission_denied(""),
                _ => status,
            })
        })
        .await
    })
    .await
    .map(drop)
}
