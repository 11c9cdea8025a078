//! The OpenAPI document, and what every list and read has.

use axum::body::Body;
use axum::http::Request;
use goliash_server::http::routes;
use serde_json::{Value, json};

use crate::harness::*;

#[tokio::test]
async fn every_route_for_programs_is_described_with_a_successful_answer() {
    let document = World::new().await.get("openapi.json").await;
    let mut ids = std::collections::BTreeSet::new();
    for route in
        routes().iter().filter(|route| route.path.starts_with("/api/") || route.path.starts_with("/agent/"))
    {
        let operation = &document["paths"][route.path][route.method.as_str().to_lowercase()];
        let succeeds = operation["responses"]
            .as_object()
            .is_some_and(|responses| responses.keys().any(|status| status.starts_with('2')));
        assert!(succeeds && ids.insert(text(&operation["operationId"])), "{} {}", route.method, route.path);
    }
    let text = document.to_string();
    for reference in text.split("\"$ref\":\"#").skip(1).map(|rest| rest.split('"').next().unwrap()) {
        assert!(document.pointer(reference).is_some(), "{reference}");
    }
    assert!(!text.contains("super::"));
    let create = &document["paths"]["/api/v1/targets"]["post"];
    assert_eq!(
        create["responses"]["201"]["content"]["application/json"]["schema"],
        json!({"$ref": "#/components/schemas/Target"})
    );
    assert_eq!(create["x-role"], "admin");
}

#[tokio::test]
async fn lists_are_paged_and_reads_have_a_tag() {
    let world = World::new().await;
    world.report("prod", &["a", "b", "c", "d"].map(|name| service(name, "1", 1))).await;
    assert_eq!(world.rows("services?limit=2&offset=1", "name").await, ["b", "c"]);
    assert_eq!(world.get("updates?service=a&offset=9").await, json!([]));
    assert_eq!(world.fetch("services?limit=1").await.header("x-total-count"), "4");
    world.fetch("services?limit=-1").await.refused(400, "limit: it must be a whole number");

    let again = async |route: &str, tag: &str| {
        let request = Request::get(format!("/api/v1/{route}"))
            .header("authorization", format!("Bearer {}", world.admin));
        world.send(request.header("if-none-match", tag).body(Body::empty()).unwrap()).await.status
    };
    let mut tags = Vec::new();
    for route in ["services", "inventory", "events", "services/a"] {
        tags.push(world.fetch(route).await.header("etag").to_owned());
        assert_eq!(again(route, &tags[tags.len() - 1]).await, 304, "{route}");
    }
    world.call("PATCH", "services/a", json!({"owner": "team"})).await.json();
    assert_eq!(again("services", &tags[0]).await, 200);
    assert_ne!(world.get("services/a").await["owner"], Value::Null);
}
