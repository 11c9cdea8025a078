//! The versions of clusters and engines. The clock starts on 2026-09-01.

use goliash_shared::time::Span;

use super::command_line::run;
use super::*;

async fn with_calendars() -> (Internet, World) {
    let internet = Internet::start().await;
    let release = |name: &str, eol: &str, extended: Option<&str>, latest: Option<&str>| json!({"name": name, "eolFrom": eol, "eoesFrom": extended, "latest": latest.map(|name| json!({"name": name, "date": "2026-08-12"}))});
    let upstream = json!([
        release("1.32", "2026-02-28", None, Some("1.32.13")),
        release("1.34", "2026-10-27", None, Some("1.34.9")),
        release("1.35", "2027-02-28", None, Some("1.35.6")),
        {"name": "1.36", "releaseDate": "2026-12-01", "eolFrom": "2028-02-28"},
    ]);
    cycles(&internet, "kubernetes", upstream);
    let eks = json!([
        release("1.30", "2025-07-23", Some("2026-07-23"), Some("1.30-eks-60")),
        release("1.32", "2026-03-23", Some("2027-03-23"), Some("1.32-eks-40")),
        release("1.33", "2026-07-29", Some("2027-07-29"), Some("1.33-eks-30")),
        release("1.34", "2026-12-02", Some("2027-12-02"), Some("1.34-eks-20")),
        release("1.35", "2027-03-27", Some("2028-03-27"), Some("1.35-eks-10")),
    ]);
    cycles(&internet, "amazon-eks", eks);
    cycles(&internet, "google-kubernetes-engine", json!([release("1.32", "2026-04-11", None, None)]));
    cycles(
        &internet,
        "azure-kubernetes-service",
        json!([release("1.32", "2026-03-31", Some("2027-03-31"), None)]),
    );
    let docker = json!([release("19.03", "2021-01-08", None, None), release("26.1", "2025-02-17", None, None), {"name": "28"}]);
    cycles(&internet, "docker-engine", docker);
    let world = internet.world(&[]).await;
    (internet, world)
}

/// Five minutes later, a snapshot with this `platform`.
async fn send(world: &World, target: &str, platform: Value) {
    let mut snapshot = world.snapshot(target, world.wait("5m"), &[]).await;
    snapshot["platform"] = platform;
    assert_eq!(world.as_agent("snapshot", snapshot).await.json()["status"], "accepted");
}

fn kubernetes(version: &str) -> Value {
    json!({"product": "kubernetes", "version": version})
}

async fn of_prod(world: &World) -> Value {
    world.get("targets/prod").await["platform_version"].take()
}

/// The version and its support, with whether it is stale.
async fn standing(world: &World) -> String {
    let own = of_prod(world).await;
    format!("{} {} {}", text(&own["version"]), text(&own["support"]), own["stale"])
}

async fn assert_detail(world: &World, phrase: &str) {
    let own = of_prod(world).await;
    assert!(text(&own["detail"]).contains(phrase), "{own}");
}

