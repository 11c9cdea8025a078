//! Managing channels, and keeping their secrets.

use tokio::net::TcpSocket;

use super::*;

#[tokio::test]
async fn a_channel_s_url_and_secret_are_neither_stored_nor_shown() {
    let (world, receiver) = (world().await, Receiver::start().await);
    let position = world.position().await;
    let new = json!({"name": "ops", "type": "webhook", "url": receiver.url("hidden-path"), "secret": "hidden-word"});
    let mut shown = world.post("channels", new).await.to_string();
    receiver.answer(404);
    shown += &world.post("channels/ops/test", Value::Null).await.to_string();
    assert!(is_signed_with(&receiver.calls("hidden-path")[0], "hidden-word"));
    let (_held, closed) = closed_port();
    world.post("channels", json!({"name": "gone", "type": "slack", "url": closed})).await;
    shown += &world.post("channels/gone/test", Value::Null).await.to_string();
    for route in ["channels", "channels/OPS", "notification-deliveries", "audit"] {
        shown += &world.get(route).await.to_string();
    }
    assert!(
        shown.contains("answered 404") && shown.contains("cannot reach") && !shown.contains("hidden"),
        "{shown}"
    );

    let query = sqlx::query_scalar("SELECT host || recipients || sealed_url || sealed_secret FROM channels");
    let stored: Vec<String> = query.fetch_all(&world.app.store.database.pool).await.unwrap();
    assert!(!stored.concat().contains("hidden") && !stored.concat().contains(&hex::encode("hidden")));
    assert_eq!(world.position().await, position);

    let viewer = world.post("tokens", json!({"name": "eyes", "role": "viewer"})).await;
    for route in ["channels", "notification-deliveries"] {
        let path = format!("/api/v1/{route}");
        let seen = world.call_as(text(&viewer["token"]), "GET", &path, Value::Null).await.json().to_string();
        assert!(seen.contains("failed") && !seen.contains("127.0.0.1"), "{seen}");
    }
}

#[tokio::test]
async fn without_the_setting_sqlite_gets_a_key_file_and_postgresql_a_refusal() {
    let (world, receiver) = (world_with(&[]).await, Receiver::start().await);
    let reply = world
        .call("POST", "channels", json!({"name": "ops", "type": "slack", "url": receiver.url("ops")}))
        .await;
    if world.scratch.is_postgres() {
        reply.refused(409, "needs GOLIASH_SECRET_KEY");
        return;
    }
    let file = format!("{}.key", world.scratch.location);
    let mode = std::os::unix::fs::PermissionsExt::mode(&std::fs::metadata(&file).unwrap().permissions());
    assert_eq!(mode & 0o777, 0o600);
    let status = async |world: &World| world.post("channels/ops/test", Value::Null).await["status"].take();
    assert_eq!(status(&restarted(&world, KEY).await).await, "sent");

    let saved = std::fs::read_to_string(&file).unwrap();
    std::fs::remove_file(&file).unwrap();
    assert_eq!(status(&world).await, "failed");
    assert_eq!(status(&restarted(&world, saved.trim()).await).await, "sent");
}

#[tokio::test]
async fn under_another_key_messages_wait_until_the_url_is_entered_again() {
    let (world, receiver) = (world().await, Receiver::start().await);
    receiver.subscribe(&world, "ops", "webhook", json!({})).await;
    let world = restarted(&world, "another key").await;
    world.report("prod", &[service("api", "1.0", 1)]).await;
    deliver(&world).await;
    assert!(world.rows("notification-deliveries", "error").await[0].contains("saved with another key"));
    world.patch("channels/ops", json!({"url": receiver.url("ops")})).await;
    deliver(&world).await;
    assert_eq!(receiver.heard("ops", "type service"), ["deployed api"]);
}

#[tokio::test]
async fn a_change_keeps_what_it_leaves_out() {
    let (world, receiver) = (world().await, Receiver::start().await);
    let new = json!({"name": " ops ", "type": "Webhook", "url": format!(" {}\r\n", receiver.url("a")), "secret": "one\n"});
    world.post("channels", new).await;
    world.post("notification-rules", json!({"channel": "OPS"})).await;
    // Saying the same again is no change, so neither of these is on the audit trail below.
    world.patch("channels/ops", json!({"url": receiver.url("a"), "secret": "one"})).await;
    world.patch("notification-rules/1", json!({"mode": "instant"})).await;
    world.patch("channels/ops", json!({"name": "team/ops", "url": receiver.url("b")})).await;
    world.post("channels/team%2Fops/test", Value::Null).await;
    assert!(is_signed_with(&receiver.calls("b")[0], "one"));
    assert_eq!(world.patch("channels/team%2Fops", json!({"secret": ""})).await["has_secret"], false);
    world.post("channels/team%2Fops/test", Value::Null).await;
    assert_eq!(receiver.calls("b")[1].header("x-goliash-signature"), "");
    assert_eq!(world.rows("notification-rules", "id channel").await, ["1 team/ops"]);

    world.call("DELETE", "channels/team%2Fops", Value::Null).await.refused(409, "rules still send to");
    world.delete("notification-rules/1").await;
    world.delete("channels/team%2Fops").await;
    assert_eq!((world.get("channels").await, deliveries(&world).await), (json!([]), vec![]));

    let host = receiver.mock.address;
    let terms = "events all, mode instant, hour 9, weekday monday, time_zone UTC";
    assert_eq!(
        world.rows("audit?limit=6", "actor action subject detail").await,
        [
            format!("tests deleted the channel team/ops name team/ops, type webhook, host {host}"),
            format!("tests deleted the notification rule 1 for team/ops channel team/ops, {terms}"),
            "tests changed the channel team/ops secret from set to unset".to_owned(),
            "tests changed the channel team/ops name from ops to team/ops, a new URL".to_owned(),
            format!("tests created the notification rule 1 for ops channel ops, {terms}"),
            format!("tests created the channel ops name ops, type webhook, host {host}, secret set"),
        ]
    );
}

