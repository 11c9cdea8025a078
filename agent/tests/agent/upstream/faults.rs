use std::time::{Duration, Instant};

use goliash_registry::{Access, Registries};
use goliash_shared::protocol::{RegistryCheck, RunningImage};
use serde_json::json;

use super::{challenge, reply, tag_list};
use super::{check_of, registries, tags};
use crate::rig::{Mock, Reply, digest, eventually};

const API: &str = "docker.io/acme/api";

fn through(hub: &Mock) -> Registries {
    let mirror = format!("docker.io={}", hub.url());
    registries(&[("GOLIASH_REGISTRY_MIRRORS", &mirror), ("GOLIASH_CREDENTIAL_DOCKER_IO", "me:hunter2")])
}

#[tokio::test]
async fn pages_are_followed_across_an_expired_token_with_no_pull() {
    let hub =
        Mock::start(|call| match (call.path.as_str(), call.header("authorization"), call.query("page")) {
            ("/token", ..) => {
                let token = format!("t{}", call.repeats);
                reply(200, &[], json!({"token": token, "access_token": token}))
            }
            (_, "Bearer t0", "") => {
                tag_list(&["1.0.0"], &[("link", r#"</x>; rel="prev", <?page=b>; rel="next""#)])
            }
            (_, "Bearer t1", "b") => tag_list(
                &[""; 0],
                &[("link", &format!("<http://{}{}?page=c>; rel=next", call.header("host"), call.path))],
            ),
            (_, "Bearer t1", "c") => tag_list(&["2.0.0", "not a tag"], &[]),
            _ => challenge(call),
        })
        .await;
    let result = through(&hub).check(&check_of(API), Access::Anonymous).await.unwrap();

    assert_eq!(result.tags.iter().map(|tag| &tag.name).collect::<Vec<_>>(), ["1.0.0", "2.0.0"]);
    let calls = hub.calls();
    assert_eq!((calls[1].query("service"), calls[1].query("scope")), ("stand-in", "repository:x:pull,list"));
    assert!(
        calls
            .iter()
            .all(|one| !one.path.contains("manifests") && !one.header("authorization").starts_with("Basic"))
    );
}

#[tokio::test]
async fn a_full_page_without_a_link_is_not_the_end() {
    let hub = Mock::start(|call| {
        let all = (0..250).map(|number| format!("1.{number:03}"));
        tag_list(&all.filter(|tag| tag.as_str() > call.query("last")).take(100).collect::<Vec<_>>(), &[])
    })
    .await;
    assert_eq!(tags(&through(&hub), API).await.unwrap().len(), 250);
}

#[tokio::test]
async fn an_endless_listing_is_cut_short() {
    let hub = Mock::start(|call| {
        let page: u32 = call.query("page").parse().unwrap_or(0);
        let tags: Vec<String> = (0..50_000).map(|number| format!("{page}.{number}")).collect();
        tag_list(&tags, &[("link", &format!("<?page={}>; rel=next", page + 1))])
    })
    .await;
    assert!(tags(&through(&hub), API).await.unwrap_err().to_string().contains("more than 500000 tags"));
    assert_eq!(hub.calls().len(), 11);
}

#[tokio::test]
async fn only_a_refusal_counts_as_private_and_part_of_a_list_is_no_list() {
    let hub =
        Mock::start(|call| match (call.path.split('/').nth(2).unwrap_or_default(), call.query("page")) {
            ("emptied", _) => reply(200, &[], r#"{"name": "emptied", "tags": null}"#),
            ("denied", _) => challenge(call),
            ("", _) => reply(403, &[], r#"{"errors":[{"code":"DENIED","message":"me:hunter2"}]}"#),
            ("portal", _) => reply(200, &[], "<html>Sign in</html>"),
            ("other", _) => reply(200, &[], "{}"),
            ("circle", _) | ("torn", "") => tag_list(&["1.0"], &[("link", "<?page=2>; rel=\"next\"")]),
            ("torn", _) => reply(404, &[], ""),
            _ => reply(500, &[], "<html>"),
        })
        .await;
    let registries = through(&hub);
    assert!(tags(&registries, "docker.io/emptied/api").await.unwrap().is_empty());
    for (name, refused, cause) in [
        ("denied", true, "403 Forbidden (DENIED)"),
        ("portal", false, "not a list of tags"),
        ("other", false, "not a list of tags"),
        ("circle", false, "circle"),
        ("torn", false, "a later page"),
        ("broken", false, "cannot read docker.io: it answered 500"),
    ] {
        let error = tags(&registries, &format!("docker.io/{name}/api")).await.unwrap_err();
        let text = error.to_string();
        assert!(
            error.refused == refused && text.contains(cause) && !text.contains("hunter2"),
            "{name}: {error:?}"
        );
    }
}

#[tokio::test]
async fn retry_after_is_kept_and_a_long_one_pauses_the_whole_host() {
    let hub = Mock::start(|call| match call.repeats {
        0 => reply(429, &[("retry-after", "1")], ""),
        1 => tag_list(&["1.0"], &[]),
        _ => reply(429, &[("retry-after", "Fri, 01 Jan 2100 00:00:00 GMT")], ""),
    })
    .await;
    let (registries, started) = (through(&hub), Instant::now());
    assert_eq!(tags(&registries, API).await.unwrap(), ["1.0"]);
    assert!(started.elapsed() >= Duration::from_secs(1));

    for repository in [API, "docker.io/acme/other"] {
        let error = tags(&registries, repository).await.unwrap_err();
        assert!(!error.refused && error.to_string().contains("rate limit"), "{error}");
    }
    assert_eq!(hub.calls().len(), 3);
}

#[tokio::test]
async fn a_stuck_host_gets_a_bounded_number_of_requests_and_delays_no_other() {
    let stuck = Mock::start(|_| Reply::never()).await;
    let well = Mock::start(|_| tag_list(&["1.0"], &[])).await;
    let mirrors = format!("docker.io={},quay.io={}", stuck.url(), well.url());
    let registries = registries(&[("GOLIASH_REGISTRY_MIRRORS", &mirrors)]);
    let names: Vec<String> = (0..40).map(|number| format!("docker.io/acme/api{number}")).collect();

    tokio::select! {
        _ = futures::future::join_all(names.iter().map(|name| tags(&registries, name))) => unreachable!(),
        () = async {
            eventually("the first requests", || stuck.calls().len() >= 12).await;
            assert_eq!(tags(&registries, "quay.io/acme/api").await.unwrap(), ["1.0"]);
        } => assert_eq!(stuck.calls().len(), 12),
    }
}

#[tokio::test]
async fn no_redirect_or_link_takes_a_credential_to_another_host() {
    let elsewhere = Mock::start(|call| match (call.path.as_str(), call.header("authorization")) {
        ("/token", _) => reply(200, &[], json!({"access_token": "public"})),
        (_, "Bearer public") => tag_list(&["1.0"], &[]),
        _ => challenge(call),
    })
    .await;
    let address = format!("{}/v2/moved/tags/list", elsewhere.url());
    let hub = Mock::start(move |call| match call.header("authorization") {
        "" => reply(401, &[("www-authenticate", "Basic realm=\"hub\"")], ""),
        _ if call.path.contains("linked") => {
            tag_list(&["0.1"], &[("link", &format!("<{address}>; rel=\"next\""))])
        }
        _ => reply(307, &[("location", &address)], ""),
    })
    .await;

    assert_eq!(tags(&through(&hub), API).await.unwrap(), ["1.0"]);
    assert!(
        tags(&through(&hub), "docker.io/acme/linked").await.unwrap_err().to_string().contains("another host")
    );
    let presented: Vec<String> =
        elsewhere.calls().iter().map(|call| call.header("authorization").to_owned()).collect();
    assert_eq!(presented, ["", "", "Bearer public"]);
}

#[tokio::test]
async fn resolving_an_index_pulls_nothing_and_a_vain_search_is_not_repeated() {
    let hub = Mock::start(move |call| {
        let Some((_, reference)) = call.path.split_once("/manifests/") else {
            return tag_list(&["1.0.1", "1.0.2", "1.0"], &[]);
        };
        let own = digest(reference.chars().last().unwrap());
        reply(
            200,
            &[("docker-content-digest", &own), ("content-type", "application/vnd.oci.image.index.v1+json")],
            "",
        )
    })
    .await;
    let resolve =
        ['1', '9'].map(|digit| RunningImage { tag: Some("1.0".into()), digest: digest(digit) }).into();
    let (registries, check) = (through(&hub), RegistryCheck { resolve, ..check_of(API) });

    for round in 1..=2 {
        let resolved = registries.check(&check, Access::Anonymous).await.unwrap().resolved;
        assert_eq!(resolved.iter().map(|one| one.tag.as_deref()).collect::<Vec<_>>(), [Some("1.0.1"), None]);
        assert_eq!((hub.count(|call| call.method == "HEAD"), hub.calls().len()), (5, 5 + round));
    }
}

#[tokio::test]
async fn a_tag_that_moves_with_no_new_release_outdates_its_image() {
    let hub = Mock::start(|call| {
        let own = match call.path.rsplit('/').next().unwrap() {
            "list" => return tag_list(&["17", "17.2"], &[]),
            "17.2" => digest('0'),
            "17" if call.repeats > 0 => digest('2'),
            _ => digest('1'),
        };
        let index = "application/vnd.oci.image.index.v1+json";
        reply(200, &[("docker-content-digest", &own), ("content-type", index)], "")
    })
    .await;
    let resolve = vec![RunningImage { tag: Some("17".into()), digest: digest('1') }];
    let (registries, check) = (through(&hub), RegistryCheck { resolve, ..check_of(API) });
    for expected in [json!([]), json!([{"digest": digest('1'), "outdated": true}])] {
        assert_eq!(json!(registries.check(&check, Access::Anonymous).await.unwrap().resolved), expected);
    }
}

#[tokio::test]
async fn offline_only_what_a_setting_names_may_be_contacted() {
    let registries = registries(&[
        ("GOLIASH_REGISTRY_MIRRORS", "quay.io=http://127.0.0.1:1"),
        ("GOLIASH_CREDENTIAL_HARBOR_TEST", "me:hunter2"),
    ]);
    for (repository, allowed) in [
        ("quay.io/acme/api", true),
        ("harbor.test/api", true),
        ("localhost:5000/api", true),
        ("docker.io/library/redis", false),
        ("other.test/api", false),
        ("123456789012.dkr.ecr.eu-west-1.amazonaws.com/api", false),
    ] {
        assert_eq!(registries.may_contact(repository).await, allowed, "{repository}");
    }
}