#[tokio::test]
async fn each_product_has_its_own_calendar_and_doubt_has_none() {
    let (_internet, world) = with_calendars().await;
    let other = |product: &str, version: &str| json!({"product": product, "version": version});
    let doubted = json!({"product": "kubernetes", "version": "v1.35.1", "reason": "cannot list nodes"});
    for (index, (sent, expected, detail)) in [
        (
            kubernetes("v1.32.4+k3s1"),
            "Kubernetes 1.32.4 ended 2026-02-28 false",
            "upstream Kubernetes 1.32 ended on",
        ),
        (kubernetes("v1.34.1+rke2r1"), "Kubernetes 1.34.1 ends_soon 2026-10-27 false", "ends on 2026-10-27"),
        (kubernetes(" 1.35.1 "), "Kubernetes 1.35.1 supported 2027-02-28 false", "ends on 2027-02-28"),
        (
            kubernetes("v1.32.4-eks-2d5f260"),
            "Amazon EKS 1.32.4 ended 2026-03-23 true",
            "costs extra, and ends on 2027-03-23",
        ),
        (
            kubernetes("v1.30.9-eks-2d5f260"),
            "Amazon EKS 1.30.9 ended 2025-07-23 false",
            "Extended support ended on 2026-07-23",
        ),
        (kubernetes("v1.32.4-gke.1"), "Google GKE 1.32.4 ended 2026-04-11 false", "GKE 1.32"),
        (
            other("Azure-Kubernetes-Service", "v1.32.4"),
            "Azure AKS 1.32.4 ended 2026-03-31 true",
            "Standard support",
        ),
        (kubernetes("v1.20.1"), "Kubernetes 1.20.1 ended - false", "1.20 has ended"),
        (kubernetes("v1.40.0"), "Kubernetes 1.40.0 - - false", "does not list 1.40.0"),
        (kubernetes("v1.35.1+f10c92d"), "Kubernetes 1.35.1 - - false", "a vendor's build"),
        (doubted, "Kubernetes 1.35.1 - - false", "Cannot list nodes. These dates may not apply"),
        (other("docker-engine", "19.03.15"), "Docker Engine 19.03.15 ended 2021-01-08 false", "19.03 ended"),
        (
            other("docker-engine", "26.1.5+dfsg1"),
            "Docker Engine 26.1.5 ended 2025-02-17 false",
            "may patch it for longer",
        ),
        (other("docker-engine", "28.5.2"), "Docker Engine 28.5.2 supported - false", "no announced end"),
        (other("nomad", "1.9.7"), "Nomad 1.9.7 - - false", "has no product \"nomad\""),
        (json!({"product": "nomad", "reason": "it needs a token"}), "- - - false", "It needs a token."),
        (Value::Null, "- - - false", "Upgrade the agent"),
    ]
    .into_iter()
    .enumerate()
    {
        let name = format!("t{index}");
        world.add_target(&name, "prod", "kubernetes").await;
        send(&world, &name, sent).await;
        lead(&world).await;
        let target = world.get(&format!("targets/{name}")).await;
        let own = &target["platform_version"];
        let said = format!(
            "{} {} {} {}",
            text(&own["title"]),
            text(&own["support"]),
            text(&own["eol"]),
            own["extended_only"]
        );
        assert_eq!((said.as_str(), text(&target["status"])), (expected, "ok"));
        assert!(text(&own["detail"]).contains(detail), "{own}");
    }
    world.add_target("functions", "prod", "lambda").await;
    assert_eq!(world.get("targets/functions").await["platform_version"], Value::Null);
    let position = world.position().await;
    world.post("check", json!({})).await;
    assert_eq!(world.position().await, position);
}

#[tokio::test]
async fn what_an_agent_calls_its_platform_is_never_asked_for_and_costs_no_snapshot() {
    let (internet, world) = with_calendars().await;
    let position = world.position().await;
    for sent in [
        json!("kubernetes"),
        json!({"product": 7}),
        json!({"product": "../identifiers/purl?x=", "version": "1.0"}),
        json!({"product": "<b>k8s</b>", "version": "1.0"}),
        json!({"product": "a".repeat(5000), "version": "1.0"}),
        kubernetes("1.31 https://user:password@example.com"),
        kubernetes("v0.0.0-master"),
    ] {
        send(&world, "prod", sent).await;
        assert_eq!(standing(&world).await, "- - false");
    }
    assert_eq!(world.position().await, position + 1, "only the baseline is logged");
    send(&world, "prod", json!({"product": "PostgreSQL", "version": "16.1"})).await;
    lead(&world).await;
    assert_detail(&world, "no calendar for postgresql").await;
    assert_eq!(internet.calls("/eol/"), 0);
}

