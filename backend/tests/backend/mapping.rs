//! How workloads map to services.

use serde_json::json;

use crate::harness::*;

async fn mapped(world: &World) -> Vec<String> {
    let mut rows = world.rows("inventory", "workload service").await;
    rows.dedup();
    rows
}

#[tokio::test]
async fn ignore_comes_before_labels_labels_before_rules_and_the_rest_waits() {
    let world = World::new().await;
    world.add_rule("ignore", r"docker\.io/library/busybox", "").await;
    world.add_rule("image_repo", r"ghcr\.io/acme/.*", "by-rule").await;
    let own = |name| workload(name, "ghcr.io/acme/thing:1", 1);
    let workloads = [
        workload("ignored", "busybox:1", 1).label("goliash.service", "box"),
        own("both").label("goliash.service", "first").label("app.kubernetes.io/name", "second"),
        own("standard").label("app.kubernetes.io/name", "second").label("goliash.service", " "),
        own("plain"),
        workload("waiting", "redis:7", 1),
    ];
    world.report("prod", &workloads).await;
    assert_eq!(mapped(&world).await, ["both first", "plain by-rule", "standard second", "waiting -"]);
    assert_eq!(world.rows("services", "name").await, ["by-rule", "first", "second"]);
    assert_eq!(world.get("matrix").await["unmapped"], 1);
    assert_eq!(world.rows("inventory?include_ignored=TRUE&image=busybox", "workload").await, ["ignored"]);
}

#[tokio::test]
async fn each_kind_of_rule_matches_the_whole_value() {
    let world = World::new().await;
    world.add_rule("image_repo", r"ghcr\.io/acme/pay.*", "payments").await;
    world
        .post(
            "rules",
            json!({"match": "workload_name", "pattern": "worker", "service": "jobs", "priority": 50}),
        )
        .await;
    world.add_rule("label", "team=payments", "payments").await;
    world.add_rule("workload_name", "a|b", "letters").await;
    let workloads = [
        workload("api", "ghcr.io/acme/payments-api:1", 1),
        workload("mirror", "mirror.example/ghcr.io/acme/payments:1", 1),
        workload("worker", "ghcr.io/acme/payments-api:1", 1),
        workload("worker-2", "redis:7", 1),
        workload("team", "redis:7", 1).label("team", "payments"),
        workload("team-2", "redis:7", 1).label("team", "payments-eu"),
        workload("ab", "redis:7", 1),
    ];
    world.report("prod", &workloads).await;
    let expected =
        ["ab -", "api payments", "mirror -", "team payments", "team-2 -", "worker jobs", "worker-2 -"];
    assert_eq!(mapped(&world).await, expected);
    assert_eq!(
        world.rows("rules", "id priority workloads").await,
        ["2 50 1", "1 100 1", "3 100 1", "4 100 0"]
    );
}

#[tokio::test]
async fn a_rule_applies_at_once_except_for_a_label_key_not_read_before() {
    let world = World::new().await;
    let workloads = [workload("a", "redis:7", 1), workload("b", "nginx:1", 1).label("tier", "edge")];
    world.report("prod", &workloads).await;
    world.add_rule("workload_name", "a", "cache").await;
    world.add_rule("label", "tier=edge", "edge").await;
    assert_eq!(mapped(&world).await, ["a cache", "b -"]);
    world.report("prod", &workloads).await;
    assert_eq!(mapped(&world).await, ["a cache", "b edge"]);
    assert!(world.history().await.is_empty());
}

#[tokio::test]
async fn deleting_a_rule_returns_its_workloads_unless_another_maps_them() {
    let world = World::new().await;
    let first = world.add_rule("image_repo", "docker.io/library/redis", "cache").await;
    world.add_rule("workload_name", "queue", "queue").await;
    world.report("prod", &[workload("cache", "redis:7", 1), workload("queue", "redis:7", 1)]).await;
    assert_eq!(mapped(&world).await, ["cache cache", "queue cache"]);
    world.delete(&format!("rules/{first}")).await;
    assert_eq!(mapped(&world).await, ["cache -", "queue queue"]);
    assert_eq!(world.rows("inbox", "workloads/0/name").await, ["cache"]);
}

