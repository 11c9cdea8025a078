//! A database that is cut off, and a disk that is full.

use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;

use super::Caller;
use crate::harness::*;

/// Passes connections on to `upstream` while the sender holds true, and drops them all while it does not.
async fn relay(upstream: String) -> (u16, watch::Sender<bool>) {
    let (listener, (switch, is_up)) = (TcpListener::bind("127.0.0.1:0").await.unwrap(), watch::channel(true));
    let port = listener.local_addr().unwrap().port();
    tokio::spawn(async move {
        while let Ok((mut near, _)) = listener.accept().await {
            let (mut far, mut is_up) = (TcpStream::connect(&upstream).await.unwrap(), is_up.clone());
            drop((near.set_nodelay(true), far.set_nodelay(true)));
            tokio::spawn(async move {
                tokio::select! {
                    biased;
                    _ = is_up.wait_for(|is_up| !is_up) => {}
                    _ = tokio::io::copy_bidirectional(&mut near, &mut far) => {}
                }
            });
        }
    });
    (port, switch)
}

#[tokio::test(flavor = "multi_thread")]
async fn with_the_database_away_the_answer_is_503_and_the_server_recovers_by_itself() {
    let world = World::on_the_real_clock().await;
    let mut command = goliash(&world.scratch, "serve -listen 127.0.0.1:0");
    let mut switch = None;
    if let Some(mut url) =
        url::Url::parse(&world.scratch.location).ok().filter(|_| world.scratch.is_postgres())
    {
        let (port, own) = relay(format!("{}:{}", url.host_str().unwrap(), url.port().unwrap())).await;
        url.set_port(Some(port)).unwrap();
        command.env("GOLIASH_DATABASE_URL", url.as_str());
        switch = Some(own);
    }
    // A file cannot be unplugged, so on SQLite the table that every request reads goes away.
    let connect = async |is_up: bool| match (&switch, is_up) {
        (Some(switch), _) => drop(switch.send(is_up)),
        (None, false) => drop(world.sql("ALTER TABLE log_head RENAME TO away").await.unwrap()),
        (None, true) => drop(world.sql("ALTER TABLE away RENAME TO log_head").await.unwrap()),
    };
    let server = Server::of(&mut command).await;
    let caller = Caller::new(&world, &server, "prod").await;
    assert_eq!(caller.deploy("1").await, 202);
    let stream = caller.get("/api/v1/live").send().await.unwrap();

    connect(false).await;
    let status = async |path: &str| caller.get(path).send().await.unwrap().status().as_u16();
    let answers = tokio::join!(
        caller.deploy("2"),
        caller.running(),
        status("/api/v1/matrix"),
        status("/readyz"),
        status("/healthz")
    );
    assert_eq!(answers, (503, Err(503), 503, 503, 200));
    assert!(stream.text().await.unwrap().contains("hello"), "the stream ends, rather than look live");

    connect(true).await;
    eventually(async || caller.running().await.is_ok()).await;
    assert_eq!(caller.running().await.as_deref(), Ok("1"));
    assert_eq!((caller.deploy("3").await, caller.running().await.as_deref()), (202, Ok("3")));
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "it mounts a small disk in a user namespace; `scripts/test platforms` runs it"]
async fn a_full_disk_refuses_writes_keeps_reads_and_loses_nothing() {
    let world = World::on_the_real_clock().await;
    succeed(&mut goliash(&world.scratch, "backup -out copy")).await;
    let script = "mkdir disk && mount -t tmpfs -o size=8m tmpfs disk && cp copy/goliash.db disk && exec \"$0\" serve \
                  -listen 127.0.0.1:0 -database disk/goliash.db";
    let mut command = tokio::process::Command::new("unshare");
    command.args(["--map-root-user", "--mount", "sh", "-c", script, env!("CARGO_BIN_EXE_goliash")]);
    let server = Server::of(
        command.current_dir(&world.scratch.folder).env("GOLIASH_OFFLINE", "true").kill_on_drop(true),
    )
    .await;
    let caller = Caller::new(&world, &server, "prod").await;
    assert_eq!(caller.deploy("0").await, 202);

    let ballast = format!("/proc/{}/cwd/disk/ballast", server.child.id().unwrap());
    assert_eq!(
        std::fs::write(&ballast, vec![1; 9 << 20]).unwrap_err().kind(),
        std::io::ErrorKind::StorageFull
    );
    let mut last = 0;
    while caller.deploy(&(last + 1).to_string()).await == 202 {
        last += 1;
    }
    assert_eq!((caller.deploy("refused").await, caller.running().await), (503, Ok(last.to_string())));
    assert_eq!(caller.get("/api/v1/inventory?format=csv").send().await.unwrap().status(), 200);

    std::fs::remove_file(ballast).unwrap();
    assert_eq!((caller.deploy("after").await, caller.running().await.as_deref()), (202, Ok("after")));
    let verdict: serde_json::Value =
        caller.get("/api/v1/log/verify").send().await.unwrap().json().await.unwrap();
    assert!(verdict["fault"].is_null(), "{verdict}");
}

#[tokio::test(flavor = "multi_thread")]
async fn readiness_fails_in_time_when_the_database_hangs() {
    let world = World::new().await;
    let pool = &world.app.store.database.pool;
    let taken =
        futures::future::join_all((0..pool.options().get_max_connections()).map(|_| pool.acquire())).await;
    world
        .call_as("", "GET", "/readyz", serde_json::Value::Null)
        .await
        .refused(503, "does not answer in time");
    drop(taken);
}