#[tokio::test]
async fn a_version_that_flips_adds_little_to_the_log_and_the_older_stands_until_the_newer_lasts() {
    let (_internet, world) = with_calendars().await;
    let [old, new] = ["v1.32.4", "v1.35.1"];
    send(&world, "prod", kubernetes(old)).await;
    lead(&world).await;
    let position = world.position().await;
    for turn in 0..300 {
        send(&world, "prod", kubernetes(if turn % 3 == 2 { old } else { new })).await;
    }
    assert!(
        world.position().await <= position + 6,
        "{} events in 25 hours",
        world.position().await - position
    );
    send(&world, "prod", kubernetes(new)).await;
    let arrived = world.now();
    assert_eq!(standing(&world).await, "v1.32.4 ended false");
    assert_detail(&world, "also answers as v1.35.1").await;
    for _ in 0..12 {
        send(&world.another_server().await, "prod", kubernetes(new)).await;
    }
    assert_eq!(standing(&world).await, "v1.35.1 supported false");
    assert_eq!(of_prod(&world).await["since"], json!(arrived));

    let position = world.position().await;
    for patch in 2..40 {
        send(&world, "prod", kubernetes(&format!("v1.35.{patch}"))).await;
    }
    assert!(world.position().await <= position + 6);
}

#[tokio::test]
async fn support_needs_a_fresh_version_and_a_fresh_calendar() {
    let (internet, world) = with_calendars().await;
    send(&world, "prod", kubernetes("v1.35.1")).await;
    assert_detail(&world, "has not been asked").await;
    lead(&world).await;
    let position = world.position().await;
    for lapse in [
        Value::Null,
        json!({"product": "kubernetes", "reason": "forbidden"}),
        json!({"product": "kubernetes", "version": "v1.35.1", "reason": "cannot list nodes"}),
    ] {
        send(&world, "prod", lapse).await;
        assert_eq!(standing(&world).await, "v1.35.1 - true");
        send(&world, "prod", kubernetes("v1.35.1")).await;
        assert_eq!(standing(&world).await, "v1.35.1 supported false");
    }
    assert_eq!(world.position().await, position);

    let confirmed = world.now();
    for _ in 0..14 {
        send(&world, "prod", Value::Null).await;
    }
    assert_detail(&world, "last known version. Its collector reports no version").await;
    let then = async |at| {
        world
            .rows(&format!("platforms?at={at}"), "target platform_version/support platform_version/stale")
            .await
    };
    assert_eq!(then(confirmed).await, ["prod supported false"]);
    assert_eq!(then(confirmed + Span::minutes(6)).await, ["prod - true"]);

    send(&world, "prod", kubernetes("v1.35.1")).await;
    world.wait("1h");
    assert_eq!(standing(&world).await, "v1.35.1 - true");
    internet.serve("/eol/products/kubernetes", 503, json!({}));
    world.wait("7d");
    lead(&world).await;
    send(&world, "prod", kubernetes("v1.35.1")).await;
    assert_eq!(standing(&world).await, "v1.35.1 - false");
    assert_detail(&world, "out of date: endoflife.date answered 503").await;
    send(&world, "prod", kubernetes("v1.32.1")).await;
    send(&world, "prod", Value::Null).await;
    assert_eq!(standing(&world).await, "v1.32.1 ended true");
}

#[tokio::test]
async fn the_past_keeps_its_versions_and_its_support_in_the_api_the_commands_and_a_rebuild() {
    let (_internet, world) = with_calendars().await;
    send(&world, "prod", kubernetes("v1.34.1")).await;
    send(&world, "dev", kubernetes("v1.32.4-eks-2d5f260")).await;
    let before = world.now();
    world.set_clock(time("2026-11-01"));
    send(&world, "prod", kubernetes("v1.35.1")).await;
    lead(&world).await;
    let metrics = world.call_as(&world.admin, "GET", "/metrics", Value::Null).await.text;
    for line in [
        r#"goliash_platform_info{target="prod",environment="prod",product="kubernetes",version="v1.35.1",support="supported"} 1"#,
        r#"goliash_platform_info{target="staging",environment="staging",product="",version="",support="unknown"} 1"#,
        r#"goliash_platform_eol_timestamp_seconds{target="prod",environment="prod"} 1803772800"#,
    ] {
        assert!(metrics.contains(line), "{metrics}");
    }
    world.delete("targets/dev").await;
    world.patch("targets/prod", json!({"environment": "staging"})).await;

    let fields = "target environment platform_version/version platform_version/support";
    for _ in 0..2 {
        let past = world.rows(&format!("platforms?at={before}"), fields).await;
        assert_eq!(past, ["dev dev v1.32.4-eks-2d5f260 ended", "prod prod v1.34.1 ends_soon"]);
        assert_eq!(
            world.rows("platforms", fields).await,
            ["prod staging v1.35.1 supported", "staging staging - -"]
        );
        let periods = world
            .rows("targets/prod/platforms", "platform_version/version platform_version/support until")
            .await;
        assert_eq!(periods, ["v1.35.1 supported -", "v1.34.1 ended 2026-11-01T00:05:00Z"]);
        assert_eq!(world.call("POST", "rebuild", json!({})).await.status, 200);
    }
    world.fetch("platforms?at=2030-01-01").await.refused(400, "in the future");
    world.fetch("targets/typo/platforms").await.refused(404, "no target");
}