#[tokio::test]
async fn the_main_container_is_labelled_or_named_or_the_first_in_the_spec_that_is_no_sidecar() {
    let world = World::new().await;
    let pod = |name: &str, containers: &[&str]| {
        let mut built = service(name, "", 1).set("name", "deployment");
        built.0["containers"] = containers
            .iter()
            .map(|own| json!({"name": own, "image": format!("r.io/image:{own}"), "running": 1}))
            .collect();
        built
    };
    let workloads = [
        pod("a-label", &["a-label", "deployment", "other"]).label("goliash.container", "other"),
        pod("b-workload", &["aaa", "b-workload", "deployment"]),
        pod("c-service", &["aaa", "c-service"]),
        pod(
            "d-sidecars",
            &[
                "connect-proxy-web",
                "datadog-agent",
                "envoy",
                "istio-proxy",
                "linkerd-proxy",
                "log_router",
                "zebra",
            ],
        ),
        pod("e-first", &["omega", "alpha"]),
        pod("f-only-sidecars", &["istio-proxy", "fluent-bit"]),
        pod("g-wrong-label", &["envoy", "server"]).label("goliash.container", "missing"),
    ];
    world.report("prod", &workloads).await;
    let expected = [
        "a-label: prod otherx1",
        "b-workload: prod deploymentx1",
        "c-service: prod c-servicex1",
        "d-sidecars: prod zebrax1",
        "e-first: prod omegax1",
        "f-only-sidecars: prod istio-proxyx1",
        "g-wrong-label: prod serverx1",
    ];
    assert_eq!(world.matrix().await, expected);
}

#[tokio::test]
async fn an_ignored_container_is_left_out_everywhere() {
    let world = World::new().await;
    world.add_rule("ignore", "debug", "").await;
    let workloads = |tag: &str| {
        [workload("zed", "r.io/zed:1", 1)
            .digest(1)
            .with("debug", &format!("busybox:{tag}"), 1)
            .label("goliash.service", "x")]
    };
    world.report("prod", &workloads("1")).await;
    world.report("prod", &workloads("latest")).await;
    assert_eq!(world.rows("inventory", "container").await, ["zed"]);
    assert!(world.history().await.is_empty() && world.rows("hygiene", "kind").await.is_empty());
}

#[tokio::test]
async fn a_label_overrides_the_environment_when_it_names_one() {
    let world = World::new().await;
    let place =
        |id: &str, environment: &str| service("api", "1", 1).set("id", id).label("goliash.env", environment);
    world.report("prod", &[place("a", " Staging"), place("b", "qa"), place("c", "")]).await;
    assert_eq!(world.matrix().await, ["api: staging 1x1, prod 1x2"]);
    world.post("environments", json!({"name": "qa", "position": 15})).await;
    assert_eq!(world.matrix().await, ["api: qa 1x1, staging 1x1, prod 1x1"]);
}

#[tokio::test]
async fn the_owner_is_set_by_hand_or_else_labelled() {
    let world = World::new().await;
    let owned = service("api", "1", 1).label("owner", "third").label("team", "second");
    world
        .report(
            "prod",
            &[owned.clone(), service("web", "1", 1).label("goliash.team", "first").label("team", "second")],
        )
        .await;
    assert_eq!(world.rows("services", "name owner").await, ["api second", "web first"]);
    world.patch("services/API", json!({"owner": "by hand"})).await;
    assert_eq!(world.get("matrix").await["services"][0]["owner"], "by hand");
    assert_eq!(world.patch("services/api", json!({"owner": ""})).await["owner"], "second");
}

#[tokio::test]
async fn a_preview_shows_what_a_rule_would_catch_and_saves_nothing() {
    let world = World::new().await;
    world
        .post("rules", json!({"match": "workload_name", "pattern": "early", "service": "x", "priority": 1}))
        .await;
    let redis = |name| workload(name, "redis:7", 1);
    world
        .report(
            "prod",
            &[
                redis("early"),
                redis("free"),
                redis("labelled").label("goliash.service", "y"),
                workload("other", "nginx:1", 1),
            ],
        )
        .await;
    let position = world.position().await;
    let preview = world.post("rule-preview", json!({"match": "image_repo", "pattern": ".*/redis"})).await;
    let found: Vec<_> = preview
        .as_array()
        .unwrap()
        .iter()
        .map(|one| (text(&one["name"]), text(&one["overridden_by"])))
        .collect();
    assert_eq!(
        found,
        [("early", "rule 1 comes first"), ("free", "-"), ("labelled", "its service label comes first")]
    );
    assert_eq!(world.position().await, position);
}

#[tokio::test]
async fn a_target_lists_its_workloads_except_the_ignored() {
    let world = World::new().await;
    world.add_rule("ignore", "box", "").await;
    let rollout = service("api", "1", 1).with("api", "ghcr.io/acme/api:2", 2).set("namespace", "shop");
    world.report("prod", &[rollout, workload("box", "busybox", 1), workload("db", "postgres:16", 1)]).await;
    let rows = world
        .rows("targets/prod/workloads", "name service app versions/0/tag versions/0/running in_inbox")
        .await;
    assert_eq!(rows, ["api api shop 2 2 false", "db - - 16 1 true"]);
}
