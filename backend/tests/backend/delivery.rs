//! Promotions, deploy figures and `verify`.

use serde_json::{Value, json};

use crate::harness::*;

#[tokio::test]
async fn promotions_come_longest_wait_first() {
    let world = World::new().await;
    world.report("prod", &[service("api", "1.0.0", 1), service("web", "1.0.0", 1)]).await;
    world.report("staging", &[service("api", "1.1.0", 1), service("web", "1.0.0", 1)]).await;
    let web = world.report("staging", &[service("api", "1.1.0", 1), service("web", "2.0.0", 1)]).await;
    // The wait is the waiting version's own, not that of the drift.
    let api = world.report("staging", &[service("api", "1.2.0", 1), service("web", "2.0.0", 3)]).await;
    let expected = [
        format!("web 2.0.0 staging prod 1.0.0 major {web}"),
        format!("api 1.2.0 staging prod 1.0.0 minor {api}"),
    ];
    assert_eq!(world.rows("promotions", "service version from to running jump since").await, expected);
}

#[tokio::test]
async fn a_deploy_counts_once_per_environment_and_a_rollback_has_no_lead_time() {
    let world = World::new().await;
    world.add_target("prod-us", "prod", "kubernetes").await;
    for (wait, targets, tag) in [
        ("0s", "staging prod prod-us", "1"),
        ("1d", "staging", "2"),
        ("1h", "prod prod-us", "2"),
        ("35d", "staging", "3"),
        ("2h", "prod prod-us", "3"),
        ("1h", "prod prod-us", "2"),
        ("6d", "staging", "4"),
        ("6h", "prod", "4"),
    ] {
        let at = world.wait(wait);
        for target in targets.split(' ') {
            world
                .report_at(
                    target,
                    at,
                    &[service("api", tag, 1), workload("unmapped", &format!("redis:{tag}"), 1)],
                )
                .await;
        }
    }
    let delivery = world.get("delivery").await;
    let lead = json!([{"from": "staging", "to": "prod", "median_seconds": 4 * 3600, "promotions": 2}]);
    assert_eq!(
        (&delivery["services"][0]["deploys"], &delivery["services"][0]["lead_times"]),
        (&json!([null, 2, 3]), &lead)
    );
    let weeks = delivery["weeks"].as_array().unwrap();
    let busy: Vec<&Value> = weeks.iter().filter(|week| week["deploys"] != json!([0, 0, 0])).collect();
    let week = |day: &str, deploys| json!({"start": format!("2026-{day}T00:00:00Z"), "deploys": deploys});
    assert_eq!(
        (weeks.len(), busy),
        (12, vec![&week("08-31", [0, 1, 1]), &week("10-05", [0, 1, 2]), &week("10-12", [0, 1, 1])])
    );

    let metrics = world.call_as(&world.admin, "GET", "/metrics", Value::Null).await.text;
    assert!(metrics.contains("goliash_deploys{service=\"api\",environment=\"prod\"} 3"), "{metrics}");
    assert!(
        metrics.contains("goliash_lead_time_seconds{service=\"api\",from=\"staging\",to=\"prod\"} 14400")
    );
}

#[tokio::test]
async fn a_rollback_to_the_baseline_is_no_promotion_and_a_failure_that_lasts_has_no_recovery() {
    let world = World::new().await;
    for (wait, target, workload) in [
        ("0s", "prod", service("api", "1", 1)),
        ("0s", "staging", service("api", "0", 1)),
        ("1h", "staging", service("api", "1", 1)),
        ("1h", "staging", service("api", "2", 1)),
        ("8h", "prod", service("api", "2", 1)),
        ("20m", "prod", service("api", "1", 1)),
        ("1h", "prod", service("api", "1", 1).pulling("3")),
        ("6m", "prod", service("api", "1", 1).pulling("3")),
    ] {
        world.report_at(target, world.wait(wait), &[workload]).await;
        world.tick().await;
    }
    let line = &world.get("delivery").await["services"][0];
    assert_eq!(
        line["lead_times"],
        json!([{"from": "staging", "to": "prod", "median_seconds": 8 * 3600, "promotions": 1}])
    );
    assert_eq!(
        line["stability"][2],
        json!({"changes": 2, "failed": 2, "unrecovered": 1, "median_recovery_seconds": 1200})
    );
}

#[tokio::test]
async fn every_way_of_rolling_out_and_back_counts_alike() {
    let named = |name: &str, tag: &str| service("api", tag, 1).set("id", name).set("name", name);
    let latest = |seed| vec![service("api", "latest", 1).digest(seed)];
    let mixed = |old, new| vec![service("api", "1", old).with("api", "ghcr.io/acme/api:2", new)];
    let (blue, green) = (named("blue", "1"), named("green", "2"));
    let waiting = |tag: &str, running| vec![service("api", tag, running).set("desired_replicas", 2)];
    for (steps, expected) in [
        (vec![latest(1), latest(2), latest(1)], "2 1 1 3600"),
        (vec![vec![blue.clone()], vec![green.clone()], vec![blue.clone()]], "2 1 1 3600"),
        (vec![vec![blue.clone()], vec![blue, green.clone()], vec![green]], "1 1 0 null"),
        (
            vec![
                vec![service("api", "1", 4)],
                mixed(2, 3),
                mixed(3, 2),
                mixed(1, 3),
                vec![service("api", "2", 2)],
            ],
            "1 1 0 null",
        ),
        (vec![waiting("1", 2), waiting("2", 0), waiting("3", 0), waiting("3", 2)], "1 2 1 3600"),
    ] {
        let world = World::new().await;
        for workloads in &steps {
            world.report_at("prod", world.wait("1h"), workloads).await;
        }
        let line = &world.get("delivery").await["services"][0];
        let (deploys, own) = (&line["deploys"][2], &line["stability"][2]);
        let figures =
            format!("{deploys} {} {} {}", own["changes"], own["failed"], own["median_recovery_seconds"]);
        assert_eq!(figures, expected, "{:?}", world.history().await);
    }
}

