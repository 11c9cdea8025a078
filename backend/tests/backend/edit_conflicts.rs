//! A change that brings an `etag` never undoes a newer one.

use futures::future::join_all;
use serde_json::{Value, json};

use crate::harness::*;

async fn furnished() -> World {
    let world = World::with(with_secret_key()).await;
    world.report("prod", &[service("api", "1.0.0", 1).label("goliash.app", "shop")]).await;
    let settings = json!({"compose": {"files": ["/srv/compose.yaml"], "variables": {"KEY": "one"}}});
    let target = json!({"name": "files", "environment": "dev", "platform": "compose", "agent": "scout", "settings": settings});
    world.post("targets", target).await;
    world.post("channels", json!({"name": "ops", "type": "webhook", "url": "http://127.0.0.1:9/a"})).await;
    world.post("notification-rules", json!({"channel": "ops"})).await;
    world.post("users", json!({"email": "vi@example.com"})).await;
    world
}

/// Of a list, the first item's.
async fn etag(world: &World, route: &str) -> Value {
    let answer = world.get(route).await;
    answer.get(0).unwrap_or(&answer)["etag"].clone()
}

fn with_etag(change: &Value, etag: &Value) -> Value {
    let mut change = change.clone();
    change["etag"] = etag.clone();
    change
}

#[tokio::test]
async fn every_edit_is_refused_once_someone_else_has_made_one() {
    let world = furnished().await;
    let colleague = world.another_server().await;
    let policy = |track: &str| json!({"version_policy": {"track": track}});
    let variable = |value: &str| json!({"settings": {"compose": {"files": ["/srv/compose.yaml"], "variables": {"KEY": value}}}});
    let map = |environment: &str| json!({"namespace_environments": {"shop": environment}});
    for (read, request, theirs, mine) in [
        ("services/api", "PATCH services/api", json!({"owner": "a"}), json!({"owner": "b"})),
        ("services/api", "PATCH services/api", policy("minor"), policy("major")),
        ("applications", "PATCH applications/shop", json!({"owner": "a"}), json!({"owner": "b"})),
        ("targets/files", "PATCH targets/files", variable("two"), variable("three")),
        ("targets/prod/namespaces", "PUT targets/prod/namespaces", map("dev"), map("brand-new")),
        ("environments", "PATCH environments/dev", json!({"position": 1}), json!({"position": 2})),
        ("workspace", "PATCH workspace", json!({"app_label": "a"}), json!({"app_label": "b"})),
        ("channels/ops", "PATCH channels/ops", json!({"secret": "a"}), json!({"secret": "b"})),
        ("notification-rules/1", "PATCH notification-rules/1", json!({"hour": 1}), json!({"hour": 2})),
        ("users", "PATCH users/vi@example.com", json!({"role": "member"}), json!({"role": "admin"})),
        (
            "environments",
            "PUT environment-order",
            json!({"names": ["prod", "staging", "dev", "brand-new"]}),
            json!({"names": ["brand-new", "dev", "staging", "prod"]}),
        ),
    ] {
        let (method, route) = request.split_once(' ').unwrap();
        let stale = etag(&world, read).await;
        colleague.call(method, route, theirs).await.json();
        let (trail, fresh) = (world.get("audit").await, etag(&world, read).await);

        let refused = world.call(method, route, with_etag(&mine, &stale)).await;
        assert!(refused.refused(409, "someone else changed this").is_edit_conflict(), "{request}");
        assert_eq!(world.get("audit").await, trail, "{request}");

        world.call(method, route, with_etag(&mine, &fresh)).await.json();
        assert_ne!(etag(&world, read).await, fresh, "{request}");
    }
}

#[tokio::test]
async fn what_is_only_observed_causes_no_conflict() {
    let world = furnished().await;
    let all = async || {
        join_all(
            ["services/api", "applications", "targets/prod", "environments"].map(|route| etag(&world, route)),
        )
        .await
    };
    let before = all().await;
    world.report("prod", &[service("api", "2.0.0", 3).label("goliash.app", "shop")]).await;
    world.add_target("second", "dev", "kubernetes").await;
    assert_eq!(all().await, before);
}

#[tokio::test]
async fn of_simultaneous_edits_on_two_servers_one_is_saved() {
    let world = furnished().await;
    let (servers, read) = ([world.clone(), world.another_server().await], etag(&world, "services/api").await);
    let edit = |number: usize| {
        servers[number % 2].call("PATCH", "services/api", json!({"owner": number.to_string(), "etag": read}))
    };
    let mut statuses: Vec<u16> = join_all((0..4).map(edit)).await.iter().map(|reply| reply.status).collect();
    statuses.sort_unstable();
    assert_eq!(statuses, [200, 409, 409, 409]);
}
