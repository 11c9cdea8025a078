//! Where an image ran and when, and that no all-clear goes beyond what was observed.

use std::process::Stdio;

use goliash_shared::time::Timestamp;
use serde_json::{Value, json};

use crate::harness::*;

const VULNERABLE: &str = "image=ingress-nginx/controller&version=%3C1.11.5";

fn ingress(name: &str, tag: &str, running: u32) -> Built {
    workload(name, &format!("registry.k8s.io/ingress-nginx/controller:{tag}"), running)
}

/// A world whose targets all report from the same moment.
async fn watched() -> (World, Timestamp) {
    let world = World::new().await;
    for target in ["dev", "staging", "prod"] {
        world.patch(&format!("targets/{target}"), json!({"poll_interval_seconds": 86_400})).await;
        world.report_at(target, world.now(), &[]).await;
    }
    let start = world.now();
    (world, start)
}

fn listed(answer: &Value, list: &str, fields: &str) -> Vec<String> {
    let row = |row: &Value| fields.split(' ').map(|field| text(&row[field])).collect::<Vec<_>>().join(" ");
    answer[list].as_array().unwrap().iter().map(row).collect()
}

#[tokio::test]
async fn a_period_lasts_from_the_first_replica_to_the_last() {
    let (world, _) = watched().await;
    let old = |running| ingress("edge", "v1.11.3", running);
    let from = world.report("prod", &[old(2)]).await;
    world.report("prod", &[old(5).digest(1)]).await;
    world
        .report(
            "prod",
            &[old(1).digest(1).with("edge", "registry.k8s.io/ingress-nginx/controller:v1.11.5", 4)],
        )
        .await;
    let during = world.get(&format!("exposure?{VULNERABLE}")).await;
    assert_eq!((&during["still_runs"], listed(&during, "rows", "to")), (&json!(true), vec!["-".to_owned()]));
    assert!(
        text(&during["summary"]).starts_with("ingress-nginx/controller <1.11.5 still runs in prod, since"),
        "{during}"
    );

    let to = world.report("prod", &[ingress("edge", "v1.11.5", 5)]).await;
    world.report_at("prod", world.wait("1h"), &[old(1)]).await;
    let (again, gone) = (world.now(), world.report("prod", &[old(0)]).await);
    let after = world.get(&format!("exposure?{VULNERABLE}")).await;
    assert_eq!(
        listed(&after, "rows", "tag digest from to match"),
        [format!("v1.11.3 {} {from} {to} yes", digest(1)), format!("v1.11.3 - {again} {gone} yes")]
    );
    for (paging, expected) in
        [("limit=1", from), ("limit=1&offset=1", again), ("limit=1&latest_first=true", again)]
    {
        let page = world.get(&format!("exposure?{VULNERABLE}&{paging}")).await;
        assert_eq!(listed(&page, "rows", "from"), [expected.to_string()], "{paging}");
        assert_eq!(
            (&page["total"], &page["summary"], &page["lanes"]),
            (&json!(2), &after["summary"], &after["lanes"])
        );
    }
    assert_eq!(after["lanes"][2]["ran"], json!([{"from": from, "to": to}, {"from": again, "to": gone}]));
    assert_eq!(
        after["summary"],
        "ingress-nginx/controller <1.11.5 was last seen at 2026-09-01 01:00 UTC, and not since."
    );
    assert_eq!(
        listed(&world.get(&format!("exposure?{VULNERABLE}&from=30m")).await, "rows", "from"),
        [again.to_string()]
    );
    let csv = world.fetch("exposure?image=controller:1.11.3&format=csv").await.text;
    assert!(csv.starts_with("environment,target,service,namespace,workload,container,image,tag,digest,from,to,match\nprod,prod,,,edge,edge,"), "{csv}");
}

