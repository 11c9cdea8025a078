use super::*;

const NEW_RELEASES: (&str, &str) = ("events?type=new_release", "service from to note");

#[tokio::test]
async fn a_repository_is_checked_once_an_hour_and_only_a_change_enters_the_log() {
    let internet = Internet::start().await;
    let world = internet.world(&[]).await;
    internet.publish("acme/web", "1.0.0 1.0.0-alpine 1.1.0 1.1.0-alpine 1.2.0-rc1 9799770991 latest");
    let both = [running("one", "acme/web:1.0.0"), running("two", "acme/web:1.1.0-alpine")];
    world.report("prod", &both).await;
    assert_eq!(standings(&world).await, ["one - unknown", "two - unknown"]);

    lead(&world).await;
    assert_eq!(standings(&world).await, ["one 1.1.0 behind", "two 1.1.0-alpine current"]);
    assert_eq!(world.history().await, ["drift_detected one prod 1.0.0 1.1.0 upstream"]);
    assert_eq!(world.matrix_at(world.now()).await, ["one: prod 1.0.0x1", "two: prod 1.1.0-alpinex1"]);

    world.wait("59m");
    goliash_server::checks::tick(&world.app).await.unwrap();
    assert_eq!(internet.calls("/tags/list"), 1);
    let position = world.position().await;
    world.wait("1m");
    goliash_server::checks::tick(&world.app).await.unwrap();
    assert_eq!((internet.calls("/tags/list"), world.position().await), (2, position));

    let (answers, calls) = (world.answers(&[]).await, internet.calls(""));
    assert_eq!(world.call("POST", "rebuild", json!({})).await.status, 200);
    assert_eq!(world.another_server().await.answers(&[]).await, answers);
    assert_eq!((world.answers(&[]).await, internet.calls("")), (answers, calls));
}

#[tokio::test]
async fn a_release_is_new_only_once_above_all_that_is_known_and_never_at_a_first_check() {
    let internet = Internet::start().await;
    let world = internet.world(&[]).await;
    let mut workloads = vec![running("old", "acme/web:1.0.0")];
    world.report("prod", &workloads).await;
    for tags in [
        "1.0.0 1.1.0",
        "1.0.0 1.0.1 1.1.0 2.0.0-rc1 2.0.0-alpine",
        "1.0.0 1.0.1 1.1.0",
        "1.0.0",
        "1.0.0 1.1.0",
    ] {
        internet.publish("acme/web", tags);
        check(&world).await;
    }
    assert_eq!(world.rows(NEW_RELEASES.0, NEW_RELEASES.1).await, [""; 0]);

    workloads.push(running("new", "acme/web:1.0.0"));
    world.report("prod", &workloads).await;
    internet.publish("acme/web", "1.0.0 1.1.0 1.1.1 1.2.0");
    lead(&world).await;
    check(&world).await;
    assert_eq!(world.rows(NEW_RELEASES.0, NEW_RELEASES.1).await, ["old 1.1.0 1.2.0 minor"]);
}

#[tokio::test]
async fn a_broken_registry_shows_its_error_keeps_its_answer_and_is_tried_again_sooner() {
    let internet = Internet::start().await;
    let world = internet.world(&[]).await;
    internet.publish("acme/api", "1.0.0 1.1.0");
    internet.publish("acme/web", "1.0.0");
    world
        .report(
            "prod",
            &[
                service("api", "1.0.0", 1),
                running("far", "quay.io/acme/far:1.0"),
                running("web", "acme/web:1.0.0"),
            ],
        )
        .await;
    check(&world).await;
    let (before, position) = (standings(&world).await, world.position().await);

    internet.serve("/v2/acme/api/tags/list", 500, json!({}));
    let expected =
        ["docker.io/acme/web ok server", "ghcr.io/acme/api failed server", "quay.io/acme/far skipped server"];
    assert_eq!(check(&world).await, expected);
    let error = async || world.get("matrix").await["services"][0]["upstream_error"].clone();
    assert!(text(&error().await).contains("500"));
    assert_eq!((standings(&world).await, world.position().await), (before, position));
    assert_eq!(world.get("services/api/upstream").await["status"], "failed");

    internet.publish("acme/api", "1.0.0 1.1.0");
    world.wait("1m");
    lead(&world).await;
    assert_eq!(error().await, Value::Null);
}

