//! A private certificate authority, and listeners that present its certificates.

use std::net::SocketAddr;
use std::sync::Arc;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::PrivateKeyDer;
use rustls::server::WebPkiClientVerifier;
use rustls::server::danger::ClientCertVerifier;
use rustls::{RootCertStore, ServerConfig};
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;

pub struct CertificateAuthority(CertifiedIssuer<'static, KeyPair>);

pub struct TlsListener(TcpListener, TlsAcceptor);

impl CertificateAuthority {
    pub fn new() -> Self {
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.distinguished_name.push(DnType::CommonName, "Private authority");
        Self(CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap())
    }

    pub fn pem(&self) -> String {
        self.0.pem()
    }

    /// A certificate and its key in one PEM file.
    pub fn client_pem(&self) -> String {
        let (certificate, key) = self.issue();
        certificate.pem() + &key.serialize_pem()
    }

    /// Answers as 127.0.0.1 and as platform.test.
    pub async fn listener(&self, wants_client_certificate: bool) -> TlsListener {
        let mut roots = RootCertStore::empty();
        roots.add(self.0.der().clone()).unwrap();
        let verifier = match wants_client_certificate {
            true => WebPkiClientVerifier::builder_with_provider(roots.into(), provider()).build().unwrap(),
            false => WebPkiClientVerifier::no_client_auth(),
        };
        let (certificate, key) = self.issue();
        listen(&certificate, &key, verifier).await
    }

    fn issue(&self) -> (rcgen::Certificate, KeyPair) {
        let key = KeyPair::generate().unwrap();
        let params = CertificateParams::new(["127.0.0.1".to_owned(), "platform.test".to_owned()]).unwrap();
        (params.signed_by(&key, &self.0).unwrap(), key)
    }
}

/// A listener whose certificate is its own CA, as `openssl req -x509` makes it, and that certificate's PEM.
pub async fn self_signed(name: &str, last_year: i32) -> (TlsListener, String) {
    let (key, mut params) =
        (KeyPair::generate().unwrap(), CertificateParams::new([name.to_owned()]).unwrap());
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params.not_after = rcgen::date_time_ymd(last_year, 12, 31);
    let certificate = params.self_signed(&key).unwrap();
    (listen(&certificate, &key, WebPkiClientVerifier::no_client_auth()).await, certificate.pem())
}

async fn listen(
    certificate: &rcgen::Certificate,
    key: &KeyPair,
    clients: Arc<dyn ClientCertVerifier>,
) -> TlsListener {
    let config = ServerConfig::builder_with_provider(provider())
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_client_cert_verifier(clients)
        .with_single_cert(vec![certificate.der().clone()], PrivateKeyDer::Pkcs8(key.serialize_der().into()))
        .unwrap();
    TlsListener(TcpListener::bind("127.0.0.1:0").await.unwrap(), Arc::new(config).into())
}

#[allow(deprecated)]
fn provider() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

impl axum::serve::Listener for TlsListener {
    type Io = TlsStream<TcpStream>;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Self::Io, SocketAddr) {
        loop {
            let (stream, address) = self.0.accept().await.unwrap();
            if let Ok(stream) = self.1.accept(stream).await {
                return (stream, address);
            }
        }
    }

    fn local_addr(&self) -> std::io::Result<SocketAddr> {
        self.0.local_addr()
    }
}
