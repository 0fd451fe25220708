//! TLS for what leaves the machine: the model's download, and the lines to a gateway and to its database.

use std::sync::Arc;

use rustls::crypto::CryptoProvider;
use ureq::tls::{RootCerts, TlsConfig};

/// Trusts what the system trusts, so a company's own authority works. The certificates are read only when a
/// connection needs them.
pub fn config() -> TlsConfig {
    TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(provider())
        .build()
}

#[expect(
    deprecated,
    reason = "ring has no post-quantum key exchange, but linking aws-lc slows every hook's start by a fifth"
)]
pub fn provider() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}
