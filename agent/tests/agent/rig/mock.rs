//! An HTTP server on loopback that answers from a closure and keeps what it was asked.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};

use axum::body::{Body, Bytes};
use axum::http::{HeaderMap, Method, Uri};
use axum::response::Response;
use axum::serve::Listener;
use serde_json::Value;
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

#[derive(Clone)]
pub struct Call {
    pub method: Method,
    /// As sent, with its percent signs.
    pub path: String,
    pub body: Bytes,
    /// How often this very call came before.
    pub repeats: usize,
    query: BTreeMap<String, String>,
    headers: HeaderMap,
}

impl Call {
    /// Empty when absent, as is [`Self::header`].
    pub fn query(&self, name: &str) -> &str {
        self.query.get(name).map_or("", String::as_str)
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap()
    }

    fn identity(&self) -> impl PartialEq {
        (&self.path, &self.query, &self.body, self.header("x-amz-target"))
    }
}

pub struct Reply(Option<Response>);

impl Reply {
    pub fn ok(body: impl ToString) -> Self {
        Self::status(200, body)
    }

    pub fn status(status: u16, body: impl ToString) -> Self {
        Self(Some(Response::builder().status(status).body(body.to_string().into()).unwrap()))
    }

    /// A body that begins and never ends, as a watch does.
    pub fn open(start: impl ToString) -> Self {
        let start = futures::stream::iter([std::io::Result::Ok(start.to_string())]);
        let body = Body::from_stream(futures::StreamExt::chain(start, futures::stream::pending()));
        Self(Some(Response::new(body)))
    }

    /// A body of white space that goes on for as long as it is read.
    pub fn endless() -> Self {
        let chunk = Bytes::from(vec![b' '; 1 << 20]);
        let chunks = futures::stream::repeat_with(move || std::io::Result::Ok(chunk.clone()));
        Self(Some(Response::new(Body::from_stream(chunks))))
    }

    pub fn never() -> Self {
        Self(None)
    }

    pub fn header(mut self, name: &'static str, value: &str) -> Self {
        self.0.as_mut().unwrap().headers_mut().insert(name, value.parse().unwrap());
        self
    }
}

pub struct Mock {
    pub address: SocketAddr,
    calls: Arc<Mutex<Vec<Call>>>,
    _task: AbortOnDropHandle<std::io::Result<()>>,
}

impl Mock {
    pub async fn start(script: impl Fn(&Call) -> Reply + Send + Sync + 'static) -> Self {
        Self::on(TcpListener::bind("127.0.0.1:0").await.unwrap(), script)
    }

    pub fn on(
        listener: impl Listener<Addr = SocketAddr>,
        script: impl Fn(&Call) -> Reply + Send + Sync + 'static,
    ) -> Self {
        let (calls, script) = (Arc::new(Mutex::new(Vec::<Call>::new())), Arc::new(script));
        let kept = Arc::clone(&calls);
        let answer = move |method: Method, uri: Uri, headers: HeaderMap, body: Bytes| async move {
            let query =
                url::form_urlencoded::parse(uri.query().unwrap_or("").as_bytes()).into_owned().collect();
            let mut call = Call { method, path: uri.path().to_owned(), body, repeats: 0, query, headers };
            call.repeats =
                kept.lock().unwrap().iter().filter(|old| old.identity() == call.identity()).count();
            let reply = script(&call);
            kept.lock().unwrap().push(call);
            match reply.0 {
                Some(response) => response,
                None => std::future::pending().await,
            }
        };
        let address = listener.local_addr().unwrap();
        let serving = axum::serve(listener, axum::Router::new().fallback(answer)).into_future();
        Self { address, calls, _task: AbortOnDropHandle::new(tokio::spawn(serving)) }
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub fn calls(&self) -> Vec<Call> {
        self.calls.lock().unwrap().clone()
    }

    pub fn count(&self, matches: impl Fn(&Call) -> bool) -> usize {
        self.calls().into_iter().filter(matches).count()
    }

    #[track_caller]
    pub fn assert_only_read(&self) {
        assert!(!self.calls().is_empty());
        assert_eq!(self.count(|call| call.method != Method::GET), 0);
    }
}
