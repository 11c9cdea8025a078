//! The platform's own version, which no missing right may turn into an error or a wrong product.

use serde_json::{Value, json};

use crate::rig::{Agent, Call, Mock, Outcome, Reply, SECRET, assert_says, target};
use crate::{docker, kubernetes, nomad};

/// Such as `nomad 1.9.7 -`, with the reason last. The target must be healthy.
#[track_caller]
fn platform(outcome: &Outcome) -> String {
    outcome.whole();
    let platform = outcome.snapshot.clone().unwrap().platform.unwrap();
    let [version, reason] = [platform.version, platform.reason].map(|text| text.unwrap_or("-".to_owned()));
    format!("{} {version} {reason}", platform.product)
}

/// What is null is forbidden.
async fn cluster(version: &'static str, node_labels: Value, issuer: Value) -> (String, usize) {
    let api = Mock::start(move |call| match call.path.as_str() {
        "/version" if !version.is_empty() => Reply::ok(json!({"minor": "31+", "gitVersion": version})),
        "/api/v1/nodes" if !node_labels.is_null() => {
            kubernetes::list(json!([{"metadata": {}}, {"metadata": {"labels": node_labels}}]), "")
        }
        "/.well-known/openid-configuration" if !issuer.is_null() => Reply::ok(json!({"issuer": issuer})),
        "/version" | "/api/v1/nodes" | "/.well-known/openid-configuration" => {
            Reply::status(403, kubernetes::status(403))
        }
        _ => kubernetes::cluster(call),
    })
    .await;
    let agent = Agent::new().file(".kube/config", kubernetes::kubeconfig(&api.url()));
    let outcome = agent.collect(target("t", "kubernetes", json!({}))).await;
    api.assert_only_read();
    (platform(&outcome), api.count(|call| call.path.ends_with("/nodes")))
}

#[tokio::test]
async fn a_version_that_names_its_provider_needs_no_right() {
    for (version, product) in [
        ("v1.31.4-eks-2d5f260", "amazon-eks"),
        ("v1.30.8-gke.1", "google-kubernetes-engine"),
        ("v1.31.4+k3s1", "kubernetes"),
        ("v1.31.4+rke2r1", "kubernetes"),
    ] {
        assert_eq!(cluster(version, Value::Null, Value::Null).await, (format!("{product} {version} -"), 0));
    }
    assert_says(&cluster("", Value::Null, Value::Null).await.0, &["kubernetes - ", "/version"]);
}

#[tokio::test]
async fn aks_is_told_by_its_nodes_or_its_issuer_and_otherwise_left_in_doubt() {
    let (aks, none) = ("azure-kubernetes-service v1.31.4 -", Value::Null);
    for (labels, issuer, expected) in [
        (json!({"kubernetes.azure.com/cluster": "MC_shop"}), none.clone(), aks),
        (none.clone(), json!("https://shop-dns-1a2b.hcp.westeurope.azmk8s.io"), aks),
        (none.clone(), json!("https://westeurope.oic.prod-aks.azure.com/1/2/"), aks),
        (json!({"doks.digitalocean.com/node-id": "1"}), none.clone(), "digitalocean-kubernetes v1.31.4 -"),
        (json!({"kubernetes.io/os": "linux"}), none.clone(), "kubernetes v1.31.4 -"),
    ] {
        assert_eq!(cluster("v1.31.4", labels, issuer).await.0, expected);
    }
    for issuer in
        [Value::Null, json!("https://kubernetes.default.svc"), json!("https://azmk8s.io.example.com")]
    {
        let (said, _) = cluster("v1.31.4", Value::Null, issuer).await;
        assert_says(&said, &["kubernetes v1.31.4 AKS cannot be told", "grant list on nodes"]);
    }
}

/// What is null is refused, as by a socket proxy.
async fn engine(kind: &str, version: Value, nodes: Value) -> String {
    let answer = |body: &Value| if body.is_null() { Reply::status(403, "") } else { Reply::ok(body) };
    let engine = Mock::start(move |call| match docker::route(call)[..] {
        ["version"] => answer(&version),
        ["nodes"] => answer(&nodes),
        _ => docker::engine(call),
    })
    .await;
    let settings = json!({"docker_host": format!("tcp://{}", engine.address)});
    platform(&Agent::new().collect(target("t", kind, settings)).await)
}

#[tokio::test]
async fn an_engine_gives_its_version_and_podman_is_not_docker() {
    let debian = json!({"Version": "26.1.5+dfsg1", "Platform": {"Name": ""}});
    assert_eq!(engine("docker", debian, Value::Null).await, "docker-engine 26.1.5+dfsg1 -");
    let podman = json!({"Version": "5.4.2", "Components": [{"Name": "Podman Engine", "Version": "5.4.2"}]});
    assert_eq!(engine("docker", podman, Value::Null).await, "podman 5.4.2 -");
    assert_says(&engine("docker", Value::Null, Value::Null).await, &["docker-engine - ", "VERSION=1"]);
}

#[tokio::test]
async fn a_swarm_is_as_old_as_its_oldest_node_that_is_up() {
    let node = |version: &str, state: &str| json!({"Description": {"Engine": {"EngineVersion": version}}, "Status": {"State": state}});
    let nodes = json!([node("28.5.2", "ready"), node("27.5.1", "ready"), node("19.03.15", "down")]);
    let manager = || json!({"Version": "28.5.2"});
    assert_eq!(engine("swarm", manager(), nodes).await, "docker-engine 27.5.1 -");
    let alone = engine("swarm", manager(), Value::Null).await;
    assert_says(&alone, &["docker-engine 28.5.2 this is only one manager's", "NODES=1"]);
}

#[tokio::test]
async fn nomad_is_as_old_as_the_oldest_live_server_of_its_region() {
    let members = |call: &Call| {
        let member = |build: &str, region: &str, status: &str| json!({"Status": status, "Tags": {"build": build, "region": region}});
        let all = [
            member("1.10.2", "eu", "alive"),
            member("1.9.7", "eu", "alive"),
            member("1.5.0", "eu", "left"),
            member("1.6.0", "us", "alive"),
        ];
        (call.path == "/v1/agent/members").then(|| Reply::ok(json!({"ServerRegion": "us", "Members": all})))
    };
    assert_eq!(platform(&nomad::collect(&[], members).await), "nomad 1.9.7 -");
    let refused = |call: &Call| {
        (call.path == "/v1/agent/members").then(|| Reply::status(403, format!("denied {SECRET}")))
    };
    assert_says(&platform(&nomad::collect(&[], refused).await), &["nomad - ", "the node policy read"]);
}
