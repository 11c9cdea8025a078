//! A command on the database answers with the settings of the server that runs on it.

use goliash_host::Host;
use goliash_server::settings::{CheckSettings, Settings, published};
use serde_json::{Value, json};

use crate::harness::*;

#[tokio::test]
async fn a_command_answers_as_the_server_does() {
    let world = World::on_the_real_clock().await;
    world.report("prod", &[workload("web", "quay.io/acme/web:1.0", 1)]).await;
    let mut serve = goliash(
        &world.scratch,
        "serve -listen 127.0.0.1:0 -public-url https://goliash.test -upstream-interval 5h",
    );
    let server = Server::of(
        serve.env("GOLIASH_ALLOWED_REGISTRIES", "ghcr.io/acme").env("GOLIASH_RETENTION_DAYS", "7"),
    )
    .await;
    let local = |arguments: &str| goliash(&world.scratch, arguments);
    for (arguments, says) in
        [("hygiene -json", "untrusted-registry"), ("workspace -json", "https://goliash.test")]
    {
        let on_server =
            succeed(local(arguments).env("GOLIASH_URL", &server.url).env("GOLIASH_TOKEN", &world.admin))
                .await;
        assert!(on_server.contains(says), "{on_server}");
        assert_eq!(succeed(&mut local(arguments)).await, on_server);
    }
    assert!(fail(&mut local("matrix -at 8d")).await.contains("before the retention of 7 days"));
    assert!(
        succeed(&mut local("user create -email vi@example.com"))
            .await
            .starts_with("https://goliash.test/invitation")
    );

    let otherwise = local("hygiene").env("GOLIASH_ALLOWED_REGISTRIES", "quay.io").output().await.unwrap();
    assert!(String::from_utf8_lossy(&otherwise.stdout).contains("untrusted-registry"));
    assert!(
        String::from_utf8_lossy(&otherwise.stderr)
            .contains("GOLIASH_ALLOWED_REGISTRIES differs from the server's")
    );

    let mut own = Settings { checks: CheckSettings::new(Host::default()), ..Settings::default() };
    published::adopt(&world.app.store.database, &mut own).await.unwrap();
    assert_eq!((own.checks.interval.to_string().as_str(), own.checks.host.is_offline()), ("5h", true));
}

#[tokio::test]
async fn without_a_public_url_a_link_leads_to_where_the_server_listens() {
    let scratch = Scratch::new().await;
    let server = Server::start(&scratch).await;
    let link = succeed(&mut goliash(&scratch, "user create -email vi@example.com")).await;
    assert!(link.starts_with(&format!("{}/invitation", server.url)), "{link}");
}

#[tokio::test]
async fn a_test_message_is_sent_by_the_server_which_has_the_key() {
    let world = World::with(with_secret_key()).await;
    let (heard, mut hearing) = tokio::sync::mpsc::unbounded_channel();
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    let receiver = axum::Router::new().fallback(move || async move { heard.send(()).unwrap() });
    tokio::spawn(axum::serve(listener, receiver).into_future());
    world.post("channels", json!({"name": "ops", "type": "webhook", "url": url})).await;

    let key = with_secret_key().secret_key.unwrap();
    let _server =
        Server::of(goliash(&world.scratch, "serve -listen 127.0.0.1:0").env("GOLIASH_SECRET_KEY", key)).await;
    world.set_clock(goliash_host::process::now());
    eventually(async || goliash_store::Lease::is_held(&world.app.store).await.unwrap()).await;
    let answer = succeed(&mut goliash(&world.scratch, "channel test -name ops -json")).await;
    assert_eq!(serde_json::from_str::<Value>(&answer).unwrap()["status"], "sent");
    assert!(hearing.try_recv().is_ok() && hearing.try_recv().is_err(), "it goes out once");
}
