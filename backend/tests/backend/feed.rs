//! The feed from which Renovate promotes.

use serde_json::json;

use crate::harness::*;

/// The version on offer, or else the reason for none.
async fn feed(world: &World, route: &str) -> String {
    let answer = world.get(&format!("feeds/renovate/{route}")).await;
    match &answer["releases"].as_array().unwrap()[..] {
        [] => text(&answer["detail"]).split_once(": ").unwrap().1.to_owned(),
        [only] => text(&only["version"]).to_owned(),
        several => panic!("{several:?}"),
    }
}

fn of_api(name: &str, image: &str, running: u32) -> Built {
    workload(name, image, running).label("goliash.service", "api")
}

#[tokio::test]
async fn only_what_runs_and_is_ready_everywhere_is_offered() {
    let world = World::new().await;
    let mixed = |old: u32, new: u32| service("api", "1.0.0", old).with("api", "ghcr.io/acme/api:1.1.0", new);
    let crashing = json!({"ready": 0, "reason": "CrashLoopBackOff"});
    let canary = |running: u32| of_api("api-canary", "ghcr.io/acme/api:1.1.0", running);
    let worker = |tag: &str, running: u32| of_api("worker", &format!("ghcr.io/acme/api:{tag}"), running);
    let wanted = |built: Built| Built::set(built, "desired_replicas", json!(2));
    for (workloads, expected) in [
        (vec![service("api", "1.0.0", 3)], "1.0.0"),
        (vec![Built::set(mixed(3, 1), "paused", json!(true))], "1.0.0"),
        (vec![Built::having(mixed(3, 1), crashing.clone())], "1.0.0"),
        (vec![Built::set(mixed(3, 1), "stuck", json!(true))], "1.0.0"),
        (vec![mixed(1, 3)], "1.1.0 has not replaced 1.0.0 everywhere"),
        (vec![service("api", "1.0.0", 1), canary(5)], "1.0.0"),
        (vec![service("api", "1.0.0", 0), canary(1)], "only canaries"),
        (vec![Built::having(service("api", "1.1.0", 3), crashing)], "CrashLoopBackOff"),
        (vec![Built::having(service("api", "1.1.0", 3), json!({"ready": 2}))], "not ready"),
        (
            vec![Built::having(service("api", "1.1.0", 3), json!({"pending": 1, "reason": "ErrImagePull"}))],
            "not ready",
        ),
        (vec![Built::set(service("api", "1.1.0", 3), "stuck", json!(true))], "stuck"),
        (vec![service("api", "1.1.0", 3), wanted(worker("1.1.0", 0))], "worker on staging"),
        (vec![service("api", "1.1.0", 3), wanted(worker("1.0.0", 0))], "has not replaced"),
        (vec![service("api", "1.1.0", 3), worker("1.0.0", 0)], "1.1.0"),
        (vec![service("api", "1.0.0", 1), worker("1.1.0", 4).set("kind", "job")], "1.0.0"),
        (vec![service("api", "1.2.0", 1).set("kind", "cronjob")], "scheduled work"),
        (vec![wanted(service("api", "1.1.0", 1))], "not ready"),
        (vec![service("api", "latest", 1)], "latest does not name one release"),
        (vec![service("api", "3fa9c1d", 1)], "3fa9c1d"),
    ] {
        world.report("staging", &workloads).await;
        let offered = feed(&world, "api/staging").await;
        let is_reason = expected.contains(' ') || !expected.starts_with(|first: char| first.is_ascii_digit());
        assert!(
            if is_reason { offered.contains(expected) } else { offered == expected },
            "{offered} for {workloads:?}"
        );
    }
    assert_eq!(feed(&world, "api/prod").await, "nothing of it runs there");
}

