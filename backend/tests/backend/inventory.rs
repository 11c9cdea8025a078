//! The inventory and its CSV.

use crate::harness::*;

#[tokio::test]
async fn the_csv_holds_every_container_now_and_in_the_past() {
    let world = World::new().await;
    let api = |tag| {
        service("api", tag, 3).digest(1).with("istio-proxy", "istio/proxyv2:1.26", 3).set("namespace", "shop")
    };
    let job = workload("backup", "restic/restic:0.18", 0).set("kind", "cronjob");
    let then = world.report("prod", &[api("1"), job.clone()]).await;
    world.report("prod", &[api("2"), job]).await;
    let csv = |tag: &str, second: u8| {
        format!(
            "environment,target,platform,service,namespace,workload,kind,container,image,tag,digest,running,first_seen,stale\n\
             prod,prod,kubernetes,,,backup,cronjob,backup,docker.io/restic/restic,0.18,,0,2026-09-01T00:00:01Z,false\n\
             prod,prod,kubernetes,api,shop,api,deployment,api,ghcr.io/acme/api,{tag},{},3,2026-09-01T00:00:0{second}Z,false\n\
             prod,prod,kubernetes,api,shop,api,deployment,istio-proxy,docker.io/istio/proxyv2,1.26,,3,2026-09-01T00:00:01Z,false\n",
            digest(1)
        )
    };
    assert_eq!(world.fetch(&format!("inventory?format=csv&at={then}")).await.text, csv("1", 1));
    let export = world.fetch("inventory?format=CSV").await;
    assert_eq!((export.header("content-type"), &export.text), ("text/csv; charset=utf-8", &csv("2", 2)));
    let (position, hash) = (export.header("x-goliash-log-position"), export.header("x-goliash-log-hash"));
    assert_eq!(position, world.position().await.to_string());
    let name =
        format!("attachment; filename=\"goliash-inventory-20260901T000002Z-{position}-{}.csv\"", &hash[..12]);
    assert_eq!(export.header("content-disposition"), name);
}

#[tokio::test]
async fn no_value_becomes_a_formula_or_breaks_a_row() {
    let world = World::new().await;
    let names = ["=1+1", "+1", "-1", "@SUM(A1)", "＝1", "a,\"b\"\r\n=c", "ü-plain"];
    let hostile = |name: &str| {
        workload(name, name, 1).set("kind", name).set("namespace", name).label("goliash.service", name)
    };
    world.report("prod", &names.map(hostile)).await;
    let export = world.fetch("inventory?format=csv").await.text;
    let rows: Vec<_> =
        csv::Reader::from_reader(export.as_bytes()).into_records().map(Result::unwrap).collect();
    assert_eq!(rows.len(), names.len());
    for (name, row) in world.rows("inventory", "workload").await.iter().zip(rows) {
        let expected = if name.starts_with(['a', 'ü']) { name.clone() } else { format!("'{name}") };
        assert!(names.contains(&name.as_str()));
        assert_eq!((5..9).map(|column| &row[column]).collect::<Vec<_>>(), [expected.as_str(); 4]);
        // A service's name and a namespace hold no line break.
        let service = if name.contains('\n') { "" } else { &expected };
        assert_eq!([&row[3], &row[4]], [service, &expected.replace("\r\n", "  ")]);
    }
}

#[tokio::test]
async fn filters_answer_where_an_image_runs() {
    let world = World::new().await;
    world.report("dev", &[service("api", "2", 1).digest(0xab), workload("edge", "nginx:1.27", 1)]).await;
    world.report("prod", &[service("api", "1", 1).digest(0xcd).with("nginx", "nginx:1.26", 1)]).await;
    for (query, expected) in [
        ("image=NGINX", "dev edge, prod nginx"),
        ("image=nginx:1.26", "prod nginx"),
        ("image=acme/api:2", "dev api"),
        (&format!("image=ghcr.io/acme/api@{}", digest(0xcd)), "prod api"),
        ("tag=1", "prod api"),
        ("digest=sha256:ABab", "dev api"),
        ("digest=cdcd", "prod api"),
        ("environment= Prod&service=api", "prod api, prod nginx"),
        ("target=dev&image=", "dev api, dev edge"),
        ("limit=2&offset=1", "dev edge, prod api"),
    ] {
        assert_eq!(
            world.rows(&format!("inventory?{query}"), "environment container").await.join(", "),
            expected,
            "{query}"
        );
    }
    assert_eq!(world.fetch("inventory?limit=1").await.header("x-total-count"), "4");
}

#[tokio::test]
async fn an_export_of_several_chunks_is_whole() {
    let world = World::new().await;
    world
        .report(
            "prod",
            &(0..1234).map(|number| workload(&format!("w{number}"), "redis:7", 1)).collect::<Vec<_>>(),
        )
        .await;
    assert_eq!(world.fetch("inventory?format=csv").await.text.lines().count(), 1235);
}

#[tokio::test]
async fn a_mistyped_environment_or_target_is_not_an_empty_export() {
    let world = World::new().await;
    world.report("dev", &[service("api", "1", 1)]).await;
    let then = world.now();
    world.wait("1m");
    world.delete("targets/dev").await;
    world.delete("environments/dev").await;
    world
        .fetch("inventory?environment=production&format=csv")
        .await
        .refused(400, "environment: there is no environment \"production\"");
    world.fetch("inventory?target=prd").await.refused(400, "target: there is no target \"prd\"");
    assert_eq!(
        world.rows(&format!("inventory?environment=dev&target=dev&at={then}"), "workload").await,
        ["api"]
    );
}