#[tokio::test]
async fn the_command_lists_every_platform_and_one_target_s_past() {
    let (_internet, world) = with_calendars().await;
    world.set_clock(goliash_host::process::now() - Span::minutes(11));
    send(&world, "prod", kubernetes("v1.30.9-eks-1")).await;
    send(&world, "prod", kubernetes("v1.32.4-eks-1")).await;
    lead(&world).await;
    for (arguments, said) in [
        ("platforms", "dev dev - - support unknown It has not reported yet."),
        ("platforms", "prod prod amazon-eks v1.32.4-eks-1"),
        ("platforms -target prod", "amazon-eks v1.30.9-eks-1"),
        (&format!("platforms -at {}", world.now() - Span::minutes(1)), "prod prod amazon-eks v1.30.9-eks-1"),
    ] {
        let (output, succeeded) = run(&world, arguments).await;
        assert!(succeeded && output.contains(said), "{arguments}: {output}");
    }
}

#[tokio::test]
async fn updates_has_an_entry_for_each_product_and_names_what_could_not_be_checked() {
    let (_internet, world) = with_calendars().await;
    for (target, environment, version) in [
        ("eks-test", "staging", "v1.35.2-eks-1"),
        ("eks-eu", "prod", "v1.32.4-eks-1"),
        ("eks-us", "prod", "v1.34.1-eks-1"),
        ("edge", "prod", "v1.35.1+k3s1"),
        ("shift", "prod", "v1.32.1+f10c92d"),
    ] {
        world.add_target(target, environment, "kubernetes").await;
        let mut snapshot = world.snapshot(target, world.now(), &[]).await;
        snapshot["platform"] = kubernetes(version);
        world.as_agent("snapshot", snapshot).await.json();
    }
    lead(&world).await;
    let entries = async || {
        world.rows("updates?group=change", "id urgency running safe supported latest eol acknowledged").await
    };
    assert_eq!(
        entries().await,
        [
            "platform:amazon-eks eol 1.32.4 1.33 1.34 1.35 2026-03-23 false",
            "platform:kubernetes patch 1.35.1 1.35.6 - 1.35.6 - false"
        ]
    );
    let eks = world.get("updates?group=change&environment=prod&urgency=eol").await[0].take();
    let each = |list: &str, fields: [&str; 3]| -> Vec<String> {
        let line = |one: &Value| fields.map(|field| one[field].to_string().replace('"', "")).join(" ");
        eks[list].as_array().unwrap().iter().map(line).collect()
    };
    assert_eq!(
        each("parts", ["name", "to", "urgency"]),
        ["eks-eu 1.34 eol", "eks-us 1.35 minor", "eks-test null null"]
    );
    assert_eq!(
        each("environments", ["environment", "versions", "behind"]),
        ["staging [1.35.2] false", "prod [1.32.4,1.34.1] true"]
    );
    assert!(text(&eks["notes"][0]).ends_with("Extended support costs extra, and ends on 2027-03-23."));
    assert_eq!(
        world.rows("updates/unchecked", "kind name").await,
        ["platform shift", "target dev", "target prod", "target staging"]
    );
    assert_eq!(world.get("updates").await, json!([]));

    world.post("put-offs", json!({"change": "Kubernetes", "for": "400d"})).await;
    assert!(entries().await[1].ends_with("true"));
    world.set_clock(time("2027-01-15"));
    assert_eq!(entries().await[1], "platform:kubernetes eol_soon 1.35.1 1.35.6 1.36 1.36 2027-02-28 false");
}