#[tokio::test]
async fn a_policy_is_previewed_then_applied_per_application_line() {
    let internet = Internet::start().await;
    let world = internet.world(&[]).await;
    internet.publish("library/db", "16.4.0 16.4.1 17.1.0 17.1.0-slim 18.0.0-rc1");
    let of =
        |app: &str, tag: &str| running("db", &format!("db:{tag}")).set("id", app).label("goliash.app", app);
    world.report("prod", &[of("auth", "16.4.0"), of("chat", "17.1.0")]).await;
    check(&world).await;
    assert_eq!(world.rows("drifts", "app detail/other detail/jump").await, ["auth 17.1.0 major"]);

    for (policy, latest, drifting) in [
        (json!({"pin_major": 16}), "16.4.1 16.4.1", 1),
        (json!({"track": "Minor"}), "16.4.1 16.4.1", 0),
        (json!({"pin_major": null, "prerelease": true}), "18.0.0-rc1 18.0.0-rc1", 2),
        (json!({"tag_filter": "-slim$"}), "17.1.0-slim 17.1.0", 1),
    ] {
        let position = world.position().await;
        let preview = world.post("services/db/upstream/preview", json!({"version_policy": policy})).await;
        assert_eq!(world.position().await, position);
        let saved = set_policy(&world, "db", policy.clone()).await;
        assert_eq!(world.get("services/db/upstream").await, preview);
        let offered: Vec<String> =
            standings(&world).await.iter().map(|line| line.split(' ').nth(1).unwrap().to_owned()).collect();
        assert_eq!((offered.join(" ").as_str(), drifts(&world).await.len()), (latest, drifting), "{policy}");
        set_policy(&world, "db", saved["version_policy"].clone()).await;
        assert_eq!(world.position().await, position + 1);
    }
}

#[tokio::test]
async fn a_bad_policy_is_refused_by_its_field_and_a_pasted_one_is_tidied() {
    let world = World::new().await;
    world.report("prod", &[service("api", "1.0.0", 1)]).await;
    let position = world.position().await;
    for (field, value) in [
        ("tag_filter", "(".to_owned()),
        ("tag_filter", "a".repeat(1001)),
        ("track", "huge".to_owned()),
        ("github", "acme".to_owned()),
        ("changelog", "javascript:go({version})".to_owned()),
        ("changelog", "https://me:hunter2@a.test/{version}".to_owned()),
        ("eol", "../secrets".to_owned()),
    ] {
        let change = json!({"owner": "lost", "version_policy": {field: value}});
        world.call("PATCH", "services/api", change).await.refused(400, field);
    }
    assert_eq!(world.position().await, position);

    let policy = json!({"github": "https://github.com/acme/api.git", "eol": " PostgreSQL "});
    let saved = world
        .patch("services/api", json!({"upstream": " Index.Docker.io/postgres:16 ", "version_policy": policy}))
        .await;
    let fields = [&saved["upstream"], &saved["version_policy"]["github"], &saved["version_policy"]["eol"]];
    assert_eq!(fields, ["docker.io/library/postgres", "acme/api", "postgresql"]);
    assert_eq!(world.patch("services/api", json!({"upstream": ""})).await["upstream"], "ghcr.io/acme/api");
}

#[tokio::test]
async fn the_oldest_version_counts_and_each_image_is_measured_by_its_own_repository() {
    let internet = Internet::start().await;
    let world = internet.world(&[]).await;
    internet.publish("acme/shop", "1.0.0 1.1.0 1.2.0");
    let rollout = service("shop", "1.2.0", 9).with("shop", "ghcr.io/acme/shop:1.0.0", 1).with(
        "shop",
        "ghcr.io/acme/shop:1.1.0",
        2,
    );
    world.report("prod", &[rollout, service("shop", "1.2.0", 1).set("id", "second")]).await;
    world.report("staging", &[running("shop", "cache.test/acme/shop:1.1.0")]).await;
    world.report("dev", &[running("shop", "proxy:1.0.0")]).await;
    check(&world).await;
    assert_eq!(drifts(&world).await, ["shop prod upstream 1.0.0 1.2.0"]);
    let dev = &world.get("services/shop/upstream").await["versions"][0];
    assert!(text(&dev["why_unknown"]).starts_with("docker.io/library/proxy has never answered"), "{dev}");
}

