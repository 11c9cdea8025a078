//! Which of a local image's digests is reported.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::docker::route;
use crate::rig::{Agent, Mock, Reply, digest, target};

/// An engine with one container of `postgres:17`, whose image a test can change.
struct Engine {
    mock: Mock,
    image: Arc<Mutex<Value>>,
}

impl Engine {
    async fn start() -> Self {
        let image = Arc::new(Mutex::new(Value::Null));
        let shared = Arc::clone(&image);
        let mock = Mock::start(move |call| {
            let image = shared.lock().unwrap();
            match route(call)[..] {
                ["containers", "json"] => Reply::ok(json!([
                    {"Id": "db", "Names": ["/db"], "Image": "postgres:17", "ImageID": image["Id"], "State": "running"},
                ])),
                ["images", _, "json"] => Reply::ok(&*image),
                _ => Reply::ok("OK"),
            }
        });
        Self { mock: mock.await, image }
    }

    /// The digest that a run of `agent` reports for `image`.
    async fn reported(&self, agent: &Agent, image: Value) -> Option<String> {
        *self.image.lock().unwrap() = image;
        let outcome = agent.collect(target("t", "docker", json!({"docker_host": self.mock.url()}))).await;
        assert_eq!(outcome.whole().len(), 1);
        outcome.workload("docker_container/db").containers[0].digest.clone()
    }
}

fn image(id: char, pulled_as: &str) -> Value {
    let digests: Vec<String> = pulled_as.chars().map(|digit| format!("postgres@{}", digest(digit))).collect();
    json!({"Id": digest(id), "RepoDigests": digests})
}

/// A registry in which `17` is the index `moving`, and `17.2` the index `release`.
async fn registry(moving: char, release: char) -> Mock {
    Mock::start(move |call| {
        let found = match call.path.rsplit('/').next().unwrap() {
            "list" => return Reply::ok(json!({"tags": ["17", "17.2"]})),
            "17" => digest(moving),
            "17.2" => digest(release),
            own => own.to_owned(),
        };
        let index = Reply::ok("").header("content-type", "application/vnd.oci.image.index.v1+json");
        index.header("docker-content-digest", &found)
    })
    .await
}

#[tokio::test]
async fn the_containerd_store_gives_the_digest_of_an_image_whose_tag_has_moved() {
    let mut untagged = image('d', "");
    untagged["Descriptor"] = json!({"digest": digest('d')});
    let engine = Engine::start().await;
    assert_eq!(engine.reported(&Agent::new(), untagged).await, Some(digest('d')));
    // On the classic store the id is no digest of the registry's.
    assert_eq!(engine.reported(&Agent::new(), image('d', "")).await, None);
}

#[tokio::test]
async fn of_several_digests_the_one_that_the_registry_still_names_is_reported_with_no_pull() {
    let engine = Engine::start().await;
    for (moving, release, expected) in [('b', 'c', 'b'), ('f', 'c', 'c'), ('f', 'e', 'a')] {
        let hub = registry(moving, release).await;
        let agent = Agent::new().env("GOLIASH_REGISTRY_MIRRORS", format!("docker.io={}", hub.url()));
        assert_eq!(engine.reported(&agent, image('1', "cab")).await, Some(digest(expected)));
        assert_eq!(hub.count(|call| call.method == "GET" && call.path.contains("manifests")), 0);
    }
}

#[tokio::test]
async fn an_image_keeps_its_digest_across_pulls_and_restarts_until_it_is_replaced() {
    let (engine, agent) = (Engine::start().await, Agent::new());
    for (id, pulled_as, expected) in [('1', "b", 'b'), ('1', "ab", 'b'), ('1', "", 'b'), ('2', "c", 'c')] {
        assert_eq!(
            engine.reported(&agent, image(id, pulled_as)).await,
            Some(digest(expected)),
            "{pulled_as}"
        );
    }
}
