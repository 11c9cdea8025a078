//! Bad input is refused with its field and reason, and changes nothing.

use serde_json::{Value, json};

use crate::harness::*;

#[tokio::test]
async fn a_bad_command_names_the_field_and_the_reason() {
    let world = World::new().await;
    let before = (world.position().await, world.answers(&[]).await);
    let rule = |kind: &str, pattern: &str| json!({"match": kind, "pattern": pattern, "service": "api"});
    let target = |field: &str, value: Value| {
        let mut target = json!({"name": "new", "environment": "prod", "platform": "kubernetes"});
        target[field] = value;
        target
    };
    let docker = |host: &str| json!({"name": "new", "environment": "prod", "platform": "docker", "settings": {"docker": {"docker_host": host}}});
    for (route, body, status, field, reason) in [
        ("rules", rule("image_repo", "(unclosed"), 400, "pattern", "unclosed group"),
        ("rules", rule("image_repo", "a)|(b"), 400, "pattern", "unopened group"),
        ("rules", rule("image_repo", &"a".repeat(1001)), 400, "pattern", "the limit is 1000"),
        ("rules", rule("image_repo", r"(\w{100}){100}"), 400, "pattern", "too complex"),
        ("rules", rule("image_repo", " "), 400, "pattern", "empty"),
        ("rules", rule("label", "payments"), 400, "pattern", "key=regex"),
        ("rules", rule("image", "a"), 400, "match", "not one of image_repo"),
        ("rules", rule("ignore", "a"), 400, "service", "takes no service"),
        ("rules", json!({"match": "label", "pattern": "a=b"}), 400, "service", "name the service"),
        ("rule-preview", rule("workload_name", "*"), 400, "pattern", "not a valid regular expression"),
        (
            "targets",
            target("poll_interval_seconds", json!(29)),
            400,
            "poll_interval_seconds",
            "at least 30 seconds",
        ),
        ("targets", target("poll_interval_seconds", json!(-5)), 400, "poll_interval_seconds", "out of range"),
        (
            "targets",
            target("settings", json!({"kubernetes": {"namespaces": []}})),
            400,
            "settings.kubernetes.namespaces",
            "no such key",
        ),
        ("targets", target("settings", json!({"kubernets": {}})), 400, "settings.kubernets", "no such key"),
        (
            "targets",
            target("settings", json!({"ecs": {}})),
            400,
            "settings.ecs",
            "this is a kubernetes target",
        ),
        (
            "targets",
            target("settings", json!({"kubernetes": {"include_namespaces": "a"}})),
            400,
            "settings.kubernetes.include_namespaces",
            "it must be a list",
        ),
        (
            "targets",
            target("settings", json!({"credentials_ref": "../x"})),
            400,
            "settings.credentials_ref",
            "cannot be a path",
        ),
        ("targets", docker("socket-proxy:2375"), 400, "settings.docker.docker_host", "starts with tcp://"),
        ("targets", target("platform", json!("compose")), 400, "settings.compose.files", "at least one"),
        ("targets", target("platform", json!("mesos")), 400, "platform", "not one of kubernetes"),
        (
            "targets",
            target("environment", json!("live")),
            400,
            "environment",
            "the environments are dev, staging, prod",
        ),
        ("targets", target("agent", json!("nobody")), 400, "agent", "no agent"),
        ("targets", target("poll", json!(60)), 400, "poll", "there is no key"),
        ("targets", target("name", json!(" PROD ")), 409, "name", "already exists"),
        ("environments", json!({"name": "Prod"}), 409, "name", "already exists"),
        ("environments", json!({"name": " "}), 400, "name", "empty"),
        ("environments", json!({"name": "a\nb"}), 400, "name", "control character"),
        ("environments", json!({}), 400, "name", "required"),
        ("agents", json!({"name": "SCOUT"}), 409, "name", "already exists"),
        ("tokens", json!({"name": "tests"}), 409, "name", "already exists"),
        ("tokens", json!({"name": "a", "role": "owner"}), 400, "role", "only a person"),
        ("tokens", json!({"name": "a", "expires": "soon"}), 400, "expires", "not a duration"),
    ] {
        let problem = world.call("POST", route, body).await.refused(status, reason);
        assert_eq!(problem.field.as_deref(), Some(field), "{}", problem.detail);
        assert!(problem.detail.starts_with(field));
    }
    world
        .call("PUT", "environment-order", json!({"names": ["dev", "dev", "prod"]}))
        .await
        .refused(400, "exactly once");
    world.call("PATCH", "environments/dev", json!({"name": "prod"})).await.refused(409, "already exists");
    world.call("POST", "environments", json!({"name": "x".repeat(1 << 20)})).await.refused(413, "1 MiB");
    for route in
        ["rules/7", "rules/x", "targets/x", "services/x", "environments/x", "agents/x", "tokens/x%00"]
    {
        world.call("DELETE", route, Value::Null).await.refused(404, "there is no");
    }
    assert_eq!((world.position().await, world.answers(&[]).await), before);
}

#[tokio::test]
async fn a_bad_query_names_the_field_and_the_reason() {
    let world = World::new().await;
    for (route, cause) in [
        ("matrix?at=yesterday", "at: \"yesterday\" is not a time"),
        ("matrix?at=2026-02-30", "at: \"2026-02-30\" is not a time"),
        ("inventory?at=12/08/2026", "at: \"12/08/2026\" could be day/month or month/day"),
        ("inventory?format=xml", "format: \"xml\" is not one of json, csv"),
        ("inventory?env=prod", "there is no key `env`"),
        ("events?limit=1001", "limit: it must be from 1 to 1000"),
        ("events?limit=many", "limit: it must be a whole number"),
        ("events?type=restarted", "type: \"restarted\" is not one of deployed"),
        ("events?since=recently", "since: \"recently\" is not a time"),
        ("events?before=9-9", "before: no event has the id"),
    ] {
        world.fetch(route).await.refused(400, cause);
    }
}
