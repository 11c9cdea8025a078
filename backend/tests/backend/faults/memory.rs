//! The largest legal snapshots, several at once, on a server that the kernel holds to the chart's memory limit.

use futures::future::join_all;
use serde_json::json;
use tokio::process::Command;

use super::Caller;
use crate::harness::*;

const TARGETS: usize = 4;
/// Room for SQLite and for threads' stacks, which are mostly reserved and never touched.
const OUTSIDE_ARENA: u64 = 512 << 20;
const CHART: &str = include_str!("../../../../deploy/helm/goliash/values.yaml");

/// Just under 100 MiB, or just under 2,000,000 values, in 50,000 workloads.
fn workloads(labels: usize, label_bytes: usize) -> Vec<u8> {
    let labels: serde_json::Map<_, _> =
        (0..labels).map(|number| (format!("example.com/{number}"), json!("v".repeat(label_bytes)))).collect();
    let template = json!({
        "id": "#", "kind": "deployment", "name": "#", "labels": labels,
        "containers": [{"name": "app", "image": "ghcr.io/acme/app:1", "running": 1}],
    });
    let template = template.to_string();
    let all: Vec<String> = (0..50_000).map(|number| template.replace('#', &format!("w{number}"))).collect();
    gzip(format!("{}]}}", all.join(",")).as_bytes())
}

#[tokio::test(flavor = "multi_thread")]
async fn the_largest_snapshots_at_once_fit_in_the_chart_s_memory_limit() {
    let gibibytes = CHART.split_once("limits: {memory: ").unwrap().1.split_once("Gi").unwrap().0;
    let cap = gibibytes.parse::<u64>().unwrap() << 30;
    let world = World::on_the_real_clock().await;
    for number in 0..TARGETS {
        world.add_target(&format!("large{number}"), "prod", "kubernetes").await;
    }
    let mut command = Command::new("prlimit");
    command.arg(format!("--data={}", cap + OUTSIDE_ARENA)).arg(env!("CARGO_BIN_EXE_goliash")).args([
        "serve",
        "-listen",
        "127.0.0.1:0",
    ]);
    command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).kill_on_drop(true);
    command.env("GOLIASH_OFFLINE", "true").env("GOLIASH_DATABASE_URL", &world.scratch.location);
    // Unlike a container's limit, this one also counts what is only reserved. So it holds the allocator to one
    // arena of the chart's size, and the whole process is judged by its peak.
    command.env("TOKIO_WORKER_THREADS", "2").env("MALLOC_ARENA_MAX", "1");
    let server = Server::of(command.env("MIMALLOC_ARENA_RESERVE", format!("{}KiB", cap >> 10))).await;

    let shapes = [workloads(1, 1900), workloads(32, 40)];
    let deliver = async |number: usize| {
        let caller = Caller::new(&world, &server, &format!("large{number}")).await;
        let (id, now) = (uuid::Uuid::now_v7(), goliash_host::process::now());
        let start = format!(
            r#"{{"snapshot_id":"{id}","target_id":{},"collected_at":"{now}","complete":true,"workloads":["#,
            caller.target
        );
        let body = [gzip(start.as_bytes()), shapes[number % shapes.len()].clone()].concat();
        loop {
            let response =
                caller.post_snapshot().header("content-encoding", "gzip").body(body.clone()).send();
            let status = response.await.unwrap().status().as_u16();
            if status != 429 {
                return status;
            }
        }
    };
    assert_eq!(join_all((0..TARGETS).map(deliver)).await, [202; TARGETS]);
    assert!(server.peak_memory() < cap, "{}", server.peak_memory());
}
