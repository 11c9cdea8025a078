//! What each service is sent.

use super::*;

const CHATS: [&str; 4] = ["slack", "teams", "discord", "ntfy"];

async fn subscribe_chats(world: &World) -> Receiver {
    let receiver = Receiver::start().await;
    for kind in CHATS {
        receiver.subscribe(world, kind, kind, json!({})).await;
    }
    receiver
}

/// What a person reads in each of a chat's messages.
fn shown(receiver: &Receiver, kind: &str) -> Vec<String> {
    let of = |call: &Call| match kind {
        "slack" => text(&call.json()["text"]).to_owned(),
        "discord" => text(&call.json()["content"]).to_owned(),
        "ntfy" => String::from_utf8(call.body.to_vec()).unwrap(),
        _ => {
            let card = call.json()["attachments"][0]["content"].take();
            let runs = card["body"]
                .as_array()
                .unwrap()
                .iter()
                .filter_map(|block| block["inlines"][0]["text"].as_str());
            runs.collect::<Vec<_>>().join("\n")
        }
    };
    receiver.calls(kind).iter().map(of).collect()
}

fn api(tag: &str) -> Built {
    service("api", tag, 2).label("goliash.app", "shop").label("team", "payments")
}

#[tokio::test]
async fn a_webhook_carries_the_event_and_a_signature() {
    let (world, receiver) = (world().await, Receiver::start().await);
    world.report("prod", &[api("1.0.0")]).await;
    receiver.subscribe(&world, "hook", "webhook", json!({})).await;
    world.patch("channels/hook", json!({"secret": "s3cret"})).await;
    let at = world.report("prod", &[api("1.1.0")]).await;
    deliver(&world).await;

    let [call] = &receiver.calls("hook")[..] else { panic!("not one call") };
    let (id, url) = (world.get("events").await[0]["id"].take(), "https://goliash.test/services/api");
    let item = json!({
        "id": id, "type": "version_changed", "service": "api", "component": null, "workload": "api", "app": "shop",
        "owner": "payments", "environment": "prod", "target": "prod", "from": "1.0.0", "to": "1.1.0", "note": null, "container": "api", "reason": null, "vulnerability": null, "at": at,
        "text": "api (shop) went from 1.0.0 to 1.1.0 in prod on prod", "url": url,
    });
    assert_eq!(call.json(), json!({"workspace": "1", "digest": false, "link": url, "items": [item]}));
    assert_eq!((call.method.as_str(), call.header("content-type")), ("POST", "application/json"));
    assert_eq!(call.header("x-goliash-timestamp"), at.seconds().to_string());
    assert!(is_signed_with(call, "s3cret") && !is_signed_with(call, "other"));
}

#[tokio::test]
async fn each_chat_gets_its_own_format_with_the_application_and_a_link() {
    let world = world().await;
    let receiver = subscribe_chats(&world).await;
    world.patch("channels/ntfy", json!({"secret": "tk_1"})).await;
    world.report("prod", &[api("1.0.0")]).await;
    deliver(&world).await;

    let (plain, url) = ("api (shop) 1.0.0 was deployed in prod on prod", "https://goliash.test/services/api");
    let marked = "`api` (`shop`) `1.0.0` was deployed in `prod` on `prod`";
    assert_eq!(shown(&receiver, "slack"), [format!("{marked}\n<{url}|Open in Goliash>")]);
    assert_eq!(shown(&receiver, "discord"), [format!("{marked}\n[Open in Goliash](<{url}>)")]);
    assert_eq!(receiver.calls("discord")[0].json()["allowed_mentions"], json!({"parse": []}));
    assert_eq!([shown(&receiver, "teams"), shown(&receiver, "ntfy")], [[plain], [plain]]);
    let attachment = receiver.calls("teams")[0].json()["attachments"][0].take();
    assert_eq!(attachment["contentType"], "application/vnd.microsoft.card.adaptive");
    assert_eq!(attachment["content"]["actions"][0]["url"], url);
    let ntfy = &receiver.calls("ntfy")[0];
    assert_eq!(
        ["title", "click", "authorization"].map(|name| ntfy.header(name)),
        ["Goliash", url, "Bearer tk_1"]
    );
}

#[tokio::test]
async fn a_name_cannot_become_a_mention_a_link_or_another_line() {
    let world = world().await;
    let receiver = subscribe_chats(&world).await;
    world.report("prod", &[workload("w", "ghcr.io/acme/w:1.0", 1).set("name", HOSTILE)]).await;
    deliver(&world).await;
    for kind in CHATS {
        let message = shown(&receiver, kind).remove(0);
        let line = message.lines().next().unwrap();
        assert!(line.contains("channel") && line.contains("was deployed"), "{kind}: {message}");
        for live in ["<!", "@here", "](", "://", "www.b.test", "c@d", "\r"] {
            assert!(!line.contains(live), "{kind} was sent {live:?}: {line}");
        }
        if matches!(kind, "slack" | "discord") {
            assert!(line.split('`').nth(1).unwrap().ends_with("test"), "the name left its code span: {line}");
        }
    }
    assert!(shown(&receiver, "slack")[0].starts_with("`&lt;"));
}

#[tokio::test]
async fn a_flood_is_split_within_each_service_s_limit_and_every_event_is_counted() {
    let world = world().await;
    let receiver = subscribe_chats(&world).await;
    receiver.subscribe(&world, "hook", "webhook", json!({})).await;
    let name = |number: usize| format!("{number}{}", "é<".repeat(number % 70));
    let flood =
        (0..600).map(|number| workload(&format!("w{number}"), "acme/w:1", 1).set("name", name(number)));
    world.report("prod", &flood.collect::<Vec<_>>()).await;
    deliver(&world).await;

    let sizes = receiver.calls("hook").into_iter().map(|call| call.json()["items"].as_array().unwrap().len());
    assert_eq!(sizes.collect::<Vec<_>>(), [500, 100]);
    for (kind, limit) in [("slack", 4000), ("discord", 2000), ("ntfy", 4096), ("teams", 14_000)] {
        let messages = shown(&receiver, kind);
        assert!(messages.len() == 10 && messages.iter().all(|message| message.len() <= limit), "{kind}");
        let rest = messages[9].split_once("… and ").unwrap().1.split(' ').next().unwrap();
        assert_eq!(messages.concat().matches('•').count() + rest.parse::<usize>().unwrap(), 600, "{kind}");
    }
    assert!(receiver.calls("teams").iter().all(|call| call.body.len() * 2 < 28_000));
}
