//! A credential goes only to its own hosts, whatever the server's configuration says.

use goliash_shared::protocol::CollectorHealth;
use serde_json::{Value, json};

use crate::rig::{Agent, CertificateAuthority, Mock, Reply, SECRET, Server, eventually, target};
use crate::transport::platforms;

const PINS: &str = ".local/state/goliash-agent/credential-hosts.json";

fn compose(credential: &str, sites: &[&str]) -> Value {
    let files: Vec<String> = sites.iter().map(|site| format!("{site}/compose.yaml")).collect();
    with_credential(target("t", "compose", json!({"files": files})), credential)
}

fn with_credential(mut target: Value, name: &str) -> Value {
    target["credentials_ref"] = json!(name);
    target
}

async fn run(agent: &Agent, server: &Server) -> bool {
    agent.run(&["-once", "-server", &server.mock.url()]).await
}

#[tokio::test]
async fn a_token_stays_with_the_host_of_its_first_use_under_every_spelling_and_platform() {
    let (own, other) = (Mock::start(platforms).await, Mock::start(platforms).await);
    for agent in [
        Agent::new().env("GOLIASH_CREDENTIAL_GIT_EU", SECRET),
        Agent::new().file("credentials/git-eu", SECRET),
    ] {
        agent.collect(compose("git-eu", &[&own.url()])).await.whole();
        let advice = format!("set GOLIASH_HOSTS_FOR_GIT_EU=\"{} {}\" on the agent", own.url(), other.url());
        for moved in [
            compose("git-eu", &[&other.url()]),
            compose("git-eu", &[&own.url(), &other.url()]),
            with_credential(target("t", "nomad", json!({"address": other.url()})), "git-eu"),
        ] {
            agent.collect(moved).await.failed(&["bound to the hosts of its first use", &advice]);
        }
        agent.collect(compose("Git.EU", &[&other.url()])).await.failed(&["Git.EU"]);
        agent.collect(compose("git-eu", &[&own.url()])).await.whole();
    }
    assert_eq!(other.calls().len(), 0);
}

#[tokio::test]
async fn the_operators_list_replaces_the_pin() {
    let (old, new) = (Mock::start(platforms).await, Mock::start(platforms).await);
    let agent = Agent::new().env("GOLIASH_CREDENTIAL_GIT", SECRET);
    agent.collect(compose("git", &[&old.url()])).await.whole();
    let agent = agent.file("credentials/git.hosts", format!("git.test\r\n{}\r\n", new.address));
    agent.collect(compose("git", &[&new.url()])).await.whole();
    agent.collect(compose("GIT", &[&old.url()])).await.failed(&["add that to", "git.hosts"]);
    let agent = agent.env("GOLIASH_HOSTS_FOR_GIT", format!("\"{} {}\"", old.url(), new.url()));
    agent.collect(compose("git", &[&old.url(), &new.url()])).await.whole();

    // It needs no data folder, and holds from the first configuration.
    let fresh = Agent::new().env("GOLIASH_CREDENTIAL_GIT", SECRET).env("GOLIASH_HOSTS_FOR_GIT", new.url());
    fresh.collect(compose("git", &[&old.url()])).await.failed(&["GOLIASH_HOSTS_FOR_GIT"]);
}

#[tokio::test]
async fn a_certificate_that_targets_share_is_pinned_to_all_of_them_and_to_no_later_one() {
    let ca = CertificateAuthority::new();
    let mut engines = Vec::new();
    for _ in 0..3 {
        engines.push(Mock::on(ca.listener(true).await, platforms));
    }
    let at = |platform: &str, field: &str, scheme: &str, index: usize| {
        let address = format!("{scheme}://{}", engines[index].address);
        target(&format!("t{index}"), platform, json!({field: address, "client_cert_ref": "client"}))
    };
    let agent = Agent::new().file("ca.pem", ca.pem()).env("GOLIASH_CA_FILE", "ca.pem");
    let agent = agent.file("credentials/client", ca.client_pem());
    let server =
        Server::start(vec![at("docker", "docker_host", "tcp", 0), at("nomad", "address", "https", 1)]).await;
    assert!(run(&agent, &server).await, "{}", agent.log());
    for later in [
        at("docker", "docker_host", "https", 2),
        at("swarm", "docker_host", "tcp", 2),
        at("nomad", "address", "https", 2),
    ] {
        agent.collect(later).await.failed(&["GOLIASH_HOSTS_FOR_CLIENT"]);
    }
    assert_eq!(engines[2].calls().len(), 0);
}

