use super::*;

const CHARTS: &str = "https://charts.test";

#[tokio::test]
async fn a_source_names_the_parent_chart_and_its_flapping_stays_out_of_the_log() {
    let world = World::new().await;
    let workloads = [charted("web", "shop-18.0.0"), charted("cache", "redis-20.1.0")];
    let mut shop = application("shop", None, "1.0.0", "https://me:hunter2@charts.test/?sig=hunter2");
    report_with(&world, "prod", &workloads, json!([shop])).await;
    let (first, position) = (world.now(), world.position().await);
    for (sync, revision) in [("out_of_sync", "a"), ("synced", "b"), ("suspended", "c")] {
        (shop["sync"], shop["revision"]) = (json!(sync), json!(revision));
        report_with(&world, "prod", &workloads, json!([shop])).await;
        assert_eq!(
            installed(&world, "", "source/sync source/revision").await,
            [format!("shop: {sync} {revision}")]
        );
    }
    assert_eq!(
        installed(&world, "", "chart version repository source/url").await,
        ["shop: shop 1.0.0 https://charts.test https://github.com/acme/infra/tree/main/shop"]
    );

    report_with(&world, "prod", &workloads, Value::Null).await;
    assert_eq!(installed(&world, "", "version source/sync").await, ["shop: 1.0.0 unknown"]);
    assert_eq!(world.position().await, position);
    assert!(!world.fetch("log/export").await.text.contains("hunter2"));

    report_with(&world, "prod", &workloads, json!([application("shop", None, "1.1.0", CHARTS)])).await;
    assert_eq!(
        installed(&world, "name=shop", "history/0/version history/1/version").await,
        ["shop: 1.1.0 1.0.0"]
    );
    report_with(&world, "prod", &workloads, json!([])).await;
    assert_eq!(installed(&world, "", "source/tool repository").await, ["shop: helm -"]);
    assert_eq!(
        installed(&world, &format!("at={first}"), "version source/tool").await,
        ["shop: 1.0.0 argocd"]
    );
}

#[tokio::test]
async fn an_application_for_another_cluster_joins_only_on_evidence() {
    let world = World::new().await;
    let web = charted("web", "shop-1.0.0");
    let tracked = |name: &str| {
        web.clone().label("argocd.argoproj.io/tracking-id", &format!("{name}:apps/Deployment:shop/web"))
    };
    let by_helm = web.clone().label("meta.helm.sh/release-name", "shop");
    let far = Some("https://10.0.0.1:6443");
    for (case, cluster, staging, prod, expected) in [
        ("its destination is a target's name", Some("Prod"), &web, &web, ["helm", "argocd"]),
        ("both clusters look alike", far, &web, &web, ["helm", "helm"]),
        ("both are tracked under its name", far, &tracked("shop"), &tracked("shop"), ["helm", "helm"]),
        ("only one is tracked under its name", far, &tracked("other"), &tracked("shop"), ["helm", "argocd"]),
        ("the other is Helm's", far, &web, &by_helm, ["argocd", "helm"]),
        ("it is for a third target", Some("dev"), &by_helm, &tracked("shop"), ["helm", "helm"]),
        ("it is for its own cluster", None, &by_helm, &tracked("shop"), ["helm", "helm"]),
    ] {
        report_with(&world, "dev", &[], json!([application("shop", cluster, "1.0.0", CHARTS)])).await;
        world.report("staging", std::slice::from_ref(staging)).await;
        world.report("prod", std::slice::from_ref(prod)).await;
        assert_eq!(
            installed(&world, "", "source/tool").await,
            expected.map(|tool| format!("shop: {tool}")),
            "{case}"
        );
    }
}

#[tokio::test]
async fn flux_objects_of_one_name_stay_in_their_own_clusters() {
    let world = World::new().await;
    let web = charted("web", "shop-1.0.0")
        .label("helm.toolkit.fluxcd.io/name", "shop")
        .label("helm.toolkit.fluxcd.io/namespace", "flux-system");
    let release = json!({"kind": "helmrelease", "namespace": "flux-system", "name": "shop", "sync": "failed", "charts": [{"name": "shop", "repository": CHARTS}]});
    report_with(&world, "dev", std::slice::from_ref(&web), json!([release])).await;
    world.report("prod", &[web]).await;
    assert_eq!(
        installed(&world, "", "version source/tool source/sync repository").await,
        ["shop: 1.0.0 flux failed https://charts.test", "shop: 1.0.0 helm - -"]
    );
}