#[tokio::test]
async fn the_audit_trail_has_old_and_new_values() {
    let (world, receiver) = (world().await, Receiver::start().await);
    receiver.subscribe(&world, "ops", "webhook", json!({"environments": ["dev"]})).await;
    world.post("channels", json!({"name": "mail", "type": "email", "to": ["a@example.com"]})).await;
    world.patch("channels/mail", json!({"to": ["b@example.com"]})).await;
    let change =
        json!({"channel": "mail", "events": ["removed"], "environments": ["staging", "prod"], "hour": 7});
    world.patch("notification-rules/1", change).await;
    assert_eq!(
        world.rows("audit?limit=2", "detail").await,
        [
            "channel from ops to mail, events from all to removed, environments from dev to staging,prod, \
             hour from 9 to 7",
            "recipients from a@example.com to b@example.com",
        ]
    );
}

#[tokio::test]
async fn a_member_is_told_why_a_channel_fails_and_nothing_that_the_receiver_echoes() {
    let world = world().await;
    let (member, (_held, closed)) = (token(&world, "member").await, closed_port());
    let receiver = Receiver::scripted(|call| match &call.path[1..] {
        "archived" => Reply::status(410, "channel_is_archived\n"),
        "moved" => Reply::status(302, "").header("location", "/hidden"),
        _ => Reply::status(400, "bad_topic_hidden"),
    });
    let receiver = receiver.await;
    for (name, url, expected) in [
        ("a", receiver.url("hidden"), "the receiver answered 400 Bad Request"),
        (
            "b",
            receiver.url("archived"),
            "the receiver answered 410 Gone (channel_is_archived); check the channel's URL and secret",
        ),
        (
            "c",
            receiver.url("moved"),
            "the receiver answered 302 Found; redirects are not followed, so give the channel the final URL",
        ),
        ("d", closed, "cannot reach the receiver: it refuses connections"),
    ] {
        world.post("channels", json!({"name": name, "type": "slack", "url": url})).await;
        let test = world.post(&format!("channels/{name}/test"), Value::Null).await.to_string();
        assert!(test.contains("127.0.0.1") && !test.contains("hidden"), "{test}");
        assert_eq!(cause(&world, &member).await, expected);
        let channel = world.call_as(&member, "GET", &format!("/api/v1/channels/{name}"), Value::Null).await;
        assert_eq!(channel.json()["last_error"], expected);
    }
    assert_eq!(receiver.calls("hidden").len(), 1);
}

#[tokio::test]
async fn a_bad_channel_is_refused_by_its_field() {
    let (world, receiver) = (world().await, Receiver::start().await);
    let url = receiver.url("topic");
    world.post("channels", json!({"name": "phone", "type": "ntfy", "url": url, "secret": "tk_1"})).await;
    for (mut new, cause) in [
        (json!({"type": "irc"}), "type: \"irc\" is not one of slack"),
        (json!({"type": "slack"}), "url: a slack channel needs one"),
        (json!({"type": "slack", "url": "ftp://127.0.0.1/x"}), "url: it is not a URL that starts with"),
        (json!({"type": "ntfy", "url": receiver.mock.url()}), "url: it must end with the topic"),
        (json!({"type": "ntfy", "url": url, "secret": "a\nb"}), "secret: it must be an access token"),
        (json!({"type": "discord", "url": url, "secret": "s"}), "secret: only webhook and ntfy"),
        (json!({"type": "teams", "url": url, "to": ["a@example.com"]}), "to: only an email channel"),
        (json!({"type": "email", "to": [" "]}), "to: an email channel needs"),
        (json!({"type": "email", "to": ["a@example.com\r\nBcc: b@example.com"]}), "is not one email address"),
        (json!({"type": "email", "to": ["a@example.com"], "url": url}), "url: an email channel has none"),
    ] {
        new["name"] = "new".into();
        world.call("POST", "channels", new).await.refused(400, cause);
    }
    let twin = json!({"name": "PHONE", "type": "slack", "url": url});
    world.call("POST", "channels", twin).await.refused(409, "already exists");
    world.call("PATCH", "channels/phone", json!({"type": "slack"})).await.refused(400, "type: it stays ntfy");
    let moved = json!({"url": closed_port().1});
    world.call("PATCH", "channels/phone", moved).await.refused(400, "secret: enter the token again");
    world.call("POST", "channels/none/test", Value::Null).await.refused(404, "there is no channel");
    assert_eq!(world.rows("channels", "name has_secret").await, ["phone true"]);
}

/// A port that refuses connections for as long as the socket is held.
fn closed_port() -> (TcpSocket, String) {
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://{}/hidden-path", socket.local_addr().unwrap());
    (socket, url)
}

async fn restarted(world: &World, key: &str) -> World {
    let (store, settings) = (&world.app.store, settings(&[("SECRET_KEY", key)]).unwrap());
    let app =
        goliash_server::app::App::open(store.database.clone(), settings, store.clock.clone()).await.unwrap();
    World { router: goliash_server::http::router(&app), app, ..world.clone() }
}
