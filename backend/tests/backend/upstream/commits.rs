//! From an image to its repository and commit.

use super::git_hosts::{github, sha};
use super::private::{handed, send};
use super::*;

const SOURCE: &str = "https://github.com/acme/api";
const PROMOTION: &str = "from_env=prod&to_env=staging";

pub async fn between(world: &World, query: &str) -> Value {
    world.get(&format!("commits?service=api&{query}")).await
}

/// A line each, such as `Fix it #12`. One that only `from` has starts with `-`.
pub fn listed(found: &Value) -> Vec<String> {
    let line = |commit: &Value| {
        let number = commit["pull_request"]["number"].as_u64().map(|number| format!(" #{number}"));
        format!(
            "{}{}{}",
            if commit["removed"] == true { "-" } else { "" },
            text(&commit["title"]),
            number.unwrap_or_default()
        )
    };
    found["commits"].as_array().unwrap().iter().map(line).collect()
}

pub async fn places(world: &World, commit: &str) -> Vec<String> {
    let line = |place: &Value| format!("{} {}", text(&place["environment"]), place["contains"]);
    world.get(&format!("where?commit={commit}")).await["places"]
        .as_array()
        .unwrap()
        .iter()
        .map(line)
        .collect()
}

/// Prod runs the first image with the digest 1, and staging the second with 2.
pub async fn promoting(internet: &Internet, git: &Mock, images: [&str; 2]) -> World {
    let world = internet.world(&[("GOLIASH_GITHUB_API_URL", &git.url())]).await;
    for (environment, image, seed) in [("prod", images[0], 1), ("staging", images[1], 2)] {
        world.report(environment, &[running("api", image).digest(seed)]).await;
    }
    world
}

#[tokio::test]
async fn labels_are_read_by_digest_once_and_only_when_someone_asks() {
    let (internet, git) = (Internet::start().await, Mock::start(github).await);
    let world = promoting(&internet, &git, ["acme/api:latest", "acme/api:latest"]).await;
    internet.publish("acme/api", "latest");
    internet.label("acme/api", 1, "https://ci:hunter2@github.com/acme/api.git", &sha(4));
    internet.label("acme/api", 2, "git@github.com:acme/API.git", &sha(6).to_uppercase());
    check(&world).await;
    assert_eq!(
        world.get("where?commit=c0ff005").await["unsearched"][0]["reason"],
        "The labels of an image on Docker Hub cost a pull, and are read only when the service is named."
    );
    assert_eq!(internet.calls("/blobs/"), 0);

    assert_eq!(listed(&between(&world, PROMOTION).await), ["Change 6", "Change 5"]);
    let position = world.position().await;
    let by_digest = format!("from=latest@{}&to={}", digest(2), &digest(1)[..19]);
    assert_eq!(listed(&between(&world, &by_digest).await), ["-Change 6", "-Change 5"]);
    check(&world).await;
    assert_eq!((internet.calls("/blobs/"), world.position().await), (2, position));
    let log = world.fetch("log/export").await.text;
    assert!(log.contains(&sha(4)) && !log.contains("hunter2") && !log.contains("Ann Author"));
}

#[tokio::test]
async fn labels_that_may_be_inherited_are_not_believed() {
    let (base, other) = ("https://github.com/acme/base", "https://git.test/acme/api");
    for (tags, labels, status, said) in [
        // Its own source, with the base image's revision.
        (["1.2.0", "1.4.0"], [(SOURCE, sha(9)), (SOURCE, sha(9))], "ahead", "has 2 commits"),
        (["latest", "latest"], [(SOURCE, sha(9)), (SOURCE, sha(9))], "unknown", "one revision"),
        (["1.2.0", "1.4.0"], [(base, sha(9)), (base, sha(9))], "unknown", "their base image's"),
        (["c0ff002", "c0ff004"], [(base, sha(8)), (base, sha(9))], "unknown", "may be its base image"),
        (["1.2.0", "1.4.0"], [(base, sha(2)), (SOURCE, sha(4))], "unknown", "different repositories"),
        (["1.2.0", "1.4.0"], [("", sha(2)), ("", sha(4))], "unknown", "has no label"),
        (
            ["1.2.0", "1.4.0"],
            [(other, sha(2)), (other, sha(4))],
            "unknown",
            "GOLIASH_GIT_HOSTS does not name it",
        ),
        (
            ["1.2.0", "1.4.0"],
            [("https://gitlab.com/acme/api", sha(2)), ("", sha(4))],
            "unknown",
            "GOLIASH_OFFLINE forbids",
        ),
        // A tag that names the revision bears it out.
        (
            ["1.2.0", "sha-c0ff009"],
            [(SOURCE, sha(9)), (SOURCE, sha(9))],
            "identical",
            "both at commit c0ff009",
        ),
    ] {
        let (internet, git) = (Internet::start().await, Mock::start(github).await);
        let images = tags.map(|tag| format!("ghcr.io/acme/api:{tag}"));
        let world = promoting(&internet, &git, [&images[0], &images[1]]).await;
        internet.publish("acme/api", &tags.join(" "));
        (1..)
            .zip(&labels)
            .for_each(|(seed, (source, revision))| internet.label("acme/api", seed, source, revision));
        let found = between(&world, PROMOTION).await;
        assert!(found["status"] == status && text(&found["summary"]).contains(said), "{said}: {found}");
        assert_eq!(git.count(|call| !call.path.starts_with("/repos/acme/api")), 0);

        set_policy(&world, "api", json!({"github": "acme/api"})).await;
        let is_known = between(&world, PROMOTION).await["status"] != "unknown";
        assert_eq!(is_known, tags[0] != "latest", "{said}");
    }
}

