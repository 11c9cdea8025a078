use serde_json::{Value, json};

use crate::rig::{Agent, Call, Mock, Outcome, Reply, SECRET, Server, digest, eventually, target};

pub fn kubeconfig(server: &str) -> String {
    let config = json!({
        "current-context": "main",
        "contexts": [{"name": "main", "context": {"cluster": "main", "user": "main", "namespace": "shop"}}],
        "clusters": [{"name": "main", "cluster": {"server": server}}],
        "users": [{"name": "main", "user": {"token": SECRET}}],
    });
    config.to_string()
}

pub fn object(name: &str, owner: Option<(&str, &str)>, spec: Value) -> Value {
    let owners =
        owner.map(|(kind, name)| json!([{"kind": kind, "name": name, "uid": name, "controller": true}]));
    let metadata = json!({
        "name": name, "uid": name, "namespace": "shop", "resourceVersion": "1", "ownerReferences": owners,
        "labels": {"pod-template-hash": "abc"}, "annotations": {"note": SECRET},
    });
    json!({"metadata": metadata, "spec": spec})
}

pub fn pod(name: &str, owner: Option<(&str, &str)>, image: &str, phase: &str) -> Value {
    let mut pod = object(name, owner, json!({"containers": [{"name": "app", "image": image}]}));
    let status = json!({"name": "app", "image": "other:latest", "imageID": format!("other@{}", digest('a'))});
    pod["status"] = json!({"phase": phase, "containerStatuses": [status]});
    pod
}

pub fn list(items: Value, next: &str) -> Reply {
    Reply::ok(json!({"metadata": {"resourceVersion": "1", "continue": next}, "items": items}))
}

pub fn status(code: u16) -> Value {
    json!({"kind": "Status", "status": "Failure", "code": code, "reason": "Reason", "message": "no"})
}

pub fn is_list_of(call: &Call, kind: &str) -> bool {
    call.path.ends_with(kind) && call.query("watch").is_empty()
}

pub fn cluster(call: &Call) -> Reply {
    let template =
        |image: &str| json!({"template": {"spec": {"containers": [{"name": "app", "image": image}]}}});
    let web = Some(("ReplicaSet", "web-abc"));
    match (call.path.rsplit('/').next().unwrap(), call.query("continue")) {
        _ if call.path.contains("/private/") => Reply::status(403, status(403)),
        _ if !call.query("watch").is_empty() => Reply::open(""),
        ("pods", "") => list(json!([pod("web-1", web, "web:1", "Running")]), "2"),
        ("pods", "2") => list(json!([]), "3"),
        ("pods", _) => {
            let mut leaving = pod("web-4", web, "web:0", "Running");
            leaving["metadata"]["deletionTimestamp"] = json!("2026-01-01T00:00:00Z");
            let pods = [
                pod("web-2", web, "web:1", "Running"),
                pod("web-3", web, "web:2", "Pending"),
                leaving,
                pod("canary-1", Some(("ReplicaSet", "canary-x")), "canary:1", "Running"),
                pod("report-1", Some(("Job", "report-123")), "report:0", "Succeeded"),
                pod("debug", None, "busybox:1", "Running"),
            ];
            list(json!(pods), "")
        }
        ("replicasets", _) => {
            let sets = [("web-abc", ("Deployment", "web")), ("canary-x", ("Rollout", "canary"))];
            list(json!(sets.map(|(name, owner)| object(name, Some(owner), json!({})))), "")
        }
        ("deployments", _) => list(json!([object("web", None, template("web:2"))]), ""),
        ("cronjobs", _) => {
            list(json!([object("report", None, json!({"jobTemplate": {"spec": template("report:1")}}))]), "")
        }
        _ => list(Value::Null, ""),
    }
}

pub const ALL: [&str; 4] = [
    "cronjob/shop/report: app=report:1 x0",
    "deployment/shop/web: app=web:1#aaaa x2, app=web:2#aaaa x0 pending 1",
    "pod/shop/debug: app=busybox:1#aaaa x1",
    "rollout/shop/canary: app=canary:1#aaaa x1",
];

