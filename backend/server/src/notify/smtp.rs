//! Connects to the mail server.
//!
//! lettre speaks SMTP, but its TLS takes no verifier. So TLS is set up here, to trust what every other client does.

use std::io::{self, Cursor};
use std::net::SocketAddr;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use anyhow::{Result, ensure};
use lettre::transport::smtp::client::{AsyncSmtpConnection, AsyncTokioStream};
use lettre::transport::smtp::commands::Starttls;
use lettre::transport::smtp::extension::{ClientId, Extension};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, Chain, ReadBuf};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;
use url::{Host, Url};

use crate::settings::{Settings, SmtpSecurity, SmtpSettings};

/// lettre begins by reading a greeting, and a server does not repeat its own after STARTTLS.
const GREETING: &str = "220 ready\r\n";

#[derive(Debug, thiserror::Error)]
#[error("it does not offer STARTTLS")]
pub struct NoStartTls;

/// TLS, with some text to be read first.
#[derive(Debug)]
struct EncryptedStream(Chain<Cursor<&'static str>, TlsStream<TcpStream>>);

/// A connection that is past EHLO, and encrypted unless the settings say otherwise.
pub async fn connect(settings: &Settings, smtp: &SmtpSettings) -> Result<AsyncSmtpConnection> {
    let name = client_name(settings, smtp);
    let socket = TcpStream::connect((smtp.host.as_str(), smtp.port)).await?;
    let (socket, greeting) = match smtp.security {
        SmtpSecurity::None => {
            return Ok(AsyncSmtpConnection::connect_with_transport(Box::new(socket), &name).await?);
        }
        SmtpSecurity::StartTls => (start_tls(socket, &name).await?, GREETING),
        SmtpSecurity::Tls => (socket, ""),
    };
    let connector = TlsConnector::from(Arc::new(settings.host.tls_config(None)?));
    let stream = connector.connect(smtp.host.clone().try_into()?, socket).await?;
    let stream = EncryptedStream(Cursor::new(greeting).chain(stream));
    Ok(AsyncSmtpConnection::connect_with_transport(Box::new(stream), &name).await?)
}

/// The socket, ready for the handshake. lettre keeps what it is given, so it gets a second handle.
async fn start_tls(socket: TcpStream, name: &ClientId) -> Result<TcpStream> {
    let socket = socket.into_std()?;
    let handle = Box::new(TcpStream::from_std(socket.try_clone()?)?);
    let mut plain = AsyncSmtpConnection::connect_with_transport(handle, name).await?;
    ensure!(plain.server_info().supports_feature(Extension::StartTls), NoStartTls);
    plain.command(Starttls).await?;
    drop(plain);
    Ok(TcpStream::from_std(socket)?)
}

/// The public URL's host if it is a full domain name, else the sender's domain. Relays refuse made-up names.
fn client_name(settings: &Settings, smtp: &SmtpSettings) -> ClientId {
    let public = settings.public_url.as_deref().and_then(|url| Url::parse(url).ok());
    let public = public.as_ref().and_then(Url::domain).filter(|domain| domain.contains('.'));
    let name = public.unwrap_or(smtp.from.email.domain());
    // This spells an international name in ASCII.
    ClientId::Domain(Host::parse(name).map_or_else(|_| name.to_owned(), |host| host.to_string()))
}

impl EncryptedStream {
    fn tls(self: Pin<&mut Self>) -> Pin<&mut TlsStream<TcpStream>> {
        Pin::new(self.get_mut().0.get_mut().1)
    }
}

impl AsyncTokioStream for EncryptedStream {
    fn peer_addr(&self) -> io::Result<SocketAddr> {
        self.0.get_ref().1.get_ref().0.peer_addr()
    }
}

impl AsyncRead for EncryptedStream {
    fn poll_read(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.get_mut().0).poll_read(context, buffer)
    }
}

impl AsyncWrite for EncryptedStream {
    fn poll_write(self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.tls().poll_write(context, bytes)
    }

    fn poll_flush(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.tls().poll_flush(context)
    }

    fn poll_shutdown(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.tls().poll_shutdown(context)
    }
}
