//! Accepts connections, drops those that stay silent, and lets requests finish when the server stops.

use std::net::SocketAddr;
use std::pin::pin;
use std::time::Duration;

use axum::Router;
use axum::extract::ConnectInfo;
use axum::serve::Listener;
use hyper::Request;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tower::ServiceExt;

/// For a request's head, and so for an idle connection too. Longer than the minute that proxies keep theirs,
/// or one could send a request down a connection just as it is closed.
const HEAD_TIMEOUT: Duration = Duration::from_secs(75);
const MAX_HEAD_BYTES: usize = 64 << 10;
/// How long requests under way may take once the server is stopping.
const LAST_REQUESTS: Duration = Duration::from_secs(10);

pub async fn serve(mut listener: TcpListener, router: Router, stopping: &CancellationToken) {
    let connections = TaskTracker::new();
    // axum's accept outlasts errors such as a lack of file descriptors.
    while let Some((stream, peer)) = stopping.run_until_cancelled(Listener::accept(&mut listener)).await {
        connections.spawn(serve_connection(stream, peer, router.clone(), stopping.clone()));
    }
    drop(listener);
    connections.close();
    if timeout(LAST_REQUESTS, connections.wait()).await.is_err() {
        tracing::warn!(connections = connections.len(), "stopped before every request had finished");
    }
}

async fn serve_connection(stream: TcpStream, peer: SocketAddr, router: Router, stopping: CancellationToken) {
    drop(stream.set_nodelay(true));
    // The kernel would otherwise buffer megabytes for each reader, which drop out of the CPU cache before they are sent.
    #[cfg(target_os = "linux")]
    drop(socket2::SockRef::from(&stream).set_tcp_notsent_lowat(128 << 10));
    let service = service_fn(move |mut request: Request<Incoming>| {
        request.extensions_mut().insert(ConnectInfo(peer));
        router.clone().oneshot(request)
    });
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(HEAD_TIMEOUT).max_buf_size(MAX_HEAD_BYTES);
    let mut connection = pin!(http.serve_connection(TokioIo::new(stream), service));
    if stopping.run_until_cancelled(connection.as_mut()).await.is_none() {
        connection.as_mut().graceful_shutdown();
        drop(connection.await);
    }
}