#[tokio::test]
async fn sidecars_init_containers_jobs_mirrors_and_tags_that_cannot_be_placed_are_found() {
    let (world, _) = watched().await;
    world.post("rules", json!({"match": "ignore", "pattern": ".*busybox.*"})).await;
    let workloads = [
        service("api", "1", 1)
            .with("side", "busybox:1.30", 1)
            .with("setup", "busybox:1.31", 0)
            .having(json!({"role": "init"})),
        workload("job", "mirror.test/hub/busybox:1.32", 1).set("kind", "job"),
        workload("loose", "busybox:latest", 1),
        workload("mad", "busybox:1.29", 0).having(json!({"pending": 1, "reason": "Restarting"})),
        workload("never", "busybox:1.28", 0).having(json!({"pending": 1, "reason": "ErrImagePull"})),
        workload("new", "busybox:1.37", 1),
        workload("nightly", "busybox:1.33", 0).set("kind", "cronjob"),
        workload("other", "acme/busybox-exporter:0.1", 1),
    ];
    world.report("prod", &workloads).await;
    let found = world.get("exposure?image=docker.io/library/BusyBox&version=%3C%201.36").await;
    assert_eq!(
        listed(&found, "rows", "container match"),
        ["setup yes", "side yes", "job yes", "loose unknown", "mad yes", "nightly yes"]
    );
    assert!(text(&found["summary"]).ends_with("Not searched: docker.io/acme/busybox-exporter."), "{found}");
    assert_eq!(world.get("exposure?image=busybox&environment=dev").await["rows"], json!([]));
    for (query, cause) in [
        ("version=1", "name an image"),
        ("image=a&version=%5E1", "is no version"),
        ("image=a&environment=live", "no environment"),
        ("image=a&from=1h&to=2h", "before"),
    ] {
        world.fetch(&format!("exposure?{query}")).await.refused(400, cause);
    }
}

#[tokio::test]
async fn an_all_clear_names_what_was_not_observed() {
    let (world, start) = watched().await;
    world.add_target("late", "prod", "kubernetes").await;
    world.report("dev", &[ingress("edge", "v1.11.3", 1)]).await;
    let deleted = world.wait("1h");
    world.delete("targets/dev").await;
    let back = world.wait("4d");
    world.report_at("prod", back, &[ingress("edge", "v1.12.1", 1)]).await;
    let now = world.wait("1m");

    let found = world.get(&format!("exposure?{VULNERABLE}")).await;
    let silent = start + goliash_shared::time::Span::days(3);
    assert_eq!(
        listed(&found, "unobserved", "target cause from to"),
        [
            format!("late not_started {start} {now}"),
            format!("staging silent {silent} {now}"),
            format!("prod silent {silent} {back}"),
            format!("dev deleted {deleted} {now}")
        ]
    );
    let summary = text(&found["summary"]);
    assert!(
        summary.contains("It may still run on dev, late and staging")
            && summary.ends_with("not observed on prod."),
        "{summary}"
    );
    assert!(
        text(&world.get("exposure?image=ingres-nginx").await["summary"])
            .starts_with("No image with a name like ingres-nginx")
    );
}

#[tokio::test]
async fn nothing_is_ruled_out_while_a_target_is_unread() {
    let (world, _) = watched().await;
    let is_ruled_out =
        async |more: &str| world.get(&format!("exposure?{VULNERABLE}{more}")).await["ruled_out"] == true;
    world.report("prod", &[ingress("edge", "v1.11.3", 1)]).await;
    assert!(!is_ruled_out("").await && is_ruled_out("&environment=dev").await);
    world.report("prod", &[]).await;
    assert!(is_ruled_out("").await);

    // No known workload is missing, but a namespace that cannot be read may hold any.
    world.report_incomplete("prod", &[]).await;
    let found = world.get(&format!("exposure?{VULNERABLE}")).await;
    assert_eq!(listed(&found, "unobserved", "target cause"), ["prod incomplete"]);
    assert!(!is_ruled_out("").await && is_ruled_out("&environment=dev").await);
    world.report("prod", &[]).await;

    world.add_target("late", "prod", "kubernetes").await;
    assert!(!is_ruled_out("").await);
    world.delete("targets/late").await;
    assert!(is_ruled_out("").await);
    world.wait("11m");
    assert!(!is_ruled_out("").await, "the agent is silent");
}

#[tokio::test]
async fn a_target_counts_for_the_environments_that_it_serves_now() {
    let (world, _) = watched().await;
    let is_ruled_out =
        async |more: &str| world.get(&format!("exposure?{VULNERABLE}{more}")).await["ruled_out"] == true;
    world.add_target("other", "prod", "kubernetes").await;
    let map = json!({"settings": {"kubernetes": {"namespace_environments": {"*-dev": "dev"}}}});
    world.patch("targets/other", map).await;
    assert!(!is_ruled_out("&environment=dev").await && is_ruled_out("&environment=staging").await);

    world.report("other", &[ingress("edge", "v1.12.1", 1)]).await;
    world.report_at("prod", world.wait("1h"), &[]).await;
    assert!(!is_ruled_out("&environment=prod").await);
    world.patch("targets/other", json!({"environment": "staging"})).await;
    world.wait("1m");
    assert!(is_ruled_out("&environment=prod").await && !is_ruled_out("&environment=staging").await);

    world.report("prod", &[ingress("edge", "v1.11.3", 1)]).await;
    world.delete("targets/other").await;
    world.delete("targets/prod").await;
    world.report_at("dev", world.wait("1h"), &[]).await;
    assert!(!is_ruled_out("").await && is_ruled_out("&from=30m").await);
}

