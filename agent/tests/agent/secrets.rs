//! Platforms and proxies that echo what they were sent.

use serde_json::json;

use crate::kubernetes::kubeconfig;
use crate::rig::{Agent, Mock, Reply, SECRET, target};

/// The first line of an error is cut at 400 characters, which here is inside what it echoes.
fn with_cut(echo: &str) -> String {
    format!("{} {echo}", "x".repeat(399 - 13))
}

#[tokio::test]
async fn a_login_in_an_address_is_not_passed_on_in_any_form() {
    let proxy = Mock::start(|call| match call.path.ends_with("/_ping") {
        true => Reply::ok(""),
        false => {
            let encoded = call.header("authorization").trim_start_matches("Basic ");
            Reply::status(500, format!("no route for {SECRET} or {encoded} today"))
        }
    })
    .await;
    let address = format!("http://ci:{SECRET}@{}", proxy.address);
    for (platform, key) in [("docker", "docker_host"), ("swarm", "docker_host"), ("nomad", "address")] {
        let outcome = Agent::new().collect(target("t", platform, json!({key: address}))).await;
        outcome.failed(&["no route for hidden or hidden"]);
    }
}

#[tokio::test]
async fn a_kubeconfig_s_token_is_not_passed_on_even_in_part() {
    for (message, shown) in [(format!("who is {SECRET}"), "who is hidden"), (with_cut(SECRET), "x hidden")] {
        let status = json!({"kind": "Status", "status": "Failure", "code": 500, "message": message});
        let api = Mock::start(move |_| Reply::status(500, &status)).await;
        let agent = Agent::new().file(".kube/config", kubeconfig(&api.url()));
        agent.collect(target("t", "kubernetes", json!({}))).await.failed(&[shown]);
    }
}

#[tokio::test]
async fn a_session_token_that_aws_echoes_is_not_passed_on() {
    let aws = Mock::start(|call| {
        let message = format!("who is {}", call.header("x-amz-security-token"));
        Reply::status(400, json!({"__type": "ClientException", "message": message}))
    })
    .await;
    let agent = Agent::with_aws(&aws).env("AWS_SESSION_TOKEN", SECRET);
    agent.collect(target("t", "ecs", json!({"region": "eu-west-1"}))).await.failed(&["who is hidden"]);
}

#[tokio::test]
async fn a_token_in_a_file_s_path_is_not_passed_on() {
    let site = Mock::start(|_| Reply::status(404, "")).await;
    let files = [format!("{}/share/{SECRET}/compose.yaml", site.url())];
    let outcome = Agent::new().collect(target("t", "compose", json!({"files": files}))).await;
    outcome.failed(&["/share/hidden/compose.yaml: 404"]);
}

#[tokio::test]
async fn an_error_does_not_show_how_much_of_a_guessed_secret_is_right() {
    let agent = Agent::new().env("NOMAD_TOKEN", "a-known-start-right");
    for guess in ["a-known-start-r", "a-known-start-w"] {
        let files = [format!("{guess}.yaml")];
        agent
            .collect(target("t", "compose", json!({"files": files})))
            .await
            .failed(&["cannot read hidden.yaml"]);
    }
}
