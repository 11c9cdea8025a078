//! Which namespaces are read, and their labels.

use std::sync::Arc;

use serde_json::{Value, json};

use crate::kubernetes::{ALL, cluster, collect, is_list_of, kubeconfig, list, status};
use crate::rig::{Agent, Call, Mock, Reply, Server, eventually, target};

fn namespace(name: &str, team: &str) -> Value {
    json!({
        "metadata": {"name": name, "resourceVersion": "1", "labels": {"team": team}},
        "spec": {"finalizers": ["kubernetes"]}, "status": {"phase": "Active"},
    })
}

/// Refuses to list namespaces, and answers for `shop` with `code`.
fn answering_get(call: &Call, code: u16) -> Option<Reply> {
    match call.path.strip_prefix("/api/v1/namespaces")? {
        "" => Some(Reply::status(403, status(403))),
        "/shop" if code == 200 => Some(Reply::ok(namespace("shop", "a"))),
        "/shop" => Some(Reply::status(code, status(code))),
        _ => None,
    }
}

#[tokio::test]
async fn namespaces_are_included_and_excluded_by_pattern() {
    assert_eq!(collect(json!({"include_namespaces": ["S*p"]}), |_| None).await.whole(), ALL);
    for settings in [
        json!({"include_namespaces": ["shop-*"]}),
        json!({"exclude_namespaces": ["*op"]}),
        json!({"include_namespaces": ["shop", "blog"], "exclude_namespaces": ["sh*"]}),
    ] {
        assert_eq!(collect(settings, |_| None).await.whole(), [""; 0]);
    }
}

#[tokio::test]
async fn a_pattern_without_cluster_wide_rights_reads_the_named_namespaces_and_is_incomplete() {
    let outcome = collect(json!({"include_namespaces": ["shop", "blog-*"]}), |call| {
        (!call.path.contains("/namespaces/")).then(|| Reply::status(403, status(403)))
    });
    assert_eq!(outcome.await.incomplete(&["only namespace shop was read", "without *"]), ALL);
}

#[tokio::test]
async fn labels_are_fetched_one_by_one_without_the_right_to_list_and_are_optional() {
    let settings = || json!({"include_namespaces": ["shop"]});
    let outcome = collect(settings(), |call| answering_get(call, 200)).await;
    assert_eq!((outcome.whole().len(), outcome.namespace_labels()), (4, json!({"shop": {"team": "a"}})));
    for outcome in [
        collect(settings(), |call| answering_get(call, 403)).await,
        collect(settings(), |call| answering_get(call, 500)).await,
    ] {
        assert_eq!((outcome.whole().len(), outcome.namespace_labels()), (4, Value::Null));
    }
}

#[tokio::test]
async fn a_changed_label_is_sent_long_before_the_next_poll_for_namespaces_with_workloads() {
    let server = Arc::new(Server::start(vec![target("t", "kubernetes", json!({}))]).await);
    let seen = Arc::clone(&server);
    let api = Mock::start(move |call| match call.path.as_str() {
        _ if is_list_of(call, "namespaces") => {
            list(json!([namespace("shop", "a"), namespace("empty", "z")]), "")
        }
        // Each watch ends at once, until the first snapshot has arrived.
        "/api/v1/namespaces" if seen.snapshots_of("t").is_empty() => Reply::ok(""),
        "/api/v1/namespaces" => {
            Reply::open(format!("{}\n", json!({"type": "MODIFIED", "object": namespace("shop", "b")})))
        }
        _ => cluster(call),
    })
    .await;
    let agent = Agent::new().file(".kube/config", kubeconfig(&api.url()));
    let _running = agent.spawn(&["-server", &server.mock.url()]);
    eventually("a second snapshot", || server.snapshots_of("t").len() == 2).await;
    let labels: Value = server.snapshots_of("t").iter().map(|one| json!(one.namespace_labels)).collect();
    assert_eq!(labels, json!([{"shop": {"team": "a"}}, {"shop": {"team": "b"}}]));
}

#[tokio::test]
async fn a_new_map_of_environments_does_not_list_the_cluster_again() {
    let api = Mock::start(cluster).await;
    let server = Server::start(vec![target("t", "kubernetes", Value::Null)]).await;
    let agent = Agent::new().file(".kube/config", kubeconfig(&api.url()));
    let _running = agent.spawn(&["-server", &server.mock.url()]);
    eventually("a snapshot", || !server.snapshots_of("t").is_empty()).await;

    // A restarted collector would list the cluster before the new target has been collected and reported.
    server.state().targets = vec![
        target("t", "kubernetes", json!({"namespace_environments": {"shop": "dev"}})),
        target("new", "kubernetes", json!({"include_namespaces": ["blog"]})),
    ];
    eventually("the new target", || server.status_of("new").is_some()).await;
    assert_eq!(api.count(|call| is_list_of(call, "/apps/v1/deployments")), 1);
}