#[tokio::test]
async fn nomad_token_goes_to_nomad_addr_or_to_its_first_cluster() {
    let (own, other) = (Mock::start(platforms).await, Mock::start(platforms).await);
    let at = |address: &str| target("t", "nomad", json!({"address": address}));
    let agent = Agent::new().env("NOMAD_TOKEN", SECRET);
    agent.collect(at(&own.url())).await.whole();
    let advice = format!("GOLIASH_HOSTS_FOR_NOMAD_TOKEN=\"{} {}\" on the agent", own.url(), other.url());
    agent.collect(at(&other.url())).await.failed(&["\"NOMAD_TOKEN\" is not sent to", &advice]);

    let agent = Agent::new().env("NOMAD_TOKEN", SECRET).env("NOMAD_ADDR", own.url());
    assert!(run(&agent, &Server::start(Vec::new()).await).await);
    agent.collect(at(&other.url())).await.failed(&["GOLIASH_HOSTS_FOR_NOMAD_TOKEN"]);
    assert_eq!(other.calls().len(), 0);
    agent.env("NOMAD_ADDR", other.url()).collect(at("")).await.whole();
}

#[tokio::test]
async fn an_unused_credential_waits_a_day_for_its_target_and_one_named_after_a_host_for_none() {
    let site = Mock::start(platforms).await;
    let agent = ["old", "new", "ghcr.io"]
        .iter()
        .fold(Agent::new(), |agent, name| agent.file(&format!("credentials/{name}"), SECRET));
    assert!(run(&agent, &Server::start(Vec::new()).await).await);
    let mut pins: Value = serde_json::from_slice(&std::fs::read(agent.path(PINS)).unwrap()).unwrap();
    pins["OLD"]["first_seen_at"] = json!("2020-01-01T00:00:00Z");
    let agent = agent.file(PINS, pins.to_string());

    agent.collect(compose("old", &[&site.url()])).await.failed(&["unused", "GOLIASH_HOSTS_FOR_OLD"]);
    agent.collect(compose("ghcr.io", &[&site.url()])).await.failed(&["named after a host"]);
    assert_eq!(site.calls().len(), 0);
    agent.collect(compose("new", &[&site.url()])).await.whole();

    let agent = agent.file(PINS, "{");
    assert!(!run(&agent, &Server::start(Vec::new()).await).await);
    assert!(agent.log().contains("credential-hosts.json is damaged"));
}

#[tokio::test]
async fn a_running_agent_pins_a_credential_that_came_later_and_keeps_the_pin_without_its_file() {
    let (own, other) = (Mock::start(platforms).await, Mock::start(platforms).await);
    let (agent, server) = (Agent::new(), Server::start(Vec::new()).await);
    let _running = agent.spawn(&["-server", &server.mock.url()]);
    eventually("a heartbeat", || !server.state().heartbeats.is_empty()).await;
    let agent = agent.file("credentials/git", SECRET);
    let is = |health| server.status_of("t").is_some_and(|status| status.status == health);
    server.state().targets = vec![compose("git", &[&own.url()])];
    eventually("the first use", || is(CollectorHealth::Ok)).await;
    std::fs::remove_file(agent.path(PINS)).unwrap();
    server.state().targets = vec![compose("git", &[&other.url(), &other.url()])];
    eventually("the refusal", || is(CollectorHealth::Failing)).await;
    assert_eq!(other.calls().len(), 0);
}

#[tokio::test]
async fn a_token_does_not_follow_redirects_onto_another_site() {
    let ca = CertificateAuthority::new();
    let other = Mock::on(ca.listener(false).await, |call| match call.path.as_str() {
        "/first" => Reply::status(302, "").header("location", "/compose.yaml"),
        _ => platforms(call),
    });
    let location = format!("https://{}/first", other.address);
    let own = Mock::start(move |_| Reply::status(302, "").header("location", &location)).await;
    let agent = Agent::new().file("ca.pem", ca.pem()).env("GOLIASH_CA_FILE", "ca.pem");
    let agent = agent.env("GOLIASH_CREDENTIAL_GIT", SECRET).env("GOLIASH_OFFLINE_HOSTS", "127.0.0.1");
    agent.collect(compose("git", &[&own.url()])).await.whole();
    assert_eq!(own.calls()[0].header("authorization"), format!("Bearer {SECRET}"));
    assert_eq!((other.calls().len(), other.count(|call| !call.header("authorization").is_empty())), (2, 0));
}
