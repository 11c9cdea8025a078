use super::*;

#[tokio::test]
async fn a_release_is_one_entry_with_its_images_its_source_and_one_put_off() {
    let internet = Internet::start().await;
    let world = internet.world(&[]).await;
    for (image, tags) in
        [("web", "1.0.0 1.1.0"), ("cache", "1.0.0 1.0.1"), ("worker", "1.0.0"), ("proxy", "2.0.0 2.0.1")]
    {
        internet.publish(&format!("acme/{image}"), tags);
    }
    let publish = |versions: &str| internet.serve("/index.yaml", 200, index(&[("shop", versions)]));
    publish("3.0.0=1.0.0 3.0.4=1.0.0 3.1.0=v1.1.0 3.2.0=v1.1.0");
    let repository = internet.mock.url();
    name_repository(&world, "shop", &repository).await;
    let shop = |version: &str| {
        let own = |name: &str| charted(name, &format!("shop-{version}")).label("team", "storefront");
        [own("web").with("proxy", "acme/proxy:2.0.0", 1), own("worker"), charted("cache", "redis-20.1.0")]
    };
    world.report("dev", &shop("3.1.0")).await;
    let mut source = application("shop", None, "3.0.0", &repository);
    source["sync"] = json!("suspended");
    report_with(&world, "prod", &shop("3.0.0"), json!([source])).await;
    check(&world).await;

    assert_eq!(
        changes(&world, "kind title owner urgency running safe latest behind_since source/sync source/url")
            .await,
        [
            "chart shop storefront minor 3.0.0 3.0.4 3.2.0 2026-01-02T00:00:00Z suspended https://github.com/acme/infra/tree/main/shop"
        ]
    );
    let entry = world.get("updates?group=change").await[0].take();
    let parts: Vec<&str> =
        entry["parts"].as_array().unwrap().iter().map(|part| text(&part["name"])).collect();
    assert_eq!(
        (parts, entry["items"].as_array().unwrap().len()),
        (vec!["web", "cache", "proxy of web", "worker"], 4)
    );
    assert_eq!(
        entry["notes"],
        json!([
            "Syncing is suspended in prod, so a change would not arrive there.",
            "Chart 3.1.0 is the first that brings web v1.1.0."
        ])
    );

    world.post("put-offs", json!({"change": "shop", "until_version": "3.2.0"})).await;
    assert_eq!(changes(&world, "acknowledged").await, ["true"]);
    publish("3.0.0 3.0.4 3.1.0 3.2.0 3.2.1");
    check(&world).await;
    assert_eq!(changes(&world, "acknowledged latest").await, ["false 3.2.1"]);
}

#[tokio::test]
async fn a_chart_alone_makes_an_entry_and_one_that_cannot_be_checked_says_how() {
    let internet = Internet::start().await;
    let world = internet.world(&[]).await;
    internet.publish("acme/web", "1.0.0");
    let web = |version: &str| [charted("web", &format!("shop-{version}"))];
    let unchecked = async || {
        let mut all = world.rows("updates/unchecked", "kind name reason").await;
        all.retain(|one| one.starts_with("chart "));
        all
    };
    world.report("prod", &web("1.0.0")).await;
    check(&world).await;
    assert_eq!(changes(&world, "kind").await, [""; 0]);
    assert_eq!(
        unchecked().await,
        ["chart shop Chart repository unknown. To name it: goliash chart set -name shop -repository URL"]
    );

    world.report("dev", &web("1.1.0")).await;
    assert_eq!(
        changes(&world, "urgency running latest notes/0").await,
        ["behind 1.0.0 1.1.0 1.1.0 already runs in dev."]
    );

    name_repository(&world, "shop", &internet.mock.url()).await;
    for (versions, expected) in [
        ("1.0.0 1.1.0", "behind 1.1.0"),
        ("1.0.0 1.1.0 2.0.0", "major 2.0.0"),
        ("1.0.0 1.1.0 2.0.0!", "eol 2.0.0"),
    ] {
        internet.serve("/index.yaml", 200, index(&[("shop", versions)]));
        check(&world).await;
        assert_eq!(changes(&world, "urgency latest").await, [expected]);
    }
    assert_eq!(unchecked().await, [""; 0]);
}

#[tokio::test]
async fn what_a_chart_bundles_is_not_moved_by_hand_and_does_not_own_it() {
    let internet = Internet::start().await;
    let world = internet.world(&[]).await;
    for (image, tags) in [("web", "1.0.0"), ("redis", "1.0.0 8.0.0"), ("db", "1.0.0 2.0.0")] {
        internet.publish(&format!("acme/{image}"), tags);
    }
    name_repository(&world, "shop", &internet.mock.url()).await;
    let parts =
        [("web", "shop-3.0.0", "web"), ("redis", "shop-3.0.0", "data"), ("db", "postgresql-15.0.0", "data")];
    world.report("prod", &parts.map(|(name, chart, team)| charted(name, chart).label("team", team))).await;
    for (versions, expected) in [
        ("3.0.0", "web patch - - No newer chart is out. db is bundled, so it moves with the chart."),
        ("3.0.0 3.1.0", "web minor - - -"),
    ] {
        internet.serve("/index.yaml", 200, index(&[("shop", versions)]));
        check(&world).await;
        assert_eq!(changes(&world, "owner urgency parts/0/to parts/1/to notes/0?").await, [expected]);
    }
}

#[tokio::test]
async fn releases_of_one_name_that_run_unrelated_images_stay_apart() {
    let world = World::new().await;
    for (target, name) in [("staging", "billing"), ("prod", "search")] {
        world.report(target, &[in_namespace(charted(name, "shop-1.0.0"), name)]).await;
    }
    assert_eq!(world.rows("charts", "chart").await.len(), 2);
}

#[tokio::test]
async fn an_image_links_to_its_kustomization() {
    let internet = Internet::start().await;
    let world = internet.world(&[]).await;
    internet.publish("acme/web", "1.0.0 1.0.1");
    let web = service("web", "1.0.0", 1)
        .label("kustomize.toolkit.fluxcd.io/name", "apps")
        .label("kustomize.toolkit.fluxcd.io/namespace", "flux-system");
    let apps = json!({"kind": "kustomization", "namespace": "flux-system", "name": "apps", "repository": "git@gitlab.com:acme/infra.git", "path": "./prod"});
    report_with(&world, "prod", &[web], json!([apps])).await;
    check(&world).await;
    assert_eq!(
        changes(&world, "kind source/tool source/url").await,
        ["image flux https://gitlab.com/acme/infra/-/tree/HEAD/prod"]
    );
}
