//! The TLS settings of outbound clients.

use std::sync::Arc;

use anyhow::Result;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::verify_server_name;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, Error, SignatureScheme};

/// A client certificate's chain and its key.
pub struct Identity {
    chain: Vec<CertificateDer<'static>>,
    key: PrivateKeyDer<'static>,
}

impl Identity {
    pub fn from_pem(pem: &[u8]) -> Option<Self> {
        let chain = CertificateDer::pem_slice_iter(pem).collect::<Result<Vec<_>, _>>().ok()?;
        let key = PrivateKeyDer::from_pem_slice(pem).ok()?;
        (!chain.is_empty()).then_some(Self { chain, key })
    }
}

pub fn client_config(
    ca_certificates: &Arc<[CertificateDer<'static>]>,
    identity: Option<Identity>,
) -> Result<ClientConfig> {
    install_crypto_provider();
    let provider = Arc::clone(CryptoProvider::get_default().expect("it was just installed"));
    let roots = ca_certificates.iter().cloned();
    let verifier = SelfSignedVerifier {
        platform: rustls_platform_verifier::Verifier::new_with_extra_roots(roots, Arc::clone(&provider))?,
        ca_certificates: Arc::clone(ca_certificates),
    };
    let builder = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier));
    Ok(match identity {
        Some(Identity { chain, key }) => builder.with_client_auth_cert(chain, key)?,
        None => builder.with_no_client_auth(),
    })
}

/// ring is deprecated for lacking post-quantum key exchange, but it is the provider that every client here shares.
#[allow(deprecated)]
pub fn install_crypto_provider() {
    // This fails only when the provider is already installed.
    let _ = rustls::crypto::ring::default_provider().install_default();
}

/// The platform's verifier, which also accepts a server whose own certificate is in `GOLIASH_CA_FILE`.
///
/// `openssl req -x509` marks a self-signed certificate as a CA, and webpki refuses any CA as a server's own.
#[derive(Debug)]
struct SelfSignedVerifier {
    platform: rustls_platform_verifier::Verifier,
    ca_certificates: Arc<[CertificateDer<'static>]>,
}

impl ServerCertVerifier for SelfSignedVerifier {
    fn verify_server_cert(
        &self,
        end_entity: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        server_name: &ServerName<'_>,
        ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        match self.platform.verify_server_cert(end_entity, intermediates, server_name, ocsp_response, now) {
            // webpki has checked the dates before it gives this error, but not yet the name.
            Err(Error::InvalidCertificate(CertificateError::Other(cause)))
                if matches!(cause.0.downcast_ref(), Some(webpki::Error::CaUsedAsEndEntity))
                    && self.ca_certificates.iter().any(|trusted| trusted == end_entity) =>
            {
                verify_server_name(&ParsedCertificate::try_from(end_entity)?, server_name)?;
                Ok(ServerCertVerified::assertion())
            }
            verdict => verdict,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.platform.verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.platform.verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.platform.supported_verify_schemes()
    }
}
