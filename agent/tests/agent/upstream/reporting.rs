//! The agent program checks the repositories in its configuration.

use std::sync::{Arc, Mutex};

use goliash_shared::protocol::{RegistryResult, RegistryResults};
use serde_json::{Value, json};

use super::tag_list;
use crate::rig::{Agent, Mock, Reply, SECRET, Server, assert_says, digest, eventually};

/// A server that asks for `registries`, and turns the first results away.
async fn server(registries: Value) -> (Server, Arc<Mutex<Vec<RegistryResult>>>) {
    let (server, results) = (Server::start(Vec::new()).await, Arc::<Mutex<Vec<RegistryResult>>>::default());
    ask(&server, &results, registries);
    (server, results)
}

fn ask(server: &Server, results: &Arc<Mutex<Vec<RegistryResult>>>, registries: Value) {
    let results = Arc::clone(results);
    server.fail(move |call, _| match call.path.as_str() {
        "/agent/v1/config" => {
            Some(Reply::ok(json!({"targets": [], "heartbeat_interval_seconds": 1, "registries": registries})))
        }
        "/agent/v1/registry-results" if call.repeats == 0 => Some(Reply::status(503, "")),
        "/agent/v1/registry-results" => {
            assert!(!String::from_utf8_lossy(&call.body).contains(SECRET));
            results
                .lock()
                .unwrap()
                .extend(serde_json::from_slice::<RegistryResults>(&call.body).unwrap().results);
            Some(Reply::status(202, ""))
        }
        _ => None,
    });
}

#[tokio::test]
async fn results_outlast_an_outage_and_a_hung_registry_and_come_again_on_request() {
    let hung = Mock::start(|_| Reply::never()).await;
    let harbor = Mock::start(|call| match call.header("authorization") == format!("Bearer {SECRET}") {
        true => tag_list(&["1.0", "nightly"], &[]),
        false => Reply::status(401, ""),
    })
    .await;
    let entries = |requested_at: Value| {
        let api = json!({"repository": "harbor.test/api", "resolve": null, "requested_at": requested_at});
        json!([{"repository": "hung.test/api"}, api])
    };
    let (server, results) = server(entries(Value::Null)).await;
    let agent = Agent::new()
        .env("GOLIASH_REGISTRY_MIRRORS", format!("hung.test={},harbor.test={}", hung.url(), harbor.url()))
        .file("credentials/harbor.test", SECRET);
    let _running = agent.spawn(&["-server", &server.mock.url()]);

    eventually("a result", || results.lock().unwrap().len() == 1).await;
    ask(&server, &results, entries(json!("2026-01-01")));
    eventually("the result asked for", || results.lock().unwrap().len() == 2).await;

    let result = json!(results.lock().unwrap()[1]);
    assert_eq!(
        result,
        json!({"repository": "harbor.test/api", "tags": [{"name": "1.0"}, {"name": "nightly"}]})
    );
    assert_eq!(harbor.calls().len(), 2, "{}", agent.log());
}

#[tokio::test]
async fn ecr_is_listed_in_the_hosts_account_and_region_with_the_named_profile() {
    let aws = Mock::start(|call| {
        let image = |tag: &str, digit: char| json!({"imageTag": tag, "imageDigest": digest(digit)});
        match (call.json()["repositoryName"].as_str().unwrap(), call.json()["nextToken"].as_str()) {
            _ if call.header("x-amz-target").ends_with("BatchGetImage") => {
                let manifests = json!({"manifests": [{"digest": digest('a')}]});
                Reply::ok(json!({"images": [{"imageManifest": manifests.to_string()}]}))
            }
            ("team/api", None) => Reply::ok(
                json!({"imageIds": [image("latest", '2'), image("1.0.1", '1')], "nextToken": "more"}),
            ),
            ("team/api", Some(_)) => Reply::ok(json!({"imageIds": [image("1.0.2", '2')]})),
            _ => Reply::status(
                400,
                json!({"__type": "RepositoryNotFoundException", "message": "No such repository"}),
            ),
        }
    })
    .await;
    let host = "123456789012.dkr.ecr.eu-north-1.amazonaws.com";
    let resolve = json!([{"tag": "latest", "digest": digest('1')}, {"digest": digest('a')}]);
    let entries = json!([{"repository": format!("{host}/absent")}, {"repository": format!("{host}/team/api"), "resolve": resolve}]);
    let (server, results) = server(entries).await;
    let agent = Agent::with_aws(&aws).file(&format!("credentials/{host}"), "images").file(
        ".aws/credentials",
        format!("[images]\naws_access_key_id=IMAGESKEY\naws_secret_access_key={SECRET}"),
    );

    assert!(agent.run(&["-once", "-server", &server.mock.url()]).await, "{}", agent.log());

    let results = results.lock().unwrap();
    assert_says(results[0].error.as_deref().unwrap(), &["RepositoryNotFoundException"]);
    assert_eq!(results[1].tags.iter().map(|tag| &tag.name).collect::<Vec<_>>(), ["1.0.1", "1.0.2", "latest"]);
    let platform = json!({"digest": digest('a'), "tag": "1.0.2", "index": digest('2')});
    assert_eq!(json!(results[1].resolved), json!([platform, {"digest": digest('1'), "tag": "1.0.1"}]));
    for call in aws.calls() {
        assert_eq!(call.json()["registryId"], "123456789012");
        assert_says(call.header("authorization"), &["IMAGESKEY", "/eu-north-1/ecr/"]);
    }
}

