use super::*;

async fn subscribe(world: &World, receiver: &Mock, name: &str, kind: &str, mut rule: Value) {
    world
        .post("channels", json!({"name": name, "type": kind, "url": format!("{}/{name}", receiver.url())}))
        .await;
    (rule["channel"], rule["mode"]) = (name.into(), "daily".into());
    world.post("notification-rules", rule).await;
}

/// The digests of the next day, by channel.
async fn next_day(world: &World, receiver: &Mock) -> BTreeMap<String, Value> {
    let before = receiver.calls().len();
    for _ in 0..2 {
        goliash_server::notify::tick(&world.app).await.unwrap();
        world.wait("1d");
    }
    receiver.calls()[before..].iter().map(|call| (call.path[1..].to_owned(), call.json())).collect()
}

async fn world(internet: &Internet) -> World {
    let checks = CheckSettings::new(Host::from_variables(internet.variables()).unwrap());
    World::with(Settings { checks, ..with_secret_key() }).await
}

#[tokio::test]
async fn a_digest_has_one_line_for_an_entry_and_a_webhook_keeps_its_events() {
    let (internet, receiver) = (Internet::start().await, Mock::start(|_| Reply::status(200, "")).await);
    let world = world(&internet).await;
    internet.publish("acme/cd", "1.0.0");
    for environment in ["staging", "prod"] {
        world.report(environment, &["server", "repo"].map(|name| running(name, "acme/cd:1.0.0"))).await;
    }
    check(&world).await;
    for kind in ["slack", "webhook"] {
        subscribe(&world, &receiver, kind, kind, json!({"events": ["new_release", "drift_detected"]})).await;
    }
    internet.publish("acme/cd", "1.0.0 1.0.1 1.1.0");
    check(&world).await;

    let sent = next_day(&world, &receiver).await;
    let said = text(&sent["slack"]["text"]);
    assert!(said.starts_with("Goliash: Daily digest of 1 update\n• Minor: `cd` in `staging, prod`, `1.0.0` → `1.0.1` (safe) or `1.1.0` (newest)"), "{said}");
    let count = |list: &Value| list.as_array().unwrap().len();
    let hook = &sent["webhook"];
    assert_eq!([&hook["items"], &hook["changes"], &hook["changes"][0]["items"]].map(count), [6, 1, 6]);
}

#[tokio::test]
async fn an_entry_with_no_event_is_told_once_to_the_rules_that_it_concerns() {
    let (internet, receiver) = (Internet::start().await, Mock::start(|_| Reply::status(200, "")).await);
    let world = world(&internet).await;
    internet.publish("acme/proxy", "1.11.3 1.15.1");
    world.report("prod", &[proxied(&internet, "api", "shop", "1.11.3")]).await;
    for (name, rule) in [
        ("own", json!({"owners": ["Shop"], "services": ["api"], "environments": ["prod"]})),
        ("other", json!({"owners": ["data"]})),
        ("deploys", json!({"events": ["deployed"]})),
        ("major", json!({"min_jump": "major", "events": ["new_release"]})),
    ] {
        subscribe(&world, &receiver, name, "webhook", rule).await;
    }
    let told = async || {
        check(&world).await;
        let line = |(name, body): (String, Value)| {
            format!("{name} {} {}", text(&body["changes"][0]["urgency"]), text(&body["changes"][0]["latest"]))
        };
        next_day(&world, &receiver).await.into_iter().map(line).collect::<Vec<String>>().join(", ")
    };
    assert_eq!(told().await, "own minor 1.15.1");
    assert_eq!(told().await, "");
    internet.publish("acme/proxy", "1.11.3 1.15.1 1.15.2");
    assert_eq!(told().await, "own minor 1.15.2");

    world.post("put-offs", json!({"change": "proxy", "for": "30d"})).await;
    internet.publish("acme/proxy", "1.11.3 1.15.1 1.15.2 1.15.3");
    assert_eq!(told().await, "");
    end_proxy(&internet);
    assert_eq!(told().await, "major eol 1.15.3, own eol 1.15.3");
}