#[tokio::test]
async fn every_target_must_be_fresh_and_a_compose_file_proves_nothing() {
    let world = World::new().await;
    world.add_target("second", "staging", "kubernetes").await;
    world.add_target("files", "dev", "compose").await;
    world.report("files", &[service("api", "2.0.0", 1)]).await;
    assert_eq!(feed(&world, "api/dev").await, "nothing of it runs there");
    let pinned = [of_api("api", &format!("ghcr.io/acme/api:1.1.0@{}", digest(1)), 2)];
    world.report("staging", &pinned).await;
    let arrived = world.report("second", &pinned).await;
    let answer = world.get("feeds/renovate/API/Staging").await;
    assert_eq!(
        answer["releases"],
        json!([{"version": "1.1.0", "releaseTimestamp": arrived, "digest": digest(1)}])
    );

    world.report_incomplete("second", &[]).await;
    assert_eq!(feed(&world, "api/staging").await, "the data on api from second is stale");
    world.report("second", &[service("api", "1.1.0", 1).digest(2)]).await;
    assert_eq!(world.get("feeds/renovate/api/staging").await["releases"][0].get("digest"), None);
    world.wait("16m");
    world.report("staging", &pinned).await;
    assert_eq!(feed(&world, "api/staging").await, "the data on api from second is stale");
}

#[tokio::test]
async fn a_soak_time_starts_when_the_version_is_ready() {
    let world = World::new().await;
    world.report("staging", &[service("api", "1.1.0", 2).crashing()]).await;
    world.wait("50h");
    let ready = world.report("staging", &[service("api", "1.1.0", 2)]).await;
    world.report("staging", &[service("api", "1.1.0", 3)]).await;
    assert_eq!(
        world.get("feeds/renovate/api/staging").await["releases"][0]["releaseTimestamp"],
        json!(ready)
    );
}

#[tokio::test]
async fn one_program_s_tag_is_never_offered_for_another() {
    let world = World::new().await;
    let (database, pooler) =
        (|tag: &str| of_api("db", &format!("postgres:{tag}"), 1), of_api("pool", "acme/pgbouncer:1.24.0", 2));
    world.report("prod", &[database("16.1"), pooler.clone()]).await;
    world.report("staging", &[database("16.4"), pooler.clone()]).await;
    let refused = async |route: &str, status: u16, cause: &str| {
        drop(world.fetch(&format!("feeds/renovate/{route}")).await.refused(status, cause))
    };
    refused("api/staging", 400, "the programs pgbouncer, postgres; name one").await;
    for query in ["component=Postgres", "image=postgres", "image=docker.io/library/postgres:16.1"] {
        assert_eq!(feed(&world, &format!("api/staging?{query}")).await, "16.4");
    }
    assert_eq!(feed(&world, "api/staging?image=acme/pgbouncer").await, "1.24.0");

    world.report("staging", &[pooler]).await;
    refused("api/staging", 400, "name one").await;
    assert_eq!(feed(&world, "api/staging?image=postgres").await, "nothing of it runs there");
    refused("api/staging?image=postgres&component=pgbouncer", 400, "does not run docker.io/library/postgres")
        .await;
    refused(
        "api/staging?image=ghcr.io/acme/postgres",
        400,
        "it runs docker.io/acme/pgbouncer, docker.io/library/postgres",
    )
    .await;
    refused("api/staging?image=a b", 400, "image: ").await;
    refused("api/staging?component=redis", 400, "it has pgbouncer, postgres").await;
    refused("api/staging?program=postgres", 400, "program").await;
    refused("typo/staging", 404, "no service").await;
    refused("api/qa", 404, "the environments are dev, staging, prod").await;

    world.report("prod", &[of_api("cache", "redis:7.2.4", 1)]).await;
    world.report("staging", &[of_api("cache", "valkey/valkey:8.1.0", 1)]).await;
    refused("api/staging", 400, "name").await;
    assert!(!feed(&world, "api/staging?image=redis").await.contains("8.1.0"));
}

#[tokio::test]
async fn applications_are_kept_apart_and_names_outlive_a_rename() {
    let world = World::new().await;
    let in_app = |app: &str, tag: &str| of_api(app, &format!("redis:{tag}"), 1).label("goliash.app", app);
    world.report("staging", &[in_app("shop", "7.4.2"), in_app("billing", "6.2.9")]).await;
    world
        .fetch("feeds/renovate/api/staging?image=redis")
        .await
        .refused(400, "the applications billing, shop");
    world.fetch("feeds/renovate/api/staging?app=typo").await.refused(400, "it has billing, shop");
    world.patch("services/api", json!({"name": "cache"})).await;
    world.patch("environments/staging", json!({"name": "test"})).await;
    assert_eq!(feed(&world, "api/staging?app=billing").await, "6.2.9");
    assert_eq!(feed(&world, "cache/test?app=shop&image=redis").await, "7.4.2");
}
