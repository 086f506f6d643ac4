//! The cryptography behind every TLS connection.

/// Call it before making a client. It leaves alone a provider that the program has installed itself.
///
/// ring builds in seconds with only a C compiler; the price is no post-quantum key exchange.
pub fn install_provider() {
    #[expect(deprecated)]
    let _ = rustls::crypto::ring::default_provider().install_default();
}
