//! TLS, with the system's root certificates or those that `SSL_CERT_FILE` and `SSL_CERT_DIR` name.

use std::sync::Arc;

use hyper_rustls::ConfigBuilderExt;
use rustls::{AlertDescription, CertificateError, ClientConfig, RootCertStore};

use crate::error::Error;
use crate::remote::fault::Fault;

const NAME_THE_AUTHORITY: &str =
    "set SSL_CERT_FILE to a PEM file with the certificate of the authority that signed it";

/// The roots take milliseconds to read, so a connection without TLS gets none.
pub fn config(is_used: bool) -> Result<ClientConfig, Fault> {
    #[allow(deprecated, reason = "the other provider takes minutes to build")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let builder = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .map_err(|error| Fault::Local(error.to_string()))?;
    let builder = match is_used {
        true => builder.with_native_roots().map_err(|_| {
            Fault::Unfit(
                Error::new("cannot be checked, since no root certificate was found")
                    .fix("install ca-certificates, or set SSL_CERT_FILE to a PEM file that exists"),
            )
        })?,
        false => builder.with_root_certificates(RootCertStore::empty()),
    };
    Ok(builder.with_no_client_auth())
}

/// The fault behind a failed handshake. `text` is the library's account of it.
pub fn fault_of(error: &rustls::Error, text: &str) -> Fault {
    use CertificateError::*;
    let untrusted = |what, fix| Fault::Untrusted(Error::new(what).fix(fix));
    match error {
        rustls::Error::InvalidCertificate(error) => match error {
            UnknownIssuer | BadSignature => {
                untrusted("from an unknown authority", NAME_THE_AUTHORITY)
            }
            NotValidForName | NotValidForNameContext { .. } => untrusted(
                "for another host name",
                "use one of the certificate's alternative names in the URL",
            ),
            Expired | ExpiredContext { .. } | NotValidYet | NotValidYetContext { .. } => untrusted(
                "that is not valid today",
                "renew it, or set this machine's clock",
            ),
            // That is what `openssl req -x509` makes by default.
            Other(_) if text.contains("CaUsedAsEndEntity") => untrusted(
                "that is an authority's own",
                "give the server one with basicConstraints=CA:FALSE",
            ),
            _ => Fault::Untrusted(Error::new(format!("that is not valid ({text})"))),
        },
        rustls::Error::AlertReceived(AlertDescription::CertificateRequired) => Fault::Unfit(
            Error::new("wants a client certificate, which cudrive cannot give")
                .fix("let it take a token in CUDRIVE_REMOTE_HEADERS instead"),
        ),
        rustls::Error::InvalidMessage(_) => Fault::WrongKind("it has no TLS".to_owned()),
        _ => Fault::WrongKind(text.to_owned()),
    }
}
