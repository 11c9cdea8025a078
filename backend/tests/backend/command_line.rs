//! The real binary's commands, on the database and against a server.

use serde_json::{Value, json};

use crate::harness::*;

fn squeezed(table: &str) -> Vec<String> {
    table.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}

#[tokio::test]
async fn a_new_install_is_configured_from_the_command_line_while_its_server_runs() {
    let scratch = Scratch::new().await;
    let server = Server::start(&scratch).await;
    assert!(server.log.contains(&format!("{}/setup?token=", server.url)), "{}", server.log);
    let run = async |arguments: &str| succeed(&mut goliash(&scratch, arguments)).await;
    run("env create -name prod --position=30").await;
    run("env create --name dev -position 10").await;
    let (agent, token) =
        (run("agent create -name eu").await, run("token create -name ci -role admin -expires 90d").await);
    assert!(agent.starts_with("glsh_agent_") && token.starts_with("glsh_api_") && token.lines().count() == 1);
    run(r#"target create -env prod -platform ecs -name eu -agent eu -poll 2m -settings {"ecs":{"region":"eu-west-1"}}"#).await;
    assert_eq!(squeezed(&run("env list").await), ["NAME POSITION TARGETS", "dev 10 0", "prod 30 1"]);
    assert_eq!(run(&format!("healthcheck -listen {}", &server.url["http://".len()..])).await, "ready\n");

    let remote = |arguments: &str, token: &str| {
        let mut command = goliash(&scratch, arguments);
        command
            .env_remove("GOLIASH_DATABASE_URL")
            .env("GOLIASH_URL", format!("{}/", server.url))
            .env("GOLIASH_TOKEN", token);
        command
    };
    let targets: Value =
        serde_json::from_str(&succeed(&mut remote("target list -json", &token)).await).unwrap();
    assert_eq!(
        (&targets[0]["settings"]["ecs"]["region"], &targets[0]["poll_interval_seconds"]),
        (&"eu-west-1".into(), &120.into())
    );
    for listing in [
        "matrix -json",
        "inventory -csv",
        "events -json",
        "agent list",
        "token list",
        "rule list -json",
        "rebuild -verify",
    ] {
        assert_eq!(succeed(&mut remote(listing, &token)).await, run(listing).await, "{listing}");
    }
    assert!(fail(&mut remote("matrix", "glsh_api_wrong")).await.contains("the token is not known"));
    assert!(fail(&mut remote("matrix", "")).await.contains("GOLIASH_TOKEN must hold"));
}

#[tokio::test]
async fn the_reports_show_the_present_and_the_past() {
    let world = World::on_the_real_clock().await;
    let run = async |arguments: &str| succeed(&mut goliash(&world.scratch, arguments)).await;
    world.report("staging", &[service("api", "2.0.0", 1).digest(1)]).await;
    let then = world.report("prod", &[service("api", "0.9.0", 2).digest(2)]).await;
    world
        .report("prod", &[service("api", "1.0.0", 3).digest(3), workload("evil\u{1b}[2J\nrow", "nginx", 1)])
        .await;

    let matrix = [
        "SERVICE APP dev staging prod LATEST STATE WHY",
        "api - - 2.0.0 ×1 1.0.0 ×3 [behind staging] - behind In prod: 1.0.0 is behind staging, which runs 2.0.0.",
    ];
    assert_eq!(squeezed(&run("matrix -drift -filter STAGING").await), matrix);
    assert_eq!(run("matrix -filter nothing").await, "");
    assert_eq!(squeezed(&run(&format!("matrix -at={then}")).await)[1], "api - - 2.0.0 ×1 0.9.0 ×2");
    assert_eq!(
        run(&format!("inventory -at {then} -csv")).await,
        world.fetch(&format!("inventory?format=csv&at={then}")).await.text
    );
    assert!(
        squeezed(&run("events -service api -env prod -since 2h -limit 5").await)[1]
            .ends_with("version_changed api - prod prod 0.9.0 1.0.0 -")
    );
    assert!(squeezed(&run("drift").await)[1].starts_with("api - prod env 1.0.0 2.0.0 major, as in staging"));
    assert!(
        squeezed(&run("diff -from-env staging -to-env prod").await)[1]
            .starts_with("api - - 2.0.0 ×1 1.0.0 ×3")
    );
    assert_eq!(
        serde_json::from_str::<Value>(&run("hygiene -json").await).unwrap(),
        world.get("hygiene").await
    );
    let inventory = run("inventory -image nginx").await;
    assert!(inventory.lines().count() == 2 && inventory.contains(r"evil\u{1b}[2J\nrow"), "{inventory}");
}

#[tokio::test]
async fn the_inbox_is_cleared_from_the_command_line() {
    let world = World::on_the_real_clock().await;
    let run = async |arguments: &str| succeed(&mut goliash(&world.scratch, arguments)).await;
    let images = ["ghcr.io/acme/payments:1", "busybox:1", "redis:7", "nginx:1", "traefik:3"];
    let mut workloads: Vec<Built> =
        images.iter().zip(0..).map(|(image, index)| workload(&format!("w{index}"), image, 1)).collect();
    workloads.push(workload("worker", "redis:7", 1));
    world.report_at("prod", world.now() - goliash_shared::time::Span::minutes(1), &workloads).await;
    assert_eq!(run(r"rule preview -match image_repo -pattern ghcr\.io/acme/pay.*").await.lines().count(), 2);
    run(r"rule create -match image_repo -pattern ghcr\.io/acme/pay.* -service payments").await;
    run(r"rule create -match ignore -pattern docker\.io/library/busybox").await;
    run("inbox map -workload worker -service jobs").await;
    run("inbox map -image redis -service cache").await;
    run("inbox ignore -image nginx").await;
    assert_eq!(squeezed(&run("inbox").await)[1..], ["docker.io/library/traefik traefik w4 (prod) -"]);
    run("inbox accept").await;
    run("service set -name jobs -owner team-ops -drift-alert-after env=3d").await;
    assert_eq!(
        world.rows("services", "name owner").await,
        ["cache -", "jobs team-ops", "payments -", "traefik -"]
    );
    run("rule delete -id 1").await;
    assert_eq!(world.rows("inbox", "suggestion").await, ["payments"]);
}

#[tokio::test]
async fn errors_go_to_standard_error_with_their_field_and_reason() {
    let world = World::on_the_real_clock().await;
    for (arguments, message) in [
        (
            "rule create -match image_repo -pattern ( -service a",
            "pattern: it is not a valid regular expression",
        ),
        (
            "target create -env prod -platform docker -name a -poll 10",
            "the poll interval must be at least 30 seconds",
        ),
        (
            r#"target create -env prod -platform docker -name a -settings {"docker":{"host":""}}"#,
            "settings.docker.host: there is no such key",
        ),
        (
            "target create -env prod -platform docker -name a -settings {docker}",
            "settings: it is not valid JSON",
        ),
        ("env create -name PROD", "name: the environment \"prod\" already exists"),
        ("events -env prdo", "there is no environment \"prdo\""),
        ("events -target nowhere -csv", "there is no target \"nowhere\""),
        ("events -service crat", "there is no service \"crat\""),
        ("matrix -at noon", "\"noon\" is not a time"),
        ("inventory -csv -at 2020-01-01", "before the retention of 400 days"),
        ("matrix -database mysql://localhost/goliash", "not a database Goliash can use"),
        ("serve -listen nowhere", "is not an address"),
    ] {
        let error = fail(&mut goliash(&world.scratch, arguments)).await;
        assert!(error.contains(message), "{arguments}: {error}");
    }
    assert!(
        fail(goliash(&world.scratch, "matrix").env("GOLIASH_RETENTION_DAYS", "long"))
            .await
            .contains("GOLIASH_RETENTION_DAYS")
    );
    std::fs::write(
        world.scratch.folder.path().join("notes.txt"),
        "Not a database, and long enough to show it.",
    )
    .unwrap();
    assert!(
        fail(&mut goliash(&world.scratch, "matrix -database notes.txt"))
            .await
            .contains("cannot open notes.txt")
    );
}

#[tokio::test]
async fn an_agent_older_than_the_server_is_called_outdated() {
    let world = World::on_the_real_clock().await;
    assert_eq!(world.rows("agents", "outdated").await, ["false"]);
    for (version, outdated) in [("0.0.9", true), (goliash_server::VERSION, false)] {
        world
            .as_agent("register", json!({"version": version, "hostname": "node", "platforms": []}))
            .await
            .json();
        assert_eq!(world.get("agents").await[0]["outdated"], outdated);
        let table = succeed(&mut goliash(&world.scratch, "agent list")).await;
        assert_eq!(table.contains(&format!("{version} (outdated)")), outdated, "{table}");
    }
}

#[tokio::test]
async fn a_value_may_start_with_a_dash_and_a_duration_must_not_be_ambiguous() {
    let world = World::on_the_real_clock().await;
    let run = |arguments: &str| goliash(&world.scratch, arguments);
    succeed(&mut run("service create -name -api")).await;
    succeed(&mut run("service set -name -api -tag-filter -alpine -owner --team")).await;
    succeed(&mut run("env create -name first -position -5")).await;
    assert_eq!(world.rows("services", "name owner version_policy/tag_filter").await, ["-api --team -alpine"]);
    assert_eq!(world.rows("environments", "name position").await[0], "first -5");
    assert!(
        fail(&mut run("service set -name -api -tag-filter -json")).await.contains("write -tag-filter=-json")
    );
    for arguments in [
        "token create -name ci -expires 3M",
        "ack -service -api -kind drift -for 3M",
        "service set -name -api -drift-alert-after env=3M",
        "target set -name dev -poll 3M",
        "verify -service -api -env dev -version 1 -wait 3M",
        "events -since 3M",
        "audit -since 3M",
        "matrix -at 3M",
        "diff -from 3M",
        "serve -listen 127.0.0.1:0 -upstream-interval 3M",
    ] {
        let error = fail(&mut run(arguments)).await;
        assert!(error.contains("could mean minutes or months"), "{arguments}: {error}");
    }
}
