use super::*;

#[tokio::test]
async fn labels_alone_give_each_environment_its_parent_chart_now_and_in_the_past() {
    let world = World::new().await;
    let shop =
        |version: &str| [charted("web", &format!("web-shop-{version}")), charted("cache", "redis-20.1.0")];
    let first = world.report("prod", &shop("1.2.0")).await;
    world.wait("1m");
    world.report("prod", &shop("1.3.0-rc.1_b7")).await;
    let renamed = shop("1.4.0").map(|one| one.label("app.kubernetes.io/instance", "shop-dev"));
    world.report("dev", &renamed).await;

    assert_eq!(
        installed(&world, "service=cache", "chart environment version workloads state").await,
        [
            "shop: web-shop dev 1.4.0 [cache,web] unknown",
            "shop: web-shop prod 1.3.0-rc.1+b7 [cache,web] unknown"
        ]
    );
    assert_eq!(installed(&world, &format!("at={first}"), "environment version").await, ["shop: prod 1.2.0"]);
    let prod = &world.get("charts?name=Web-Shop").await[0]["installations"][1];
    assert_eq!(prod["history"][1], json!({"version": "1.2.0", "since": first}));
    assert_eq!(
        prod["state_reason"],
        "Chart repository unknown. To name it: goliash chart set -name web-shop -repository URL"
    );
    assert_eq!(
        world.rows("targets/dev/workloads", "name chart chart_version release source/tool").await[0],
        "cache web-shop 1.4.0 shop-dev helm"
    );
    assert_eq!(world.history().await, [""; 0], "a new chart with the same images is no deploy");
    world.fetch("charts?service=nothing").await.refused(400, "no service");
}

#[tokio::test]
async fn untidy_labels_give_no_wrong_version_and_join_no_strangers() {
    let world = World::new().await;
    let of = |release: &str, one: Built| one.label("app.kubernetes.io/instance", release);
    let workloads = [
        of("cut", charted("a", &format!("{}-1.2.3", "c".repeat(57)))),
        of("bare", charted("b", "vault")),
        of("half", charted("c", "half-2.0.0")),
        of("half", charted("d", "half-1.0.0")),
        of("half", charted("hook", "half-0.1.0")).set("kind", "job"),
        of("umbrella", charted("e", "redis-20.1.0")),
        of("umbrella", charted("f", "postgresql-17.1.0")),
        in_namespace(service("g", "1.0.0", 1), "shop").label("chart", "old-0.3.0").label("release", "legacy"),
        in_namespace(of("db", charted("h", "redis-20.1.0")), "team-a"),
        in_namespace(of("db", charted("i", "redis-19.0.0")), "team-b"),
        of("kustomized", in_namespace(service("j", "1.0.0", 1), "shop")),
    ];
    world.report("prod", &workloads).await;
    let expected = [
        "bare: -",
        "cut: -",
        "db in team-a: 20.1.0",
        "db in team-b: 19.0.0",
        "half: 1.0.0",
        "legacy: 0.3.0",
        "umbrella: -",
    ];
    assert_eq!(installed(&world, "", "version").await, expected);
}

#[tokio::test]
async fn a_repository_is_named_by_an_admin_without_secrets_and_on_the_audit_trail() {
    let world = World::new().await;
    let named = name_repository(&world, "Shop", " HTTPS://Charts.test/stable/index.yaml ").await;
    assert_eq!(named, json!({"name": "shop", "repository": "https://charts.test/stable"}));
    let position = world.position().await;
    name_repository(&world, "shop", "https://charts.test/stable/").await;
    for (name, repository, cause) in [
        ("shop", "bitnami", "must look like"),
        ("shop", "https://me:hunter2@charts.test", "store it as the credential"),
        ("bitnami%2Fredis", "https://charts.test", "the chart's own name"),
    ] {
        world
            .call("PUT", &format!("chart-repositories/{name}"), json!({"repository": repository}))
            .await
            .refused(400, cause);
    }
    assert_eq!((world.position().await, world.get("chart-repositories").await), (position, json!([named])));
    world.delete("chart-repositories/SHOP").await;
    world.call("DELETE", "chart-repositories/shop", Value::Null).await.refused(404, "no repository");
    assert_eq!(
        world.rows("audit", "action subject detail").await[1],
        "set the repository of the chart shop from unset to https://charts.test/stable"
    );
}