#[tokio::test]
async fn an_image_is_found_as_people_paste_it_or_refused() {
    let (world, _) = watched().await;
    let seed = 0xab;
    world
        .report("prod", &[ingress("edge", "v1.11.3", 1).digest(seed), service("api", "1", 1).digest(2)])
        .await;
    let (whole, name) = (digest(seed), "registry.k8s.io/ingress-nginx/controller");
    let pasted = [
        format!("https://{name}/"),
        format!("@{whole}"),
        whole[7..19].to_owned(),
        whole[..19].to_owned(),
        whole,
    ];
    for image in pasted {
        assert_eq!(
            listed(&world.get(&format!("exposure?image={image}")).await, "rows", "workload"),
            ["edge"],
            "{image}"
        );
        assert_eq!(world.rows(&format!("inventory?image={image}"), "workload").await, ["edge"], "{image}");
    }
    for route in [
        "exposure?image=ingress-nginx/*",
        "exposure?image=api,controller",
        "inventory?image=controller%201.11",
    ] {
        world.fetch(route).await.refused(400, "no wildcard, comma or space");
    }
}

#[tokio::test]
async fn the_inventory_s_search_gives_no_false_all_clear() {
    let world = World::new().await;
    let before = world.now();
    world
        .report(
            "prod",
            &[ingress("edge", "v1.11.3", 1), ingress("loose", "latest", 1), ingress("new", "v1.12.1", 1)],
        )
        .await;
    for (query, expected) in [
        ("image=controller:1.11.3", "edge"),
        ("tag=1.11.3", "edge"),
        ("image=controller:1.11", "edge"),
        ("tag=%3C1.11.5", "edge loose"),
    ] {
        assert_eq!(
            world.rows(&format!("inventory?{query}"), "workload").await.join(" "),
            expected,
            "{query}"
        );
    }
    world.fetch("inventory?service=egde&format=csv").await.refused(400, "there is no service");
    world.report("dev", &[service("api", "1", 1)]).await;
    world.patch("services/api", json!({"name": "shop"})).await;
    assert_eq!(world.rows("inventory?service=api", "service").await, ["shop"]);
    world.fetch("inventory?tag=%3Csoon").await.refused(400, "is no version");
    world.fetch(&format!("inventory?at={before}&format=csv")).await.refused(400, "nothing was observed then");
    assert_eq!(
        world.rows(&format!("gaps?from={before}&to={before}&environment=prod"), "target cause").await,
        ["prod not_started"]
    );
}

#[tokio::test]
async fn the_command_passes_only_once_it_is_ruled_out() {
    let world = World::on_the_real_clock().await;
    let exposure = || goliash(&world.scratch, "exposure -image controller -version <1.11.5 -env prod -fail");
    world.report_at("prod", world.now(), &[ingress("edge", "v1.11.3", 1)]).await;
    let running = exposure().output().await.unwrap();
    assert_eq!(running.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&running.stderr).contains("still runs in prod"), "{running:?}");
    // As in `| head`, when the reader has left.
    let (reader, closed) = std::io::pipe().unwrap();
    drop(reader);
    assert_eq!(exposure().stdout(closed).stderr(Stdio::null()).status().await.unwrap().code(), Some(1));

    world.report_at("prod", goliash_host::process::now(), &[ingress("edge", "v1.11.5", 1)]).await;
    assert!(succeed(&mut exposure()).await.contains("v1.11.3"));
    world.add_target("late", "prod", "kubernetes").await;
    let unobserved = exposure().output().await.unwrap();
    assert_eq!(unobserved.status.code(), Some(3));
    assert!(String::from_utf8_lossy(&unobserved.stderr).contains("may still run on late"), "{unobserved:?}");
    for list in ["matrix", "updates", "drift", "hygiene", "events", "promotions"] {
        let remarks = goliash(&world.scratch, list).output().await.unwrap().stderr;
        assert!(String::from_utf8_lossy(&remarks).contains("Not observed: late"), "{list}");
    }
}
