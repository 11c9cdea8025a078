//! A service with several programs, and the choice of the main container.

use serde_json::json;

use crate::harness::*;

fn part(name: &str, image: &str) -> Built {
    workload(name, image, 1).label("app.kubernetes.io/name", "db").set("namespace", "data")
}

fn chart(postgres: &str, pooler: &str) -> [Built; 2] {
    [part("db", &format!("postgres:{postgres}")), part("pool", &format!("edoburu/pgbouncer:{pooler}"))]
}

async fn world() -> World {
    let world = World::new().await;
    for target in ["staging", "prod"] {
        world.report(target, &chart("17.5", "1.23.0")).await;
    }
    world.report("staging", &chart("17.5", "1.24.1")).await;
    world
}

#[tokio::test]
async fn each_program_has_its_own_line_drift_history_and_figures() {
    let world = world().await;
    let lines =
        ["db/pgbouncer: staging 1.24.1x1, prod 1.23.0x1 [env]", "db/postgres: staging 17.5x1, prod 17.5x1"];
    assert_eq!(world.matrix().await, lines);
    assert_eq!(world.matrix_at(world.now()).await, lines.map(|line| line.replace(" [env]", "")));
    assert_eq!(world.rows("drifts", "component kind detail/other").await, ["pgbouncer env 1.24.1"]);
    assert_eq!(world.rows("updates", "component running to").await, ["pgbouncer 1.23.0 1.24.1"]);
    assert_eq!(world.rows("promotions", "component version").await, ["pgbouncer 1.24.1"]);
    assert_eq!(world.rows("events", "type component to").await, ["version_changed pgbouncer 1.24.1"]);
    assert_eq!(world.rows("events?component=postgres", "type").await, [""; 0]);

    let diff = world.get("diff?from_env=staging&to_env=prod").await;
    assert_eq!((&diff["differences"][0]["component"], &diff["same"]), (&json!("pgbouncer"), &json!(1)));
    assert_eq!(world.get("delivery").await["services"][0]["component"], "pgbouncer");
    let metrics = world.call_as(&world.admin, "GET", "/metrics", json!(null)).await.text;
    let of = |version: &str| {
        metrics.lines().find(|line| line.contains(&format!("version=\"{version}\""))).unwrap()
    };
    assert!(
        of("17.5").contains("component=\"postgres\"") && of("1.24.1").contains("component=\"pgbouncer\"")
    );

    world.wait("7d");
    world.tick().await;
    assert_eq!(world.rows("events?type=drift_detected", "component environment").await, ["pgbouncer prod"]);
}

#[tokio::test]
async fn two_programs_are_never_compared() {
    let world = World::new().await;
    world.add_target("prod-us", "prod", "kubernetes").await;
    let [postgres, pooler] = chart("17.5", "1.24.1");
    world.report("staging", &[postgres.clone(), pooler.clone()]).await;
    world.report("prod", &[pooler]).await;
    world.report("prod-us", &[postgres]).await;
    assert_eq!(world.rows("drifts", "kind").await, [""; 0]);
}

#[tokio::test]
async fn namesakes_from_two_charts_and_neighbours_in_one_pod_are_not_compared_across_environments() {
    let world = World::new().await;
    let webhook = |release: &str, image: &str| {
        workload(release, image, 1)
            .label("app.kubernetes.io/name", "webhook")
            .label("app.kubernetes.io/component", "webhook")
            .label("app.kubernetes.io/instance", release)
    };
    let pod = |main: &str| {
        let pod = workload("a", "r.io/front:3.4", 1).with("b", "r.io/back:3.9", 1).set("name", "edge");
        pod.label("goliash.service", "edge").label("goliash.container", main)
    };
    world.report("staging", &[webhook("certs", "r.io/certs-hook:v1.17.1"), pod("b")]).await;
    world.report("prod", &[webhook("builds", "r.io/builds/admission:v0.69.0"), pod("a")]).await;
    assert_eq!((world.matrix().await.len(), world.rows("drifts", "kind").await), (4, vec![]));
}

#[tokio::test]
async fn one_program_stays_one_line_across_registries_and_through_a_change_of_repository() {
    let world = World::new().await;
    world.report("staging", &[part("db", "cache.test/library/redis:7.4.0")]).await;
    world.report("prod", &[part("db", "bitnami/redis:7.2.0")]).await;
    assert_eq!(world.matrix().await, ["db: staging 7.4.0x1, prod 7.2.0x1 [env]"]);
    world.report("prod", &[part("db", "bitnami/redis:7.2.0").with("db", "valkey/valkey:8.0.0", 2)]).await;
    assert_eq!(world.matrix().await, ["db: staging 7.4.0x1, prod 8.0.0x2 7.2.0x1"]);
}