#[tokio::test]
async fn a_private_registry_s_labels_come_from_its_agent_also_with_no_upstream() {
    let (internet, git) = (Internet::start().await, Mock::start(github).await);
    let world = promoting(&internet, &git, ["harbor.test/api:2.0.0", "harbor.test/api:2.1.0"]).await;
    world.patch("services/api", json!({"upstream": "none"})).await;
    assert_eq!(handed(&world, &world.agent).await, [Value::Null; 0]);
    assert_eq!(between(&world, PROMOTION).await["status"], "pending");
    assert_eq!(handed(&world, &world.agent).await[0]["labels_of"], json!([digest(1), digest(2)]));

    // An agent of an earlier release lists the tags, and no more.
    let mut result = json!({"repository": "harbor.test/api", "tags": [{"name": "2.0.0"}, {"name": "2.1.0"}]});
    send(&world, &world.agent, json!([result])).await;
    assert!(
        text(&between(&world, PROMOTION).await["summary"])
            .contains("could not be read; name the Git repository")
    );

    let labels = |number| json!({"source": SOURCE, "revision": sha(number)});
    result["labels"] = json!({digest(1): labels(1), digest(2): labels(2), digest(3): labels(3)});
    send(&world, &world.agent, json!([result])).await;
    assert_eq!(listed(&between(&world, PROMOTION).await), ["Change 2"]);
    assert_eq!(handed(&world, &world.agent).await, [Value::Null; 0]);
    assert!(!world.fetch("log/export").await.text.contains(&sha(3)));
}

#[tokio::test]
async fn one_image_needs_no_host_and_a_bad_question_is_named() {
    let world = World::new().await;
    world.report("prod", &[service("api", "1.0.0", 1).digest(1)]).await;
    world.report("staging", &[service("api", "1.0.0-rc1", 1).digest(1)]).await;
    assert_eq!(
        between(&world, PROMOTION).await["summary"],
        "1.0.0 in prod and 1.0.0-rc1 in staging are one image."
    );
    for (query, cause) in [
        ("service=web&from=1&to=2", "there is no service"),
        ("service=api&from=1", "give `from` and `to`"),
        ("service=api&from=1&to=../x", "is no tag"),
        ("service=api&from_env=dev&to_env=prod", "does not run in both dev and prod"),
        ("service=api&from_env=qa&to_env=prod", "there is no environment"),
        ("service=api&component=db&from=1&to=2", "no program"),
    ] {
        world.fetch(&format!("commits?{query}")).await.refused(400, cause);
    }
    let saved = set_policy(&world, "api", json!({"github": "git@Git.Example.com:acme/api.git"})).await;
    assert_eq!(saved["version_policy"]["github"], "https://git.example.com/acme/api");
}

#[tokio::test]
async fn a_source_unlike_the_image_is_doubted_and_set_aside_if_it_describes_another_version() {
    for (version, status, said) in
        [("1.4.0", "ahead", "unlike the image"), ("24.04", "unknown", "may be its base image")]
    {
        let (internet, git) = (Internet::start().await, Mock::start(github).await);
        let world = internet.world(&[("GOLIASH_GITHUB_API_URL", &git.url())]).await;
        internet.publish("acme/web", "1.2.0 1.4.0");
        for (environment, tag, seed, version) in
            [("prod", "1.2.0", 1, None), ("staging", "1.4.0", 2, Some(version))]
        {
            world.report(environment, &[service("web", tag, 1).digest(seed)]).await;
            let annotations = json!({
                "org.opencontainers.image.source": SOURCE,
                "org.opencontainers.image.revision": sha(seed.into()),
                "org.opencontainers.image.version": version.unwrap_or(tag),
            });
            internet.serve(
                &format!("/v2/acme/web/manifests/{}", digest(seed)),
                200,
                json!({"annotations": annotations}),
            );
        }
        let found = world.get(&format!("commits?service=web&{PROMOTION}")).await;
        assert!(found["status"] == status && found.to_string().contains(said), "{found}");
    }
}
