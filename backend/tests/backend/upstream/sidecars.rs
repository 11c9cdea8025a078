use super::*;

#[tokio::test]
async fn a_sidecar_is_one_entry_for_all_its_workloads_and_leaves_the_matrix_alone() {
    let internet = Internet::start().await;
    let world = internet.world(&[]).await;
    internet.publish("acme/proxy", "1.11.3 1.11.8 1.15.1");
    world.report("staging", &[proxied(&internet, "api", "shop", "1.15.1")]).await;
    world
        .report(
            "prod",
            &[proxied(&internet, "api", "shop", "1.11.8"), proxied(&internet, "web", "site", "1.11.3")],
        )
        .await;
    let checked = world.post("check", json!({"service": "web"})).await;
    assert_eq!(checked[0]["sidecar_of"], json!(["api", "web"]));
    assert_eq!((internet.calls("acme/proxy/tags"), internet.calls("/manifests/1.11")), (1, 0));
    check(&world).await;

    let fields = "title sidecar owner urgency running safe latest supported eol";
    assert_eq!(changes(&world, fields).await, ["proxy true - minor 1.11.3 1.11.8 1.15.1 - -"]);
    assert_eq!(changes(&world, "environments/0/behind parts/0/name parts/1/owner").await, ["false api site"]);
    assert_eq!(standings(&world).await, ["api 1.0.0 current", "web 1.0.0 current"]);
    assert_eq!(world.get("updates").await, json!([]));
    assert_eq!(world.rows("updates?group=change&owner=site", "title").await, ["proxy"]);
    assert_eq!(world.get("updates?group=change&environment=staging").await, json!([]));

    end_proxy(&internet);
    check(&world).await;
    assert_eq!(changes(&world, fields).await, ["proxy true - eol 1.11.3 1.11.8 1.15.1 1.15.1 2026-01-31"]);

    world.post("rules", json!({"match": "ignore", "pattern": "docker.io/acme/proxy"})).await;
    assert_eq!(world.get("updates?group=change").await, json!([]));
}

#[tokio::test]
async fn an_init_container_is_checked_unless_it_runs_its_workload_s_own_image() {
    let internet = Internet::start().await;
    let world = internet.world(&[]).await;
    internet.publish("acme/api", "1.0.0 2.0.0");
    internet.publish("acme/wait", "0.1.0 0.1.1");
    let mut api = service("api", "1.0.0", 1).with("migrate", "ghcr.io/acme/api:1.0.0", 1).with(
        "wait",
        "acme/wait:0.1.0",
        1,
    );
    for index in [1, 2] {
        api.0["containers"][index]["role"] = "init".into();
    }
    world.report("prod", &[api]).await;
    set_policy(&world, "api", json!({"pin_major": 1})).await;
    check(&world).await;
    assert_eq!(changes(&world, "title latest").await, ["wait 0.1.1"]);
}

#[tokio::test]
async fn a_sidecar_is_called_by_its_image_unless_it_is_injected() {
    let internet = Internet::start().await;
    let world = internet.world(&[]).await;
    let mut api = service("api", "1.0.0", 1);
    for (container, image) in [
        ("istio-init", "istio/proxyv2"),
        ("istio-proxy", "istio/proxyv2"),
        ("metrics", "acme/redis-exporter"),
    ] {
        internet.publish(image, "1.0.0 1.0.1");
        api = api.with(container, &format!("{image}:1.0.0"), 1);
    }
    api.0["containers"][1]["role"] = "init".into();
    world.report("prod", &[api]).await;
    check(&world).await;
    assert_eq!(changes(&world, "title parts/0/name").await, ["istio-proxy api", "redis-exporter api"]);
}

#[tokio::test]
async fn a_sidecar_that_cannot_be_judged_is_named_with_the_reason() {
    let internet = Internet::start().await;
    let world = internet.world(&[]).await;
    let reasons = async || world.rows("updates/unchecked", "kind name reason").await.join("; ");
    world.report("prod", &[proxied(&internet, "api", "shop", "1.15.1")]).await;
    check(&world).await;
    assert!(
        reasons().await.starts_with("sidecar docker.io/acme/proxy docker.io/acme/proxy has never answered")
    );

    internet.publish("acme/proxy", "latest 1.15.1");
    end_proxy(&internet);
    internet.serve("/eol/products/proxy", 503, json!({}));
    check(&world).await;
    assert!(reasons().await.contains("The end of life of proxy is not known"));
    end_proxy(&internet);
    check(&world).await;
    assert_eq!(world.rows("updates/unchecked", "kind").await, ["platform", "target", "target"]);

    world.report("prod", &[proxied(&internet, "api", "shop", "latest")]).await;
    assert!(reasons().await.contains("the platform reports no digest"));
}
