//! Text from agents has limits, and what is over one costs only itself.

use goliash_server::address::item;
use serde_json::json;

use crate::harness::*;

#[tokio::test]
async fn text_over_a_limit_costs_only_its_own_place_and_the_status_says_so() {
    let world = World::new().await;
    let huge = "é".repeat(1 << 18);
    let odd = |name: &str| workload(name, "redis:7", 1);
    let mut digest = odd("digest");
    (digest.0["containers"][0]["digest"], digest.0["containers"][0]["role"]) = (json!(huge), json!(huge));
    let workloads = [
        service("api", "1", 1).label("note", &huge).label(&huge, "x"),
        odd("label").label("goliash.service", &huge),
        odd("id-1").set("id", format!("{huge}1")),
        odd("id-2").set("id", format!("{huge}2")),
        odd("names").set("kind", &huge).set("name", &huge).set("namespace", &huge).with(&huge, "redis:7", 1),
        workload("image", &huge, 1),
        digest,
        (0..600).fold(odd("containers"), |many, number| many.with(&format!("c{number}"), "redis:7", 1)),
        (0..1100).fold(service("web", "1", 1), |many, number| many.label(&format!("a{number}"), "x")),
    ];
    let report = async || {
        let mut snapshot = world.snapshot("prod", world.wait("1s"), &workloads).await;
        snapshot["namespace_labels"] = json!({&huge: {"team": huge}});
        snapshot["errors"] = json!([huge]);
        world.as_agent("snapshot", snapshot).await.json();
        world.position().await
    };
    assert_eq!(report().await, report().await);
    assert_eq!(world.matrix().await, ["api: prod 1x1", "web: prod 1x1"]);
    let target = world.get("targets/prod").await;
    assert_eq!((&target["status"], &target["workloads"]), (&json!("degraded"), &json!(workloads.len())));
    for note in [
        "workload label: its label goliash.service is left out: it is over the limit of 8 KiB",
        "workload id-2: its id is cut to the limit of 1000 bytes",
        "workload image: an image is over the limit of 1000 bytes",
        "only 500 of its 601 containers",
        "only 1000 of its 1101 labels",
        "its label team is left out",
    ] {
        assert!(text(&target["last_error"]).contains(note), "{note}");
    }

    let long = "é".repeat(1 << 16);
    world.as_agent("register", json!({"version": long, "hostname": long, "platforms": [long]})).await.json();
    let status = json!({"target_id": target["id"], "status": "failing", "last_error": long});
    world.as_agent("heartbeat", json!({"sent_at": T0, "collectors": vec![status; 5]})).await.json();
    let backup = world.call("POST", "backup", json!(null)).await.text;
    assert!(backup.contains(&"é".repeat(400)) && !backup.contains(&"é".repeat(501)));

    let mut snapshot = world.snapshot("prod", T0, &[]).await;
    snapshot["snapshot_id"] = format!("a{}", " ".repeat(1000)).into();
    world.as_agent("snapshot", snapshot.clone()).await.refused(400, "snapshot_id");
    snapshot["complete"] = huge.into();
    assert!(world.as_agent("snapshot", snapshot).await.refused(400, "complete").detail.len() < 2000);
}

#[tokio::test]
async fn the_longest_real_names_are_kept_whole() {
    let world = World::new().await;
    let (name, key) = ("n".repeat(255), format!("{}/{}", "k".repeat(253), "k".repeat(63)));
    let image = format!("{}.example/{}:{}", "h".repeat(200), "p".repeat(255), "t".repeat(128));
    world.add_rule("label", &format!("{key}=v+"), "long").await;
    world.report("prod", &[workload(&name, &image, 1).label(&key, &"v".repeat(8192))]).await;
    assert_eq!(
        world.rows("inventory", "service workload tag").await,
        [format!("long {name} {}", "t".repeat(128))]
    );
    assert_eq!(world.get("targets/prod").await["status"], "ok");
}

#[tokio::test]
async fn every_name_that_a_label_makes_is_one_that_the_api_takes() {
    let world = World::new().await;
    world.patch("workspace", json!({"app_label": "own"})).await;
    let long = "x".repeat(201);
    let values =
        ["..", " . ", "\0..", "a\0b", "two\nlines", &long, "a/b", "../up", "50% ?#\\", "Cafe\u{301}"];
    let mut workloads = Vec::new();
    for (number, value) in values.into_iter().enumerate() {
        let named = |kind: &str| service(&format!("{kind}{number}"), "1", 1);
        workloads.extend([
            named("service").label("goliash.service", value),
            named("app").label("goliash.app", value).label("team", value),
            named("own").label("own", value),
            named("namespace").set("namespace", value),
            workload(&format!("unmapped{number}"), &format!("Not An Image {number}"), 1).set("name", value),
        ]);
    }
    world.report("prod", &workloads).await;
    let services = world.rows("services", "name").await;
    assert!(services.contains(&"a/b".to_owned()) && !services.contains(&"..".to_owned()));
    for (route, names) in [("services", services), ("applications", world.rows("applications", "name").await)]
    {
        for name in names {
            assert!(!name.contains(char::is_control) && ![".", ".."].contains(&&*name), "{name:?}");
            world.patch(&item(route, &name), json!({"owner": "someone"})).await;
        }
    }
    for name in world.rows("inbox", "suggestion").await {
        world.post("rule-preview", json!({"match": "workload_name", "pattern": "a", "service": name})).await;
    }
    let status = world.get("targets/prod").await["last_error"].take();
    assert!(text(&status).contains("workload service0: its label goliash.service is left out"), "{status}");
}

#[tokio::test]
async fn a_pattern_may_count_as_far_as_real_names_are_long() {
    let world = World::new().await;
    world.add_rule("workload_name", r"[\w.-]{1,253}", "any").await;
    world
        .report("prod", &[workload("Café.v2", "redis:7", 1), workload(&"a".repeat(254), "redis:7", 1)])
        .await;
    assert_eq!(world.rows("inventory?service=any", "workload").await, ["Café.v2"]);
    assert!(goliash_core::mapping::compile(r"^\w{1,1000}$").is_ok());
}

#[tokio::test]
async fn a_preview_reads_labels_that_fill_many_rows_and_none_that_are_gone() {
    let (world, value) = (World::new().await, "v".repeat(8000));
    let labelled = |number: usize| workload(&format!("w{number}"), "redis:7", 1).label("note", &value);
    for count in [400, 2] {
        world.report("prod", &(0..count).map(labelled).collect::<Vec<_>>()).await;
        let preview = world.post("rule-preview", json!({"match": "label", "pattern": "note=v+"})).await;
        assert_eq!(preview.as_array().unwrap().len(), count);
        let rows = world.sql("UPDATE target_labels SET body = body").await.unwrap();
        assert!((count / 16..=count).contains(&(rows as usize)), "{rows} rows");
    }
}

#[tokio::test]
async fn a_new_workload_rewrites_only_the_labels_beside_its_own() {
    let world = World::new().await;
    let labelled = |number: usize| workload(&format!("w{number}"), "redis:7", 1).label("note", "v");
    world.report("prod", &(0..400).map(labelled).collect::<Vec<_>>()).await;
    world.sql("UPDATE target_labels SET body = ' ' || body").await.unwrap();
    world.report("prod", &(0..401).map(labelled).collect::<Vec<_>>()).await;
    let rewritten = world.sql("UPDATE target_labels SET body = body WHERE body NOT LIKE ' %'").await.unwrap();
    assert!((1..=2).contains(&rewritten), "{rewritten} rows");
}
