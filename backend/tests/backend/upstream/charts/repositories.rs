use super::*;

fn alone(chart: &str, version: &str) -> Built {
    charted(chart, &format!("{chart}-{version}")).label("app.kubernetes.io/instance", chart)
}

async fn running_from(world: &World, repository: &str, charts: &[(&str, &str)]) {
    for (chart, _) in charts {
        name_repository(world, chart, repository).await;
    }
    world.report("prod", &Vec::from_iter(charts.iter().map(|(chart, version)| alone(chart, version)))).await;
}

#[tokio::test]
async fn one_download_of_an_index_judges_all_its_charts_and_a_repeat_logs_nothing() {
    let internet = Internet::start().await;
    let world = internet.world(&[]).await;
    let charts = [
        ("behind", "1.10.0=2.2 1.9.2=2.0 v1.9.10=2.1 2.0.0=v3.0.1 2.1.0-rc.1=4.0 nightly"),
        ("newest", "1.0.0! 1.1.0"),
        ("old", "1.0.0 1.1.0!"),
        ("other", "0.1.0"),
    ];
    internet.serve("/stable/index.yaml", 200, index(&charts));
    let running = [
        ("absent", "1.0.0"),
        ("behind", "1.9.2"),
        ("newest", "1.1.0"),
        ("old", "1.1.0"),
        ("other", "18.0.0"),
    ];
    running_from(&world, &format!("{}/stable", internet.mock.url()), &running).await;
    lead(&world).await;

    assert_eq!(
        installed(&world, "", "state safe latest latest_released_at").await,
        [
            "absent: unknown - - -",
            "behind: behind v1.9.10 2.0.0 2026-01-04T00:00:00Z",
            "newest: current - - -",
            "old: attention - - -",
            "other: unknown - - -"
        ]
    );
    assert!(installed(&world, "name=absent", "state_reason").await[0].contains("has no chart absent"));
    assert_eq!(internet.calls("index.yaml"), 1);
    for (wanted, first) in [("2.1", &["v1.9.10"][..]), ("3.0.0", &["2.0.0"]), ("4.0", &[])] {
        assert_eq!(
            world.rows(&format!("charts/behind/versions?app_version={wanted}"), "version").await,
            first
        );
    }

    let position = world.position().await;
    let regenerated = index(&charts).to_string().replace("2026-01", "2026-08");
    internet.serve("/stable/index.yaml", 200, serde_json::from_str(&regenerated).unwrap());
    world.post("check", json!({})).await;
    assert_eq!((internet.calls("index.yaml"), world.position().await), (2, position));

    internet.serve("/stable/index.yaml", 200, index(&[("behind", "1.9.2")]));
    world.post("check", json!({})).await;
    assert_eq!(
        installed(&world, "name=behind", "latest").await,
        ["behind: 2.0.0"],
        "a shrunken index is not believed"
    );
    world.wait("2d");
    world.report("prod", &[alone("newest", "1.1.0")]).await;
    assert_eq!(installed(&world, "", "state").await, ["newest: unknown"]);
}

#[tokio::test]
async fn a_bad_or_endless_index_marks_only_its_chart() {
    let repositories = Mock::start(|call| match call.path.as_str() {
        "/endless/index.yaml" => Reply::endless(),
        "/page/index.yaml" => Reply::ok("<html>Sign in</html>"),
        "/moved/index.yaml" => Reply::status(302, "").header("location", "/good/index.yaml"),
        _ => Reply::ok(index(&[("moved", "1.0.0 1.0.1")])),
    })
    .await;
    let world = Internet::start().await.world(&[]).await;
    let names = ["endless", "moved", "page"];
    for name in names {
        name_repository(&world, name, &format!("{}/{name}", repositories.url())).await;
    }
    world.report("prod", &names.map(|name| alone(name, "1.0.0"))).await;
    lead(&world).await;
    let reasons = installed(&world, "", "state state_reason").await;
    for (reason, (state, cause)) in reasons.iter().zip([
        ("unknown", "larger than 64 MiB"),
        ("behind", "1.0.1"),
        ("unknown", "not a chart index"),
    ]) {
        assert!(reason.contains(state) && reason.contains(cause), "{reason}");
    }
}