#[tokio::test]
async fn a_tag_that_is_newly_asked_about_is_checked_at_once() {
    let harbor = Mock::start(|_| tag_list(&["1.0"], &[("docker-content-digest", &digest('1'))])).await;
    let (server, results) = server(json!([{"repository": "harbor.test/api"}])).await;
    let agent = Agent::new().env("GOLIASH_REGISTRY_MIRRORS", format!("harbor.test={}", harbor.url()));
    let _running = agent.spawn(&["-server", &server.mock.url()]);
    eventually("a result", || results.lock().unwrap().len() == 1).await;

    for (index, list) in [(1, "digests_of"), (2, "dates_of")] {
        ask(&server, &results, json!([{"repository": "harbor.test/api", list: ["1.0"]}]));
        eventually(list, || results.lock().unwrap().len() > index).await;
        assert_eq!(results.lock().unwrap()[index].tags[0].digest, Some(digest('1')));
    }
    ask(&server, &results, json!([{"repository": "harbor.test/api", "labels_of": ["1.0"]}]));
    eventually("labels", || results.lock().unwrap().iter().any(|result| result.labels.contains_key("1.0")))
        .await;
}

#[tokio::test]
async fn ecr_gives_push_times_and_its_throttling_is_not_taken_for_a_missing_right() {
    let aws = Mock::start(|call| {
        let refusal = |code: &str| Reply::status(400, json!({"__type": code}));
        let is_allowed = call.json()["repositoryName"] == "throttled";
        match call.header("x-amz-target").rsplit('.').next().unwrap() {
            "ListImages" => {
                let images = ["1", "1.0.2"].map(|tag| json!({"imageTag": tag, "imageDigest": digest('2')}));
                Reply::ok(json!({"imageIds": images}))
            }
            _ if !is_allowed => refusal("AccessDeniedException"),
            "DescribeImages" => Reply::ok(json!({"imageDetails": [{"imagePushedAt": 1_700_000_000}]})),
            _ => refusal("ThrottlingException"),
        }
    })
    .await;
    let entries = ["denied", "throttled"].map(|name| {
        json!({
            "repository": format!("123456789012.dkr.ecr.eu-north-1.amazonaws.com/{name}"),
            "resolve": [{"tag": "1", "digest": digest('a')}], "dates_of": ["1.0.2"],
        })
    });
    let (server, results) = server(json!(entries)).await;
    let agent = Agent::with_aws(&aws);
    assert!(agent.run(&["-once", "-server", &server.mock.url()]).await, "{}", agent.log());

    let results = results.lock().unwrap();
    let answers: Vec<Value> =
        results.iter().map(|one| json!([one.resolved, one.tags[1].created_at])).collect();
    assert_eq!(
        answers,
        [json!([[{"digest": digest('a'), "outdated": true}], null]), json!([[], "2023-11-14T22:13:20Z"])]
    );
}

#[tokio::test]
async fn ecr_gives_an_image_s_labels_from_its_storage() {
    let config = json!({"config": {"Labels": {"org.opencontainers.image.revision": "a41c9e0"}}});
    let storage = Mock::start(move |_| Reply::ok(&config)).await;
    let url = storage.url();
    let aws = Mock::start(move |call| match call.header("x-amz-target").rsplit('.').next().unwrap() {
        "ListImages" => Reply::ok(json!({"imageIds": [{"imageTag": "1.0.0", "imageDigest": digest('1')}]})),
        "BatchGetImage" => Reply::ok(
            json!({"images": [{"imageManifest": json!({"config": {"digest": digest('c')}}).to_string()}]}),
        ),
        _ => Reply::ok(
            json!({"downloadUrl": format!("{url}/{}", call.json()["layerDigest"].as_str().unwrap())}),
        ),
    })
    .await;
    let repository = "123456789012.dkr.ecr.eu-north-1.amazonaws.com/api";
    let (server, results) = server(json!([{"repository": repository, "labels_of": [digest('1')]}])).await;
    let agent = Agent::with_aws(&aws);
    assert!(agent.run(&["-once", "-server", &server.mock.url()]).await, "{}", agent.log());

    assert_eq!(results.lock().unwrap()[0].labels[&digest('1')].revision.as_deref(), Some("a41c9e0"));
    assert_eq!(
        storage.count(|call| call.path.ends_with(&digest('c')) && call.header("authorization").is_empty()),
        1
    );
}
