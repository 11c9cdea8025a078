//! A name is the same in either Unicode form.

use goliash_core::log::event::Event;
use goliash_server::address::item;
use serde_json::{Value, json};

use crate::harness::*;

const COMPOSED: &str = "Caf\u{e9}";
const DECOMPOSED: &str = "Cafe\u{301}";
const DECOMPOSED_IN_QUERY: &str = "cafe%CC%81";

#[tokio::test]
async fn a_name_is_taken_and_found_in_its_other_form() {
    let world = World::with(with_secret_key()).await;
    for (collection, mut body) in [
        ("environments", json!({})),
        ("services", json!({})),
        ("agents", json!({})),
        ("tokens", json!({})),
        ("display-links", json!({})),
        ("targets", json!({"environment": "dev", "platform": "kubernetes", "agent": "scout"})),
        ("channels", json!({"type": "webhook", "url": "http://127.0.0.1:9/"})),
    ] {
        body["name"] = COMPOSED.into();
        world.post(collection, body.clone()).await;
        body["name"] = DECOMPOSED.into();
        world.call("POST", collection, body).await.refused(409, "already");
        world.delete(&item(collection, DECOMPOSED)).await;
    }
    world.post("users", json!({"email": format!("{COMPOSED}@example.com")})).await;
    let again = json!({"email": format!("{DECOMPOSED}@example.com")});
    world.call("POST", "users", again).await.refused(409, "already");
}

#[tokio::test]
async fn labels_rules_and_filters_meet_it_in_either_form() {
    let world = World::new().await;
    world.post("environments", json!({"name": COMPOSED})).await;
    world.add_rule("label", &format!("shop={COMPOSED}"), "by-label").await;
    world.add_rule("workload_name", COMPOSED, "by-name").await;
    let labelled = |name: &str, form: &str| {
        let keys = ["goliash.service", "goliash.env", "goliash.app", "team"];
        keys.into_iter().fold(workload(name, "api:1", 1), |built, key| built.label(key, form))
    };
    let by_rules = [workload("x", "x:1", 1).label("shop", DECOMPOSED), workload(DECOMPOSED, "y:1", 1)];
    world.report("dev", &[labelled("one", COMPOSED)]).await;
    world.report("staging", &[labelled("two", DECOMPOSED)]).await;
    world.report("prod", &by_rules).await;
    assert_eq!(
        world.matrix().await,
        ["by-label: prod 1x1", "by-name: prod 1x1", &format!("{COMPOSED}: {COMPOSED} 1x2")]
    );
    assert_eq!(world.rows("applications", "name").await, [COMPOSED]);
    for filter in ["service", "environment"] {
        let found = world.rows(&format!("inventory?{filter}={DECOMPOSED_IN_QUERY}"), "workload").await;
        assert_eq!(found, ["one", "two"], "{filter}");
    }
    let told = world.rows(&format!("audit?q={DECOMPOSED_IN_QUERY} environment"), "subject").await;
    assert_eq!(told, [COMPOSED]);
    let search = format!("matrix -filter {DECOMPOSED}");
    assert!(succeed(&mut goliash(&world.scratch, &search)).await.contains(COMPOSED));
}

#[tokio::test]
async fn a_released_log_with_both_forms_keeps_both_and_each_can_be_tidied_away() {
    let world = World::new().await;
    let mut write = world.app.store.write().await.unwrap();
    for (id, name) in [(4, COMPOSED), (5, DECOMPOSED)] {
        let environment = Event::EnvironmentSet { id, name: name.to_owned(), position: 100 };
        let service = Event::ServiceOwnerSet { service: name.to_owned(), owner: Some(format!("team-{id}")) };
        write.append("cli", [environment, service]);
    }
    write.commit().await.unwrap();

    let world = world.another_server().await;
    world.report("prod", &[service("api", "1", 1)]).await;
    for (name, owner) in [(COMPOSED, "team-4"), (DECOMPOSED, "team-5")] {
        assert_eq!(world.get(&item("services", name)).await["owner"], owner);
    }
    world.patch(&item("environments", DECOMPOSED), json!({"position": 1})).await;
    assert_eq!(world.rows("environments", "name").await, [DECOMPOSED, "dev", "staging", "prod", COMPOSED]);
    world.call("DELETE", &item("environments", DECOMPOSED), Value::Null).await.json();
    world.post(&format!("{}/merge", item("services", DECOMPOSED)), json!({"into": COMPOSED})).await;
    assert_eq!(world.rows("environments", "name").await, ["dev", "staging", "prod", COMPOSED]);
    assert_eq!(world.rows("services", "name owner").await, ["api -", &format!("{COMPOSED} team-4")]);
}
