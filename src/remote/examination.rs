//! A trial of each server that the settings name, for `doctor`. What is remembered of a server plays no part.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::backend::Backend;
use super::blob::{BlobId, Entry};
use super::exec::find_worker;
use super::fault::{Access, Fault};
use super::grpc::{Grpc, no_sha256};
use super::link::{Call, Link};
use super::server::Server;
use super::verdict::{Role, Verdict};
use crate::config::{CacheServer, ServerUrl, Settings};
use crate::error::Error;
use crate::store::Digest;

/// The test blob is past the limits that nginx and gRPC set on a request by default.
const TEST_BLOB_SIZE: usize = 5 << 20;

/// Tries the shared cache and then the farm, as far as they are set.
pub fn examine(settings: &Settings) -> Vec<Verdict> {
    let remote = &settings.remote;
    let cache = remote.cache.as_ref().map(|server| {
        let verdict = cache(&open(server, settings), remote.read_only);
        (server.clone(), verdict)
    });
    let farm =
        (remote.exec.as_ref()).map(|url| (CacheServer::Grpc(url.clone()), farm(url, settings)));
    let with_protocol = |(server, mut verdict): (CacheServer, Verdict)| {
        name_the_protocol(&server, &mut verdict, settings);
        verdict
    };
    cache.into_iter().chain(farm).map(with_protocol).collect()
}

fn open(server: &CacheServer, settings: &Settings) -> Backend {
    let (at, headers) = (
        |url| Arc::new(Server::at(url, settings)),
        &settings.remote.headers,
    );
    match server {
        CacheServer::Grpc(url) => Backend::grpc(Arc::new(Grpc::new(at(url), headers))),
        CacheServer::Http(url) => Backend::http(at(url), headers),
        CacheServer::S3(bucket) => {
            Backend::s3(Arc::new(Server::of_bucket(bucket, settings)), bucket)
        }
    }
}

/// If the server's port speaks another protocol than the URL says, makes the right URL the cure.
fn name_the_protocol(server: &CacheServer, verdict: &mut Verdict, settings: &Settings) {
    let Some(failure) = verdict.failure.as_mut().filter(|failure| {
        // A server may also just hang up on a protocol that it does not know.
        verdict.works.is_empty()
            && matches!(failure.fault, Fault::WrongKind(_) | Fault::Unreachable(_))
    }) else {
        return;
    };
    // Credentials that are meant for TLS must not go out without it.
    let mut anonymous = settings.clone();
    anonymous.remote.headers.clear();
    let speaks = |other: &CacheServer| {
        let backend = open(other, &anonymous);
        let answer = (backend.link()).run_regardless(async |call| backend.entry(call, key()).await);
        matches!(answer, Ok(_) | Err(Fault::Refused(_) | Fault::Untrusted(_)))
    };
    let Some(other) = server.in_other_protocols().into_iter().find(speaks) else {
        return;
    };
    let (url, is_grpc) = (other.url(), matches!(other, CacheServer::Grpc(_)));
    failure.fault = Fault::WrongKind(format!("it answers as {url}"));
    failure.cure = Some(match is_grpc || failure.access != Access::Execute {
        true => format!("export {}={url}", failure.access.variable()),
        false => "give CUDRIVE_REMOTE_EXEC the port of a Remote Execution service".to_owned(),
    });
}

/// The key of the test entry. It is always the same, so trials do not fill a cache.
fn key() -> Digest {
    Digest::of(b"cudrive doctor")
}

/// Reads from the cache, and unless it is read-only writes an entry and reads that back.
fn cache(backend: &Backend, read_only: bool) -> Verdict {
    let (link, key) = (backend.link(), key());
    let mut verdict = Verdict::of(Role::Cache, &link.server);
    let read = trial(link, Access::Read, &mut verdict, async |call| {
        if let Backend::Grpc(grpc) = backend
            && !grpc.capabilities(call).await?.sha256
        {
            return Err(no_sha256());
        }
        let mut delay = Duration::ZERO;
        // The first request may have had to connect.
        for _ in 0..2 {
            let start = Instant::now();
            match backend.entry(call, key).await {
                Ok(_) | Err(Fault::Lost | Fault::Damaged) => delay = start.elapsed(),
                Err(fault) => return Err(fault),
            }
        }
        Ok(delay)
    });
    verdict.round_trip = read;
    if read.is_none() {
        return verdict;
    }
    let is_denied = || matches!(backend, Backend::Http(http) if http.was_denied());
    if read_only {
        verdict.is_denied = is_denied();
        return verdict;
    }
    let content = vec![b'.'; TEST_BLOB_SIZE];
    let id = BlobId::of(&content);
    let entry = Entry {
        payload: b"a test by cudrive doctor".to_vec(),
        blobs: vec![id],
    };
    let written = trial(link, Access::Write, &mut verdict, async |call| {
        (backend.store(call, key, &entry, &[(id, content)], &HashSet::from([id]))).await
    });
    if written.is_none() {
        return verdict;
    }
    let read_back = link.run_regardless(async |call| match backend.entry(call, key).await? {
        Some(_) => backend.blobs(call, &[id]).await,
        None if is_denied() => Err(Fault::Refused("HTTP 403, AccessDenied".to_owned())),
        None => Err(Fault::Lost),
    });
    match read_back {
        Ok(_) => {}
        Err(Fault::Lost) => {
            let cause = Error::new("does not give back what it has just taken");
            verdict.fail(&link.server, Access::Write, Fault::Unfit(cause));
        }
        Err(fault) => verdict.fail(&link.server, Access::Read, fault),
    }
    verdict
}

/// Asks a Remote Execution server what it can do, and sees whether a worker takes an action.
fn farm(url: &ServerUrl, settings: &Settings) -> Verdict {
    let grpc = Grpc::new(
        Arc::new(Server::at(url, settings)),
        &settings.remote.headers,
    );
    let mut verdict = Verdict::of(Role::Farm, grpc.server());
    verdict.round_trip = trial(&grpc.link, Access::Execute, &mut verdict, async |call| {
        let server = grpc.capabilities(call).await?;
        let start = Instant::now();
        grpc.missing(call, &[BlobId::of(b"cudrive doctor")]).await?;
        let delay = start.elapsed();
        match (server.sha256, server.executes) {
            (false, _) => Err(no_sha256()),
            (_, false) => Err(Fault::Unfit(Error::new("runs no actions").fix(
                "name a server and an instance with execution enabled, or else `unset CUDRIVE_REMOTE_EXEC`",
            ))),
            _ => find_worker(&grpc, call, &settings.remote.platform).await.map(|()| delay),
        }
    });
    verdict
}

/// Tries one kind of access. If it works, compiles use it again at once.
fn trial<T>(
    link: &Link,
    access: Access,
    verdict: &mut Verdict,
    work: impl AsyncFnOnce(&Call) -> Result<T, Fault>,
) -> Option<T> {
    let result = link.run_regardless(work);
    match &result {
        Ok(_) => {
            link.server.resume(access);
            verdict.works.push(access);
        }
        Err(fault) => verdict.fail(&link.server, access, fault.clone()),
    }
    result.ok()
}