pub async fn collect(settings: Value, fault: fn(&Call) -> Option<Reply>) -> Outcome {
    let api = Mock::start(move |call| fault(call).unwrap_or_else(|| cluster(call))).await;
    let agent = Agent::new().file(".kube/config", kubeconfig(&api.url()));
    let outcome = agent.collect(target("t", "kubernetes", settings)).await;
    api.assert_only_read();
    outcome
}

#[tokio::test]
async fn running_pods_from_every_page_show_under_their_top_owner_despite_throttling() {
    let throttled =
        |call: &Call| (call.repeats == 0).then(|| Reply::status(429, status(429)).header("retry-after", "1"));
    assert_eq!(collect(json!({}), throttled).await.whole(), ALL);
    assert_eq!(collect(json!({"exclude_namespaces": ["Shop "]}), |_| None).await.whole(), [""; 0]);
}

#[tokio::test]
async fn an_expired_page_token_starts_the_list_over() {
    let expired = |call: &Call| {
        (call.query("continue") == "3" && call.repeats == 0).then(|| Reply::status(410, status(410)))
    };
    assert_eq!(collect(json!({}), expired).await.whole(), ALL);
}

#[tokio::test]
async fn a_failed_page_of_pods_never_lowers_a_count() {
    let fault = |call: &Call| (call.query("continue") == "3").then(|| Reply::status(500, status(500)));
    collect(json!({}), fault).await.failed(&["cannot list pods", "500"]);
}

#[tokio::test]
async fn what_is_forbidden_is_named() {
    let outcome = collect(json!({"include_namespaces": ["shop", "private"]}), |_| None).await;
    assert_eq!(outcome.incomplete(&["namespace private", "forbidden"]), ALL);
    let no_cronjobs = |call: &Call| call.path.ends_with("cronjobs").then(|| Reply::status(403, status(403)));
    assert_eq!(collect(json!({}), no_cronjobs).await.incomplete(&["cronjobs"]), ALL[1..]);
    let no_sets = |call: &Call| call.path.ends_with("replicasets").then(|| Reply::status(403, status(403)));
    assert_eq!(collect(json!({}), no_sets).await.noted(&["replicasets", "by name"])[1], ALL[1]);
    collect(json!({}), |_| Some(Reply::status(401, status(401)))).await.failed(&["refused the credentials"]);
}

#[tokio::test]
async fn a_kubeconfig_at_fault_is_named_and_never_quoted() {
    let settings = |context: &str| target("t", "kubernetes", json!({"kubeconfig_context": context}));
    let agent = Agent::new();
    agent.collect(settings("")).await.failed(&["no kubeconfig"]);
    let api = Mock::start(cluster).await;
    let agent = agent.file(".kube/config", kubeconfig(&api.url()));
    agent.collect(settings("typo")).await.failed(&["typo"]);
    let agent = agent.file(".kube/config", format!("users:\n- user: {{token: {SECRET}\n  name: ["));
    agent.collect(settings("")).await.failed(&[".kube/config"]);
    let agent = agent.file(".kube/config", format!("users:\n- name: main\n  user: {SECRET}\n"));
    agent.collect(settings("")).await.failed(&[".kube/config"]);
}

#[tokio::test]
async fn a_change_seen_after_an_expired_watch_is_sent_long_before_the_next_poll() {
    let api = Mock::start(|call| {
        let event = match call.repeats {
            _ if !call.path.ends_with("pods") || call.query("watch").is_empty() => return cluster(call),
            0 => json!({"type": "ERROR", "object": status(410)}),
            _ => json!({"type": "DELETED", "object": pod("debug", None, "busybox:1", "Running")}),
        };
        Reply::open(format!("{event}\n"))
    })
    .await;
    let server = Server::start(vec![target("t", "kubernetes", json!({}))]).await;
    let agent = Agent::new().file(".kube/config", kubeconfig(&api.url()));
    let _running = agent.spawn(&["-server", &server.mock.url()]);
    let sizes =
        || server.snapshots_of("t").iter().map(|snapshot| snapshot.workloads.len()).collect::<Vec<_>>();
    eventually("the deleted pod to go", || sizes().last() == Some(&3)).await;
    assert!(sizes().iter().all(|size| *size >= 3), "{:?}", sizes());
    assert_eq!(api.count(|call| is_list_of(call, "deployments")), 1);
}