#[tokio::test]
async fn a_chart_in_oci_has_its_details_read_once() {
    let internet = Internet::start().await;
    let world = internet.world(&[]).await;
    internet.publish("acme/charts/shop", "1.0.0 1.1.0_b7 2.0.0-rc.1 artifacthub.io");
    for (seed, tag, chart) in [
        (1, "1.0.0", json!({"appVersion": "5.0"})),
        (2, "1.1.0_b7", json!({"appVersion": "5.1", "deprecated": true})),
    ] {
        let manifest = json!({"config": {"digest": digest(seed)}, "annotations": {"org.opencontainers.image.created": "2026-02-01T00:00:00Z"}});
        internet.serve(&format!("/v2/acme/charts/shop/manifests/{tag}"), 200, manifest);
        internet.serve(&format!("/v2/acme/charts/shop/blobs/{}", digest(seed)), 200, chart);
    }
    report_with(
        &world,
        "prod",
        &[charted("web", "shop-1.0.0")],
        json!([application("shop", None, "1.0.0", "ghcr.io/acme/charts")]),
    )
    .await;
    lead(&world).await;
    assert_eq!(
        installed(&world, "", "app_version latest latest_released_at deprecated").await,
        ["shop: 5.0 1.1.0+b7 2026-02-01T00:00:00Z true"]
    );
    check(&world).await;
    assert_eq!((internet.calls("charts/shop/tags"), internet.calls("charts/shop/blobs")), (2, 2));
}

#[tokio::test]
async fn an_address_from_a_cluster_is_left_to_its_agent() {
    let internet = Internet::start().await;
    let world = internet.world(&[]).await;
    let repository = internet.mock.url();
    report_with(
        &world,
        "prod",
        &[charted("web", "shop-1.0.0")],
        json!([application("shop", None, "1.0.0", &repository)]),
    )
    .await;
    lead(&world).await;
    assert_eq!(internet.calls("index.yaml"), 0);

    let config = world.call_as(&world.agent, "GET", "/agent/v1/config", Value::Null).await.json();
    let asked = config["registries"].as_array().unwrap().iter().find(|one| one["chart"].is_object()).unwrap();
    assert_eq!(
        (text(&asked["repository"]), &asked["chart"]["running"]),
        (format!("{repository}/shop").as_str(), &json!(["1.0.0"]))
    );
    let result = json!({"repository": asked["repository"], "tags": [{"name": "1.0.0"}, {"name": "1.2.0"}]});
    world.as_agent("registry-results", json!({"checked_at": world.now(), "results": [result]})).await.json();
    assert_eq!(installed(&world, "", "latest").await, ["shop: 1.2.0"]);
    world.fetch("charts/shop/versions?app_version=2").await.refused(409, "has not been read");
}

#[tokio::test]
async fn a_private_index_takes_its_hosts_credential_and_offline_holds() {
    let internet = Internet::start().await;
    internet.serve("/private/index.yaml", 200, index(&[("shop", "1.0.0 1.0.1")]));
    internet.pages().locked = Some(("/private", "Basic bWU6cHc="));
    let repository = format!("{}/private", internet.mock.url());
    let variable = format!("GOLIASH_CREDENTIAL_127_0_0_1_{}", internet.mock.address.port());
    let host = Host::from_variables([("GOLIASH_OFFLINE", "true"), (variable.as_str(), "me:pw")]).unwrap();
    let world = World::with(Settings { checks: CheckSettings::new(host), ..Settings::default() }).await;
    name_repository(&world, "far", "https://charts.test").await;
    name_repository(&world, "shop", &repository).await;
    world.report("prod", &[alone("far", "1.0.0"), alone("shop", "1.0.0")]).await;
    lead(&world).await;
    assert_eq!(
        installed(&world, "", "state_reason").await,
        ["far: GOLIASH_OFFLINE forbids the check of https://charts.test/far.", "shop: Chart 1.0.1 is out."]
    );
}
