//! Bombs, crowds and slow clients.

use futures::future::join_all;
use goliash_shared::api::Problem;
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;

use super::Caller;
use crate::harness::*;

#[tokio::test(flavor = "multi_thread")]
async fn bombs_are_refused_by_their_limit_within_512_mb() {
    let world = World::on_the_real_clock().await;
    let server = Server::start(&world.scratch).await;
    let caller = Caller::new(&world, &server, "prod").await;
    let repeated = |start: &str, part: &str, mebibytes: usize, end: &str| {
        [
            gzip(start.as_bytes()),
            gzip(part.repeat((1 << 20) / part.len()).as_bytes()).repeat(mebibytes),
            gzip(end.as_bytes()),
        ]
        .concat()
    };
    let bombs = [
        (repeated("", " ", 1000, ""), "gzip", 413, "inflated body is over the limit of 100 MiB"),
        (
            repeated("{\"workloads\": [", r#"{"id":"","kind":"","name":"","containers":[]},"#, 99, "]}"),
            "gzip",
            413,
            "2000000 values",
        ),
        (repeated("{\"workloads\": [{\"labels\": ", "[", 20, ""), "gzip", 400, "workloads[0].labels"),
        (repeated("{\"unknown\": ", "[", 5, ""), "gzip", 400, "not valid JSON"),
        (vec![b' '; 30 << 20], "identity", 413, "body is over the limit of 10 MiB"),
    ];
    let refusal = async |(body, encoding, status, cause): &(Vec<u8>, &str, u16, &str)| loop {
        let response = caller
            .post_snapshot()
            .header("content-encoding", *encoding)
            .body(body.clone())
            .send()
            .await
            .unwrap();
        let retry = response.headers().contains_key("retry-after");
        let problem: Problem = response.json().await.unwrap();
        if problem.status != 429 {
            return assert!(problem.status == *status && problem.detail.contains(cause), "{problem:?}");
        }
        assert!(retry);
    };
    let (_, status) =
        tokio::join!(join_all(bombs.iter().chain([&bombs[0]; 6]).map(refusal)), caller.deploy("1"));
    assert_eq!((status, world.position().await), (202, 8));

    assert!(server.peak_memory() < 512_000 << 10, "{}", server.peak_memory());
}

#[tokio::test(flavor = "multi_thread")]
async fn slow_clients_and_500_live_streams_starve_no_one() {
    let world = World::on_the_real_clock().await;
    let server = Server::start(&world.scratch).await;
    let caller = Caller::new(&world, &server, "prod").await;
    let upload = format!(
        "POST /agent/v1/snapshot HTTP/1.1\r\nauthorization: Bearer {}\r\ncontent-length: 9999\r\n\r\n{{",
        world.agent
    );
    let never_reads = format!("GET /api/v1/live HTTP/1.1\r\nauthorization: Bearer {}\r\n\r\n", world.admin);
    let mut slow = Vec::new();
    for start in ["", "GET /api/v1/mat", &upload, &never_reads].into_iter().cycle().take(100) {
        slow.push(TcpStream::connect(&server.url["http://".len()..]).await.unwrap());
        slow.last_mut().unwrap().write_all(start.as_bytes()).await.unwrap();
    }
    let mut streams = Vec::new();
    for _ in 0..500 {
        streams.push(caller.get("/api/v1/live").send().await.unwrap().error_for_status().unwrap());
    }
    assert_eq!((caller.deploy("7.7.7").await, caller.running().await.as_deref()), (202, Ok("7.7.7")));
    for mut stream in streams {
        while !String::from_utf8_lossy(&stream.chunk().await.unwrap().unwrap()).contains("7.7.7") {}
    }
}

#[tokio::test]
async fn more_snapshots_than_the_queue_holds_are_told_to_come_back() {
    use futures::StreamExt;
    let world = World::new().await;
    world.heartbeat().await;
    let snapshot = world.snapshot("prod", T0, &[service("api", "1", 1)]).await;
    let lock = world.app.store.write().await.unwrap();
    let mut replies: futures::stream::FuturesUnordered<_> =
        (0..600).map(|_| world.as_agent("snapshot", snapshot.clone())).collect();
    let first = replies.next().await.unwrap();
    first.refused(429, "too many snapshots are waiting");
    assert_eq!(first.header("retry-after"), "2");
    drop(lock);
    assert!(replies.all(|reply| async move { [202, 429].contains(&reply.status) }).await);
    assert_eq!(world.matrix().await, ["api: prod 1x1"]);
}
