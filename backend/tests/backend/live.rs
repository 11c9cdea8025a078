//! The live stream, and the matrix's cached answer.

use std::io::Write;

use axum::body::{Body, BodyDataStream};
use axum::http::Request;
use flate2::write::GzDecoder;
use futures::StreamExt;
use goliash_shared::api::LiveMessage;
use serde_json::json;
use tower::ServiceExt;

use crate::harness::*;

async fn watch(world: &World, token: &str) -> BodyDataStream {
    let request = Request::get("/api/v1/live").header("authorization", format!("Bearer {token}"));
    world
        .router
        .clone()
        .oneshot(request.body(Body::empty()).unwrap())
        .await
        .unwrap()
        .into_body()
        .into_data_stream()
}

async fn next(stream: &mut BodyDataStream) -> Option<LiveMessage> {
    let mut event = Vec::new();
    while !event.ends_with(b"\n\n") {
        event.extend(stream.next().await?.unwrap());
    }
    Some(serde_json::from_slice(event.strip_prefix(b"data: ").unwrap()).unwrap())
}

/// How many events come before the stream ends, up to three.
pub async fn events(mut stream: BodyDataStream) -> usize {
    let mut count = 0;
    while count < 3 && next(&mut stream).await.is_some() {
        count += 1;
    }
    count
}

/// The services replaced and each new line's first cell, from the next update that has any.
async fn next_change(stream: &mut BodyDataStream) -> (Vec<String>, Vec<String>) {
    loop {
        if let LiveMessage::Update { replaced, lines, .. } = next(stream).await.unwrap()
            && !replaced.is_empty()
        {
            return (
                replaced,
                lines
                    .iter()
                    .map(|line| format!("{} {}", line.cells[0].versions[0].label(), line.cells[0].stale))
                    .collect(),
            );
        }
    }
}

#[tokio::test]
async fn a_stream_starts_whole_and_then_sends_only_the_lines_that_change() {
    let world = World::new().await;
    world.report("prod", &[service("api", "1", 1), service("web", "1", 1)]).await;
    let mut stream = watch(&world.another_server().await, &world.admin).await;
    let Some(LiveMessage::Hello { build, matrix }) = next(&mut stream).await else { panic!("no greeting") };
    assert_eq!((build.len(), json!(matrix)), (16, world.get("matrix").await));

    let change = |service: &str, lines: &[&str]| {
        (vec![service.to_owned()], lines.iter().map(ToString::to_string).collect())
    };
    world.report("prod", &[service("api", "2", 1), service("web", "1", 1)]).await;
    assert_eq!(next_change(&mut stream).await, change("api", &["2 false"]));
    world.report("prod", &[service("api", "2", 1)]).await;
    assert_eq!(next_change(&mut stream).await, change("web", &[]));
    world.wait("20m");
    assert_eq!(next_change(&mut stream).await, change("api", &["2 true"]));
}

#[tokio::test]
async fn a_stream_ends_with_its_access_and_with_the_server() {
    let world = World::new().await;
    let token = text(&world.post("tokens", json!({"name": "wall"})).await["token"]).to_owned();
    let (revoked, kept) = (watch(&world, &token).await, watch(&world, &world.admin).await);
    world.delete("tokens/wall").await;
    assert!(events(revoked).await <= 2);
    world.app.stopping.cancel();
    assert!(events(kept).await <= 1);
}

#[tokio::test]
async fn the_matrix_s_tag_changes_only_with_its_body() {
    let world = World::new().await;
    world.report("prod", &[service("api", "1", 1)]).await;
    let get = async |name: &str, value: &str| {
        let request =
            Request::get("/api/v1/matrix").header("authorization", format!("Bearer {}", world.admin));
        world.send(request.header(name, value).body(Body::empty()).unwrap()).await
    };
    let first = get("accept-encoding", "br, gzip;q=0.5").await;
    assert_eq!(first.header("content-encoding"), "gzip");
    assert_eq!(get("accept-encoding", "gzip;q=0").await.header("content-encoding"), "");
    world.report("prod", &[service("api", "1", 1)]).await;
    assert_eq!(get("if-none-match", &format!("\"x\", W/{}", first.header("etag"))).await.status, 304);
    world.report("prod", &[service("api", "1", 2)]).await;
    assert_eq!(get("if-none-match", first.header("etag")).await.status, 200);
}

#[tokio::test]
async fn a_packed_stream_can_be_read_as_each_event_comes() {
    let world = World::new().await;
    world.report("prod", &[service("api", "1.0.0", 1)]).await;
    let request = Request::get("/api/v1/live").header("authorization", format!("Bearer {}", world.admin));
    let request = request.header("accept-encoding", "gzip, br").body(Body::empty()).unwrap();
    let response = world.router.clone().oneshot(request).await.unwrap();
    assert_eq!(response.headers()["content-encoding"], "gzip");
    let (mut stream, mut reader) = (response.into_body().into_data_stream(), GzDecoder::new(Vec::new()));
    for (tag, next_tag) in [("1.0.0", "1.1.0"), ("1.1.0", "1.2.0"), ("1.2.0", "1.3.0")] {
        while !String::from_utf8_lossy(reader.get_ref()).contains(tag) {
            reader.write_all(&stream.next().await.unwrap().unwrap()).unwrap();
            reader.flush().unwrap();
        }
        let events = String::from_utf8(std::mem::take(reader.get_mut())).unwrap();
        assert!(events.ends_with("\n\n"));
        events
            .split_terminator("\n\n")
            .for_each(|event| drop(serde_json::from_str::<LiveMessage>(&event[6..]).unwrap()));
        world.report("prod", &[service("api", next_tag, 1)]).await;
    }
}