#[tokio::test]
async fn a_lead_time_takes_no_notice_of_a_leading_v() {
    let world = World::new().await;
    for (target, tag) in [("staging", "v1.0"), ("prod", "1.0"), ("staging", "v2.0"), ("prod", "2.0")] {
        world.report_at(target, world.wait("1h"), &[service("api", tag, 1)]).await;
    }
    assert_eq!(world.get("delivery").await["services"][0]["lead_times"][0]["median_seconds"], 3600);
}

async fn verdict(world: &World, version: &str) -> (bool, String) {
    let answer = world.get(&format!("verify?service=API&environment=prod&version={version}")).await;
    (answer["verified"] == true, text(&answer["detail"]).to_owned())
}

#[tokio::test]
async fn a_version_is_verified_only_when_it_alone_runs() {
    let world = World::new().await;
    world.add_target("files", "prod", "compose").await;
    world.report("files", &[service("api", "2.0", 0)]).await;
    let mut pending = service("api", "2.0", 0).set("id", "second");
    pending.0["desired_replicas"] = json!(2);
    let wanting = |desired: u32, running: u32, kind: &str| {
        let mut workload = service("api", "2.0", running).set("kind", kind);
        workload.0["desired_replicas"] = json!(desired);
        workload
    };
    for (workloads, verified, detail) in [
        (vec![], false, "nothing of API runs in prod"),
        (vec![service("api", "2.0", 0)], false, "nothing of API runs"),
        (vec![service("api", "2.0.1", 2)], false, "api on prod runs 2.0.1 ×2"),
        (vec![service("api", "2.0", 9).with("api", "ghcr.io/acme/api:1.0", 1)], false, "runs 1.0 ×1"),
        (vec![service("api", "2.0", 1), pending], false, "no replica of api on prod runs yet"),
        (
            vec![service("api", "2.0", 1), service("api", "1.0", 0).set("id", "job").set("kind", "cronjob")],
            false,
            "runs 1.0 ×0",
        ),
        (vec![wanting(5, 1, "deployment").with("envoy", "envoy:1", 4)], false, "runs 1 of 5 replicas"),
        (vec![wanting(5, 1, "nomad_job")], false, "runs 1 of 5 replicas"),
        (vec![wanting(5, 1, "nomad_job").with("cache", "redis:7", 4)], true, "(×1)"),
        (vec![service("api", "2.0", 0).set("kind", "cronjob")], true, "runs only 2.0"),
        (
            vec![service("api", "v2.0", 3).digest(5).with("envoy", "envoy:1", 3)],
            true,
            "runs only 2.0 in prod (×3)",
        ),
    ] {
        world.report("prod", &workloads).await;
        let (answer, said) = verdict(&world, "2.0").await;
        assert!(answer == verified && said.contains(detail), "{said}");
    }
    assert_eq!((verdict(&world, &digest(5)).await.0, verdict(&world, "sha256:").await.0), (true, false));
    world
        .fetch("verify?service=api&environment=live&version=1")
        .await
        .refused(400, "environment: there is no environment");
}

#[tokio::test]
async fn a_target_that_has_never_reported_is_no_good_news() {
    let world = World::new().await;
    world.report("prod", &[service("api", "2", 1)]).await;
    world.add_target("new", "prod", "docker").await;
    let doubt = "new has never reported, so it may run another version";
    assert_eq!(verdict(&world, "2").await, (false, doubt.to_owned()));
    let unchecked = async || world.rows("updates/unchecked", "kind name").await;
    assert!(unchecked().await.contains(&"target new".to_owned()));
    assert_eq!(world.get("matrix").await["unreported"], json!(["dev", "new", "staging"]));
    assert_eq!(world.get("matrix?targets_of=prod").await["unreported"], json!(["new"]));
    world.report("new", &[]).await;
    assert!(verdict(&world, "2").await.0);
    assert!(!unchecked().await.contains(&"target new".to_owned()));
}

#[tokio::test]
async fn stale_or_missed_data_never_verifies() {
    let world = World::new().await;
    world.report("prod", &[service("api", "2", 1)]).await;
    assert!(verdict(&world, "2").await.0);
    world.wait("16m");
    assert_eq!(verdict(&world, "2").await, (false, "the data on api from prod is stale".to_owned()));
    world.report("prod", &[service("api", "2", 1)]).await;
    world.report_incomplete("prod", &[]).await;
    assert!(!verdict(&world, "2").await.0);
}

#[tokio::test]
async fn the_command_waits_for_the_version() {
    use tokio::io::{AsyncBufReadExt, BufReader};
    let world = World::on_the_real_clock().await;
    world.report("prod", &[service("api", "1", 1)]).await;
    let verify =
        |wait: &str| goliash(&world.scratch, &format!("verify -service api -env prod -version 2 {wait}"));
    assert!(fail(&mut verify("")).await.contains("2 is not verified: api on prod runs 1 ×1"));
    let mut waiting = verify("-wait 10m")
        .stderr(std::process::Stdio::piped())
        .stdout(std::process::Stdio::null())
        .spawn()
        .unwrap();
    let mut remarks = BufReader::new(waiting.stderr.take().unwrap()).lines();
    assert_eq!(remarks.next_line().await.unwrap().unwrap(), "Waiting: api on prod runs 1 ×1");
    world.report("prod", &[service("api", "2", 1)]).await;
    assert!(waiting.wait().await.unwrap().success());
}
