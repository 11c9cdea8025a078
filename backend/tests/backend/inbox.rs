//! The inbox.

use serde_json::json;

use crate::harness::*;

fn function(name: &str) -> Built {
    workload(name, "public.ecr.aws/lambda/python:3.12", 1).set("kind", "lambda_function")
}

#[tokio::test]
async fn it_groups_by_image_and_suggests_a_name_from_it() {
    let world = World::new().await;
    world
        .report("dev", &[workload("web", "ghcr.io/acme/shop:2", 1).with("istio-proxy", "istio/proxyv2:1", 1)])
        .await;
    let namesakes = [workload("a", "r.io:5000/billing/api:1", 1), workload("b", "r.io:5000/search/api:1", 1)];
    world
        .report(
            "prod",
            &[
                &[workload("worker", "ghcr.io/acme/shop:1", 1), function("mail"), function("resize")],
                &namesakes[..],
            ]
            .concat(),
        )
        .await;
    let expected = [
        "billing-api r.io:5000/billing/api",
        "mail public.ecr.aws/lambda/python",
        "resize public.ecr.aws/lambda/python",
        "search-api r.io:5000/search/api",
        "shop ghcr.io/acme/shop",
    ];
    assert_eq!(world.rows("inbox", "suggestion image").await, expected);
    assert_eq!(world.get("inbox").await[4]["workloads"].as_array().unwrap().len(), 2);
}

#[tokio::test]
async fn map_all_adds_an_image_rule_and_map_only_this_one_that_wins_over_it() {
    let world = World::new().await;
    let mut workloads =
        vec![workload("web", "ghcr.io/acme/shop:1", 2), workload("worker.1", "ghcr.io/acme/shop:1", 1)];
    world.report("prod", &workloads).await;
    let actions = json!([
        {"action": "map_all", "group": "ghcr.io/acme/shop", "service": "shop"},
        {"action": "map_only", "workload": "worker.1", "service": "jobs"},
    ]);
    assert_eq!(world.post("inbox", actions).await.as_array().unwrap().len(), 2);
    let rules = [r"workload_name worker\.1 50 jobs", r"image_repo ghcr\.io/acme/shop 100 shop"];
    assert_eq!(world.rows("rules", "match pattern priority service").await, rules);

    workloads.extend([
        workload("workerX1", "ghcr.io/acme/shop:1", 4),
        workload("lookalike", "ghcrXio.example/acme/shop:1", 1),
    ]);
    world.report("prod", &workloads).await;
    assert_eq!(world.matrix().await, ["jobs: prod 1x1", "shop: prod 1x6"]);
    assert_eq!(world.rows("inbox", "workloads/0/name").await, ["lookalike"]);
}

#[tokio::test]
async fn ignoring_an_image_removes_it_at_once_and_keeps_it_out_of_history() {
    let world = World::new().await;
    world.report("prod", &[workload("box", "busybox:1", 1), function("mail"), function("resize")]).await;
    let ignore = |group: &str| json!({"action": "ignore", "group": group});
    world.post("inbox", json!([ignore("docker.io/library/busybox"), ignore("function mail")])).await;
    assert_eq!(world.rows("inbox", "suggestion").await, ["resize"]);
    world.report("prod", &[workload("box", "busybox:2", 1), function("resize")]).await;
    assert_eq!(world.rows("inventory", "workload").await, ["resize"]);
    assert!(world.history().await.is_empty());
}

#[tokio::test]
async fn functions_on_one_runtime_stay_apart() {
    let world = World::new().await;
    world.add_rule("image_repo", r"public\.ecr\.aws/.*", "everything").await;
    world.report("prod", &[function("mail"), function("resize")]).await;
    world.post("inbox", json!([{"action": "map_all", "group": "function mail", "service": "mail"}])).await;
    assert_eq!(world.matrix().await, ["mail: prod 3.12x1"]);
    assert_eq!(world.rows("inbox", "suggestion").await, ["resize"]);
}

#[tokio::test]
async fn a_list_of_actions_is_applied_whole_or_not_at_all() {
    let world = World::new().await;
    let workloads: Vec<Built> =
        (0..50).map(|number| workload(&format!("w{number}"), &format!("r.io/image-{number}:1"), 1)).collect();
    world.report("prod", &workloads).await;
    let accept = |group: &serde_json::Value| json!({"action": "map_all", "group": group["id"], "service": group["suggestion"]});
    let mut actions: Vec<_> = world.get("inbox").await.as_array().unwrap().iter().map(accept).collect();
    actions.push(json!({"action": "ignore", "group": "r.io/gone"}));
    world.call("POST", "inbox", json!(actions)).await.refused(409, "r.io/gone is not in the inbox");
    assert_eq!(world.get("matrix").await["unmapped"], 50);
    world.post("inbox", json!(actions[..50])).await;
    assert_eq!((world.get("matrix").await["unmapped"].clone(), world.matrix().await.len()), (json!(0), 50));
}