#[tokio::test]
async fn a_moving_tag_is_compared_as_the_release_behind_its_digest() {
    let internet = Internet::start().await;
    let world = internet.world(&[]).await;
    internet.publish("acme/api", "1.27.2 1.27.3 1.27 latest");
    internet.push("1.27.2", 20, &[21, 22]);
    internet.push("1.27.3", 30, &[31, 32]);
    world.add_target("prod-us", "prod", "kubernetes").await;
    world.report("dev", &[service("api", "latest", 1)]).await;
    world.report("staging", &[service("api", "latest", 1).digest(30)]).await;
    world.report("prod", &[service("api", "latest", 2).digest(21)]).await;
    world.report("prod-us", &[service("api", "1.27.2", 1)]).await;
    check(&world).await;

    let cells = world.get("matrix").await["services"][0]["cells"].take();
    let shown = [0, 1, 2].map(|cell| {
        format!("{} {}", text(&cells[cell]["versions"][0]["exact"]), text(&cells[cell]["state"]))
    });
    assert_eq!(shown, ["- unknown", "1.27.3 current", "1.27.2 behind"]);
    assert_eq!(drifts(&world).await, ["api prod env 1.27.2 1.27.3", "api prod upstream 1.27.2 1.27.3"]);

    world.report("prod-us", &[service("api", "latest", 1).digest(32)]).await;
    lead(&world).await;
    let targets = world.rows("drifts", "kind detail/targets").await.pop();
    assert_eq!(targets.unwrap(), "inconsistent {prod:[1.27.2],prod-us:[1.27.3]}");
}

#[tokio::test]
async fn a_short_tag_that_has_moved_on_is_not_current_though_no_newer_one_exists() {
    let internet = Internet::start().await;
    let world = internet.world(&[]).await;
    internet.publish("acme/db", "17 17.5 17.6");
    internet.push("17", 60, &[61]);
    internet.push("17.6", 60, &[61]);
    let of = |name: &str, seed| running(name, "acme/db:17").digest(seed);
    world.report("prod", &[of("fresh", 61), of("old", 9)]).await;
    check(&world).await;
    assert_eq!(standings(&world).await, ["fresh 17.6 current", "old - unknown"]);

    let position = world.position().await;
    check(&world).await;
    assert_eq!(world.position().await, position);
}

#[tokio::test]
async fn a_lone_number_is_current_only_until_the_registry_moves_it() {
    let internet = Internet::start().await;
    let world = internet.world(&[]).await;
    internet.publish("acme/api", "1 2");
    world.report("prod", &[service("api", "2", 1).digest(10)]).await;
    for (seed, standing) in [(10, "api 2 current"), (20, "api 2 unknown")] {
        internet.push("2", seed, &[seed + 1]);
        check(&world).await;
        assert_eq!(standings(&world).await, [standing]);
    }
    let bound = json!({"service": "api", "kind": "release", "until_version": "banana"});
    world.call("POST", "acknowledgements", bound).await.refused(400, "no tag with a version");
}

#[tokio::test]
async fn an_index_and_its_platforms_are_no_retag_even_for_a_sidecar() {
    let internet = Internet::start().await;
    let world = internet.world(&[]).await;
    internet.publish("istio/proxyv2", "1.26.3");
    internet.push("1.26.3", 10, &[11, 12]);
    let beside =
        |seed| [service("api", "1.0.0", 1).with("istio-proxy", "istio/proxyv2:1.26.3", 1).digest(seed)];
    let is_retagged = async || world.rows("hygiene", "kind").await.contains(&"retagged".to_owned());
    for (target, seed) in [("dev", 10), ("staging", 11), ("prod", 12)] {
        world.report(target, &beside(seed)).await;
    }
    lead(&world).await;
    assert!(!is_retagged().await);

    internet.push("1.26.3", 20, &[21, 22]);
    world.report("dev", &beside(21)).await;
    lead(&world).await;
    assert!(is_retagged().await);
}

#[tokio::test]
async fn a_runtime_that_reports_the_index_and_then_its_platform_makes_no_history() {
    let internet = Internet::start().await;
    let world = internet.world(&[]).await;
    internet.publish("acme/api", "1.0.0");
    internet.push("1.0.0", 10, &[11, 12]);
    for seed in [10, 11, 10] {
        world.report("prod", &[service("api", "1.0.0", 1).digest(seed)]).await;
        check(&world).await;
    }
    assert_eq!(world.history().await, [""; 0]);

    world.report("prod", &[service("api", "1.0.0", 1).digest(20)]).await;
    assert_eq!(world.history().await, ["version_changed api prod 1.0.0 1.0.0 retag"]);
}

