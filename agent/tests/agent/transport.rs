//! Private CAs, client certificates and proxies, for each of the HTTP clients in use.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};

use crate::rig::{Agent, Call, CertificateAuthority, Mock, Reply, SECRET, Server, assert_says, target};
use crate::{docker, kubernetes};

/// Every platform at one address.
pub fn platforms(call: &Call) -> Reply {
    match call.path.split('/').nth(1).unwrap() {
        "compose.yaml" => Reply::ok("services: {web: {image: 'web:1'}}"),
        "v1" => Reply::ok("[]"),
        "" | "2015-03-31" => Reply::ok("{}"),
        "api" | "apis" | "version" => kubernetes::cluster(call),
        _ => docker::engine(call),
    }
}

/// A target of each platform at `url`, with the number of its workloads.
fn targets(url: &str) -> [(Value, usize); 7] {
    [
        (target("t", "compose", json!({"files": [format!("{url}/compose.yaml")]})), 1),
        (target("t", "docker", json!({"docker_host": url})), docker::CONTAINERS.len()),
        (target("t", "swarm", json!({"docker_host": url})), 1),
        (target("t", "nomad", json!({"address": url})), 0),
        (target("t", "kubernetes", json!({})), kubernetes::ALL.len()),
        (target("t", "ecs", json!({"region": "eu-west-1"})), 0),
        (target("t", "lambda", json!({"region": "eu-west-1"})), 0),
    ]
}

fn agent_for(mock: &Mock, url: &str) -> Agent {
    Agent::with_aws(mock).env("AWS_ENDPOINT_URL", url).file(".kube/config", kubernetes::kubeconfig(url))
}

fn trusting(agent: Agent, ca: &CertificateAuthority) -> Agent {
    let pem = format!("\u{feff}{}", ca.pem().replace('\n', "\r\n"));
    agent.file("ca.pem", pem).env("GOLIASH_CA_FILE", "ca.pem")
}

/// Tunnels every CONNECT to `destination`, and keeps the requests.
async fn proxy(destination: SocketAddr) -> (SocketAddr, Arc<Mutex<Vec<String>>>) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (address, requests) = (listener.local_addr().unwrap(), Arc::new(Mutex::new(Vec::new())));
    let kept = Arc::clone(&requests);
    tokio::spawn(async move {
        loop {
            let (mut client, mut head) = (BufReader::new(listener.accept().await.unwrap().0), String::new());
            while client.read_line(&mut head).await.unwrap_or(0) > 2 {}
            kept.lock().unwrap().push(head.to_lowercase());
            tokio::spawn(async move {
                client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?;
                tokio::io::copy_bidirectional(&mut client, &mut TcpStream::connect(destination).await?).await
            });
        }
    });
    (address, requests)
}

#[tokio::test]
async fn every_platform_trusts_the_private_ca_only_when_told_to() {
    let ca = CertificateAuthority::new();
    let mock = Mock::on(ca.listener(false).await, platforms);
    let url = format!("https://{}", mock.address);
    let untrusted = targets(&url).map(|(target, _)| async {
        trusting(agent_for(&mock, &url), &CertificateAuthority::new())
            .collect(target)
            .await
            .failed(&["certificate"]);
    });
    futures::future::join_all(untrusted).await;
    assert_eq!(mock.calls().len(), 0);
    let agent = trusting(agent_for(&mock, &url), &ca);
    for (target, workloads) in targets(&url) {
        assert_eq!(agent.collect(target).await.whole().len(), workloads);
    }
}

#[tokio::test]
async fn every_platform_is_reached_through_the_proxy() {
    let ca = CertificateAuthority::new();
    let mock = Mock::on(ca.listener(false).await, platforms);
    let (proxy, requests) = proxy(mock.address).await;
    let url = "https://platform.test";
    let agent =
        trusting(agent_for(&mock, url), &ca).env("HTTPS_PROXY", format!("http://me:{SECRET}@{proxy}"));
    for (target, workloads) in targets(url) {
        assert_eq!(agent.collect(target).await.whole().len(), workloads);
        let requests = std::mem::take(&mut *requests.lock().unwrap());
        assert_says(&requests[0], &["connect platform.test:443", "proxy-authorization: basic"]);
    }
}

