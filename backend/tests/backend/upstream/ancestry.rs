//! The order of commit hashes.

use super::commits::promoting;
use super::git_hosts::{github, sha};
use super::*;

const SOURCE: &str = "https://github.com/acme/api";

async fn behind(world: &World) -> Vec<String> {
    drifts(world).await.into_iter().filter(|drift| drift.contains(" env ")).collect()
}

#[tokio::test]
async fn ancestry_orders_commits_before_their_arrival_does_and_is_asked_once() {
    let (internet, git) = (Internet::start().await, Mock::start(github).await);
    let world =
        promoting(&internet, &git, ["ghcr.io/acme/api:sha-c0ff004", "ghcr.io/acme/api:sha-c0ff006"]).await;
    internet.publish("acme/api", "sha-c0ff004 sha-c0ff006");
    internet.label("acme/api", 1, SOURCE, &sha(4));
    internet.label("acme/api", 2, SOURCE, &sha(6));
    assert_eq!(behind(&world).await, [""; 0]);
    lead(&world).await;
    assert_eq!(behind(&world).await, ["api prod env sha-c0ff004 sha-c0ff006"]);

    let (position, calls) = (world.position().await, git.calls().len());
    world.wait("2h");
    goliash_server::checks::tick(&world.app).await.unwrap();
    assert_eq!((world.position().await, git.calls().len(), internet.calls("/blobs/")), (position, calls, 2));

    // Staging goes back to a commit that it has never run, which by its arrival would be the newest.
    world.report("staging", &[service("api", "sha-c0ff004", 1)]).await;
    world.report("staging", &[service("api", "sha-c0ff002", 1)]).await;
    assert_eq!(behind(&world).await, ["api prod env sha-c0ff004 sha-c0ff002"]);
    lead(&world).await;
    assert_eq!(behind(&world).await, [""; 0]);

    drop(git);
    assert!(world.call("POST", "rebuild", json!({"verify": true})).await.text.contains("\"identical\":true"));
}

#[tokio::test]
async fn no_pull_on_docker_hub_is_spent_on_labels_and_diverged_commits_have_no_order() {
    let (internet, git) = (Internet::start().await, Mock::start(github).await);
    let world = promoting(&internet, &git, ["acme/api:c0ff900", "acme/api:c0ff008"]).await;
    internet.publish("acme/api", "c0ff900 c0ff008");
    check(&world).await;
    assert_eq!((internet.calls("/manifests/sha256"), git.calls().len()), (0, 0));

    set_policy(&world, "api", json!({"github": "acme/api"})).await;
    lead(&world).await;
    assert!(world.fetch("log/export").await.text.contains("Diverged"));
    assert_eq!(behind(&world).await, [""; 0]);
}

#[tokio::test]
async fn two_builds_of_one_commit_are_still_ordered_by_their_arrival() {
    let (internet, git) = (Internet::start().await, Mock::start(github).await);
    let world = promoting(&internet, &git, ["ghcr.io/acme/api:blue-c0ff004"; 2]).await;
    set_policy(&world, "api", json!({"github": "acme/api"})).await;
    world.report("staging", &[service("api", "green-c0ff004", 1)]).await;
    lead(&world).await;
    assert!(world.fetch("log/export").await.text.contains("Same"));
    assert_eq!(behind(&world).await, ["api prod env blue-c0ff004 green-c0ff004"]);
}
