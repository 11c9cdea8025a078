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