#[tokio::test]
async fn the_server_is_reached_through_the_proxy_under_a_private_ca() {
    let ca = CertificateAuthority::new();
    let server = Server::on(ca.listener(false).await, Vec::new());
    let (proxy, _) = proxy(server.mock.address).await;
    let agent = trusting(Agent::new(), &ca).env("https_proxy", format!("http://{proxy}"));
    assert!(agent.run(&["-once", "-server", "https://platform.test"]).await, "{}", agent.log());
    assert_eq!(server.state().heartbeats.len(), 1);
}

#[tokio::test]
async fn docker_and_nomad_present_a_client_certificate() {
    let ca = CertificateAuthority::new();
    let mock = Mock::on(ca.listener(true).await, platforms);
    let agent = trusting(Agent::new(), &ca)
        .file("credentials/client", ca.client_pem())
        .file("credentials/no-key", ca.pem());
    let (https, tcp) = (format!("https://{}", mock.address), format!("tcp://{}", mock.address));
    for (platform, field, address, workloads) in [
        ("nomad", "address", &https, 0),
        ("docker", "docker_host", &https, 2),
        ("swarm", "docker_host", &tcp, 1),
    ] {
        let with = |name: &str| target("t", platform, json!({field: address, "client_cert_ref": name}));
        assert_eq!(agent.collect(with("client")).await.whole().len(), workloads);
        agent.collect(with("no-key")).await.failed(&["no-key", "private key"]);
        agent.collect(with("")).await.failed(&[&mock.address.to_string()]);
    }
}

#[tokio::test]
async fn docker_without_tls_is_reached_through_the_proxy_with_the_password_in_its_address() {
    let proxy = Mock::start(docker::engine).await;
    let agent = Agent::new().env("HTTP_PROXY", format!("http://me:{SECRET}@{}", proxy.address));
    let settings = json!({"docker_host": "tcp://me:you@platform.test"});
    assert_eq!(agent.collect(target("t", "docker", settings)).await.whole(), docker::CONTAINERS);
    for call in proxy.calls() {
        assert_eq!(
            (call.header("host"), call.header("authorization")),
            ("platform.test:2375", "Basic bWU6eW91")
        );
        assert_says(call.header("proxy-authorization"), &["Basic "]);
    }
}

#[tokio::test]
async fn a_cluster_is_reached_through_its_kubeconfigs_socks_proxy() {
    let api = Mock::start(kubernetes::cluster).await;
    let (listener, destination) = (TcpListener::bind("127.0.0.1:0").await.unwrap(), api.address);
    let mut config: Value = serde_json::from_str(&kubernetes::kubeconfig("http://127.0.0.1:1")).unwrap();
    config["clusters"][0]["cluster"]["proxy-url"] =
        json!(format!("socks5://{}", listener.local_addr().unwrap()));
    tokio::spawn(async move {
        while let Ok((mut client, _)) = listener.accept().await {
            tokio::spawn(async move {
                // The greeting, then a request to connect to an IPv4 address.
                for (length, answer) in [(3, &[5, 0][..]), (10, &[5, 0, 0, 1, 0, 0, 0, 0, 0, 0])] {
                    client.read_exact(&mut vec![0; length]).await?;
                    client.write_all(answer).await?;
                }
                tokio::io::copy_bidirectional(&mut client, &mut TcpStream::connect(destination).await?).await
            });
        }
    });
    let agent = Agent::new().file(".kube/config", config.to_string());
    assert_eq!(agent.collect(target("t", "kubernetes", json!({}))).await.whole(), kubernetes::ALL);
}