#[tokio::test]
async fn a_lane_shows_each_version_for_as_long_as_it_ran() {
    let world = World::new().await;
    let first = world.report("prod", &[service("api", "1.0", 1)]).await;
    world.report("prod", &[service("api", "1.0", 2)]).await;
    let second = world.report("prod", &[service("api", "1.1", 2)]).await;
    let silent = world.wait("15m");
    world.wait("1m");
    let lanes = world.get("services/api/lanes").await;
    let stretches = json!([
        {"from": first, "until": second, "version": "1.0", "stale": false},
        {"from": second, "until": silent, "version": "1.1", "stale": false},
        {"from": silent, "until": lanes["until"], "version": "1.1", "stale": true},
    ]);
    assert_eq!(
        lanes["lanes"],
        json!([{"app": null, "component": null, "environment": "prod", "stretches": stretches}])
    );
}

#[tokio::test]
async fn a_registry_that_keeps_failing_ends_the_green_and_says_why() {
    let internet = Internet::start().await;
    let world = internet.world(&[]).await;
    let workloads = [service("api", "1.0.0", 1)];
    internet.publish("acme/api", "0.9.0 1.0.0");
    world.report("prod", &workloads).await;
    check(&world).await;
    internet.serve("/v2/acme/api/tags/list", 403, json!({}));
    for (span, standing) in [("23h", "api 1.0.0 current"), ("2h", "api 1.0.0 unknown")] {
        world.wait(span);
        world.report("prod", &workloads).await;
        check(&world).await;
        assert_eq!(standings(&world).await, [standing]);
    }
    let reason = world.get("matrix").await["services"][0]["state_reason"].take();
    assert!(text(&reason).contains("too old") && text(&reason).contains("403"), "{reason}");
}

#[tokio::test]
async fn a_copy_in_a_cache_is_compared_with_its_original() {
    let internet = Internet::start().await;
    let world = internet.world(&[]).await;
    internet.publish("library/nginx", "1.26.0 1.27.0");
    world.report("prod", &[running("web", "harbor.acme.test/dockerhub/library/nginx:1.26.0")]).await;
    check(&world).await;
    assert_eq!(standings(&world).await, ["web 1.27.0 behind"]);
}

#[tokio::test]
async fn a_tag_that_shares_its_image_with_a_development_line_is_never_offered() {
    let internet = Internet::start().await;
    let world = internet.world(&[]).await;
    internet.publish("acme/lang", "5.40.0 5.42.0 5.43.1 devel latest");
    for (tag, seed) in [("5.40.0", 1), ("5.42.0", 2), ("latest", 2), ("5.43.1", 3), ("devel", 3)] {
        internet.push(tag, seed, &[]);
    }
    world.report("prod", &[running("lang", "acme/lang:5.40.0")]).await;
    check(&world).await;
    assert_eq!(world.history().await, ["drift_detected lang prod 5.40.0 5.42.0 upstream"]);
    let pulls = internet.mock.count(|call| call.method == "GET" && call.path.contains("/manifests/"));
    assert_eq!(pulls, 0);
}

#[tokio::test]
async fn a_tag_with_two_programs_lines_is_not_current_once_it_has_moved() {
    let internet = Internet::start().await;
    let world = internet.world(&[]).await;
    internet.publish("acme/gis", "16-3.5 17-3.4 17-3.5");
    world.report("prod", &[running("gis", "acme/gis:17-3.5").digest(1)]).await;
    for (seed, state) in [(1, "current"), (2, "unknown")] {
        internet.push("17-3.5", seed, &[]);
        check(&world).await;
        assert_eq!(world.get("matrix").await["services"][0]["state"], state);
    }
}

#[tokio::test]
async fn a_cache_that_no_name_gives_away_is_found_by_a_tag_that_it_serves_but_does_not_list() {
    let internet = Internet::start().await;
    let world = internet.world(&[]).await;
    internet.publish("acme/web", "1.27.3");
    world.report("prod", &[running("web", "acme/web:1.27.3")]).await;
    check(&world).await;
    assert_eq!(standings(&world).await, ["web 1.27.3 current"]);

    internet.push("1.27.2", 1, &[]);
    // It keeps what it was asked for, and must not pass for whole after that.
    for (tags, expected) in [
        ("1.27.3", "web - unknown"),
        ("1.27.2 1.27.3", "web - unknown"),
        ("1.27.2 1.27.3 1.27.4", "web 1.27.4 behind"),
    ] {
        internet.publish("acme/web", tags);
        check(&world).await;
        assert_eq!(standings(&world).await, [expected]);
    }
}
