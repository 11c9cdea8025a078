//! Carries bollard's requests over the host's own HTTP client.
//!
//! bollard's transports know no proxy, take certificates only from files and leave the API version out of
//! the path. Its models also refuse a whole reply over one enum value that they lack, in any field.

use std::convert::Infallible;

use bollard::BollardRequest;
use bollard::errors::Error;
use goliash_host::errors::describe;
use goliash_host::fetch::{self, MAX_API_REPLY_BYTES};
use http_body_util::{Empty, Full};
use hyper::body::{Bytes, Incoming};
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use serde_json::Value;

/// Every field that the collectors read. The rest, container environments included, is dropped.
const FIELDS: [&str; 25] = [
    "Config",
    "ContainerSpec",
    "ControlAvailable",
    "DesiredTasks",
    "Global",
    "GlobalJob",
    "ID",
    "Id",
    "Image",
    "ImageID",
    "Labels",
    "Mode",
    "Name",
    "Names",
    "Replicas",
    "Replicated",
    "ReplicatedJob",
    "RepoDigests",
    "ServiceID",
    "ServiceStatus",
    "Spec",
    "State",
    "Status",
    "Swarm",
    "TaskTemplate",
];
const PIPE_BYTES: usize = 64 << 10;

/// Sends a GET whatever the request's method, so nothing that goes through here can change the engine.
pub async fn get(
    client: reqwest::Client,
    base: String,
    request: BollardRequest,
) -> Result<Response<Incoming>, Error> {
    let route = request.uri().path_and_query().map_or("/", |route| route.as_str());
    let reply = fetch::with_retries(client.get(format!("{base}{route}")), MAX_API_REPLY_BYTES).await;
    let reply = reply.map_err(|error| std::io::Error::other(describe(&error)))?;
    let body = serde_json::from_slice::<Value>(&reply.body);
    if !reply.status.is_success() {
        let message = match body.as_ref().ok().and_then(|body| body["message"].as_str()) {
            Some(message) => format!("{} ({message})", reply.status),
            None => reply.refusal(None),
        };
        return Err(Error::DockerResponseServerError { status_code: reply.status.as_u16(), message });
    }
    let mut body = body.map_err(|_| std::io::Error::other("the answer is not the Docker API's JSON"))?;
    prune(&mut body);
    as_incoming(body.to_string().into()).await
}

fn prune(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(prune),
        Value::Object(fields) => {
            fields.retain(|name, value| {
                FIELDS.contains(&name.as_str()) && (name != "State" || value == "running")
            });
            fields.iter_mut().filter(|(name, _)| *name != "Labels").for_each(|(_, value)| prune(value));
        }
        _ => {}
    }
}

/// bollard takes only hyper's own body type, which only a connection can make.
async fn as_incoming(body: Bytes) -> Result<Response<Incoming>, Error> {
    let (near, far) = tokio::io::duplex(PIPE_BYTES);
    let answer = move |_| std::future::ready(Ok::<_, Infallible>(Response::new(Full::new(body.clone()))));
    let server = hyper::server::conn::http1::Builder::new();
    tokio::spawn(server.serve_connection(TokioIo::new(far), hyper::service::service_fn(answer)));
    let (mut sender, connection) = hyper::client::conn::http1::handshake(TokioIo::new(near)).await?;
    tokio::spawn(connection);
    Ok(sender.send_request(Request::new(Empty::<Bytes>::new())).await?)
}