#[tokio::test]
async fn one_off_work_is_in_the_inventory_only_unless_a_label_maps_it() {
    let world = World::new().await;
    world.report("prod", &[]).await;
    let job = |name: &str, kind: &str| workload(name, "busybox", 1).set("kind", kind);
    world
        .report(
            "prod",
            &[
                job("a", "job"),
                job("b", "pod"),
                job("c", "ecs_task"),
                job("d", "job").label("goliash.service", "migrate"),
            ],
        )
        .await;
    assert_eq!(world.rows("inventory", "workload").await, ["a", "b", "c", "d"]);
    assert_eq!(world.get("hygiene").await[0]["where"].as_array().unwrap().len(), 4);
    assert!(world.rows("inbox", "id").await.is_empty());
    assert_eq!(world.history().await, ["deployed migrate prod - latest -"]);
}

fn map_all(group: &str, service: &str) -> serde_json::Value {
    json!([{"action": "map_all", "group": group, "service": service}])
}

#[tokio::test]
async fn one_undo_takes_back_the_rules_the_services_and_the_past() {
    let world = World::new().await;
    let first = world.report("prod", &[workload("web", "ghcr.io/acme/shop:1", 1)]).await;
    world.wait("1m");
    let rules = world.post("inbox", map_all("ghcr.io/acme/shop", "shpo")).await;
    let mistaken = world.wait("1m");
    world.wait("1m");
    let undo = json!({"rules": [rules[0]["id"]]});
    assert_eq!(world.post("inbox-undo", undo.clone()).await, json!({"rules": 1, "services": ["shpo"]}));
    world.call("POST", "inbox-undo", undo).await.refused(409, "undone already");
    assert_eq!(world.rows("services", "name").await, [""; 0]);

    let rules = world.post("inbox", map_all("ghcr.io/acme/shop", "shop")).await;
    for moment in [first, mistaken] {
        assert_eq!(world.matrix_at(moment).await, ["shop: prod 1x1"]);
    }
    world.wait("1d");
    world
        .call("POST", "inbox-undo", json!({"rules": [rules[0]["id"]]}))
        .await
        .refused(409, "more than a day old");
}

#[tokio::test]
async fn a_suggestion_never_joins_a_namesake_of_another_team() {
    let world = World::new().await;
    let of = |team: &str, tag: &str| {
        workload("api", &format!("r.io/{team}/api:{tag}"), 1).set("id", team).set("namespace", team)
    };
    let mut workloads = vec![of("billing", "9.2.0"), of("shop", "1.0.0")];
    world.report("prod", &workloads).await;
    world.post("inbox", map_all("r.io/billing/api", "billing-api")).await;
    assert_eq!(world.rows("inbox", "suggestion merges").await, ["shop-api -"]);

    world.post("inbox", map_all("r.io/shop/api", "api")).await;
    workloads.push(of("crm", "9.2.0"));
    world.report("prod", &workloads).await;
    assert_eq!(world.rows("inbox", "suggestion merges").await, ["crm-api -"]);
    let effect = &world.post("inbox-preview", map_all("r.io/crm/api", "api")).await[0];
    assert_eq!((&effect["joins"], &effect["joins_images"]), (&json!("api"), &json!(["r.io/shop/api:1.0.0"])));
}

#[tokio::test]
async fn ignore_spares_what_is_mapped_and_sidecars() {
    let world = World::new().await;
    let site = workload("site", "nginx:1.27", 1).label("goliash.service", "site");
    let api = service("api", "1", 1).with("proxy", "nginx:1.27", 1);
    world.report("prod", &[workload("scratch", "nginx:1.27", 1), site, api]).await;
    let ignore = json!([{"action": "ignore", "group": "docker.io/library/nginx"}]);
    assert_eq!(world.post("inbox-preview", ignore.clone()).await[0]["others"], json!([]));
    world.post("inbox", ignore).await;
    assert_eq!(world.matrix().await, ["api: prod 1x1", "site: prod 1.27x1"]);
    assert_eq!(world.rows("inventory", "workload container").await, ["api api", "api proxy", "site site"]);
}

#[tokio::test]
async fn map_only_this_leaves_a_namesake_with_another_image_and_previews_what_else_it_takes() {
    let world = World::new().await;
    let web = |namespace: &str, image: &str| {
        workload("web", image, 1).set("id", namespace).set("namespace", namespace)
    };
    world.report("prod", &[web("shop", "r.io/shop:1"), web("blog", "ghost:5")]).await;
    world.report("staging", &[web("shop-staging", "r.io/shop:2")]).await;
    let vague = json!([{"action": "map_only", "workload": "web", "service": "shop"}]);
    world.call("POST", "inbox", vague).await.refused(400, "several workloads are named web");

    let action = json!([{"action": "map_only", "workload": "web", "group": "r.io/shop", "namespace": "shop", "service": "shop"}]);
    let position = world.position().await;
    let others = world.post("inbox-preview", action.clone()).await[0]["others"].take();
    assert_eq!((&others[0]["namespace"], others.get(1)), (&json!("shop-staging"), None));
    assert_eq!(world.position().await, position);
    world.post("inbox", action).await;
    assert_eq!(world.matrix().await, ["shop: staging 2x1, prod 1x1 [env]"]);
    assert_eq!(world.rows("inbox", "suggestion").await, ["ghost"]);
}