#[tokio::test]
async fn an_owner_a_policy_and_an_acknowledgement_can_be_one_programs() {
    let world = world().await;
    world.report("staging", &chart("17.6", "1.24.1")).await;
    world.patch("services/db", json!({"owner": "data"})).await;
    world
        .call("PATCH", "services/db", json!({"component": "pgpool", "owner": "x"}))
        .await
        .refused(400, "pgbouncer");
    world
        .patch(
            "services/db",
            json!({"component": "PgBouncer", "owner": "net", "upstream": "bitnami/pgbouncer"}),
        )
        .await;
    let lines = world.get("matrix").await["services"].take();
    let shown =
        [0, 1].map(|line| format!("{} {}", text(&lines[line]["owner"]), text(&lines[line]["upstream"])));
    assert_eq!(shown, ["net docker.io/bitnami/pgbouncer", "data docker.io/library/postgres"]);

    let until = world.now() + "7d".parse().unwrap();
    world
        .post(
            "acknowledgements",
            json!({"service": "db", "component": "postgres", "kind": "drift", "until": until}),
        )
        .await;
    let mut updates = world.rows("updates", "component acknowledged").await;
    updates.sort();
    assert_eq!(updates, ["pgbouncer false", "postgres true"]);
}

#[tokio::test]
async fn verify_means_the_program_that_can_have_the_version_and_says_no_in_doubt() {
    let world = world().await;
    for (query, verified, detail) in [
        ("environment=staging&version=1.24.1", true, "db (pgbouncer) runs only 1.24.1"),
        ("environment=prod&version=17.5", true, "db (postgres) runs only 17.5"),
        ("environment=prod&version=1.24.1", false, "pool on prod runs 1.23.0"),
        ("environment=prod&version=17.5&component=pgbouncer", false, "pool on prod runs 1.23.0"),
        ("environment=prod&version=9.9", false, "none of its programs"),
    ] {
        let answer = world.get(&format!("verify?service=db&{query}")).await;
        assert!(
            answer["verified"] == verified && text(&answer["detail"]).contains(detail),
            "{query}: {answer}"
        );
    }
    world.report("prod", &chart("17.5.0", "1.23.0")).await;
    let answer = world.get("verify?service=db&environment=prod&version=1.23.0").await;
    assert!(answer["verified"] == false && text(&answer["detail"]).contains("-component"), "{answer}");
}

#[tokio::test]
async fn the_main_container_follows_the_evidence_and_never_the_alphabet() {
    let world = World::new().await;
    let pod = |name: &str, containers: &[(&str, &str)]| {
        let empty =
            Built(json!({"id": name, "kind": "daemonset", "name": name, "labels": {}, "containers": []}));
        let pod = containers.iter().fold(empty, |pod, (name, image)| pod.with(name, image, 1));
        pod.label("goliash.service", name)
    };
    let mut told = pod("told", &[("first", "r.io/first:1"), ("second", "r.io/second:2")]);
    told.0["containers"][1]["role"] = "main".into();
    let workloads = [
        pod(
            "disks",
            &[("attacher", "registry.k8s.io/sig-storage/csi-attacher:v4.8.0"), ("plugin", "r.io/ebs:1.40.0")],
        ),
        pod(
            "metallb",
            &[("frr", "quay.io/frrouting/frr:9.1.0"), ("speaker", "quay.io/metallb/speaker:v0.14.9")],
        ),
        pod(
            "operator",
            &[("guard", "quay.io/brancz/kube-rbac-proxy:v0.18.0"), ("manager", "r.io/ctl:2.0.0")],
        ),
        told,
        pod("versioned", &[("a", "r.io/a:1.0"), ("b", "r.io/b:v3.1")])
            .label("app.kubernetes.io/version", "3.1"),
    ];
    world.report("prod", &workloads).await;
    let versions = [
        "disks: prod 1.40.0x1",
        "metallb: prod v0.14.9x1",
        "operator: prod 2.0.0x1",
        "told: prod 2x1",
        "versioned: prod v3.1x1",
    ];
    assert_eq!(world.matrix().await, versions);
}

#[tokio::test]
async fn a_better_choice_of_the_main_container_leaves_the_past_and_is_no_deploy() {
    let world = World::new().await;
    let mut pod = workload("a", "r.io/a:1", 1)
        .with("b", "r.io/b:2", 1)
        .set("name", "pod")
        .label("goliash.service", "x");
    let before = world.report("prod", &[pod.clone()]).await;
    pod.0["containers"][1]["role"] = "main".into();
    world.report("prod", &[pod]).await;
    assert_eq!([world.matrix_at(before).await, world.matrix().await], [["x: prod 1x1"], ["x: prod 2x1"]]);
    assert_eq!(world.history().await, [""; 0]);
}
