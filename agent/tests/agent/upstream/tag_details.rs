//! The digests and dates that a check asks for.

use goliash_registry::{Access, Registries};
use goliash_shared::protocol::RegistryCheck;
use serde_json::{Value, json};

use super::{check_of, registries, reply, tag_list};
use crate::rig::{Call, Mock, Reply, digest};

const API: &str = "docker.io/acme/api";

/// The tags `1` to `5` are indexes whose digests repeat that digit, each with an attestation listed first.
fn hub(call: &Call) -> Reply {
    let last = call.path.chars().last().unwrap();
    let own = |prefix: char| format!("sha256:{}{last}", prefix.to_string().repeat(63));
    if call.path.ends_with("/tags/list") {
        tag_list(&["1", "2", "3", "4", "5"], &[])
    } else if call.path.contains("/blobs/") {
        let created = match last {
            '1' => "1970-01-01T00:00:00Z",
            '2' => "0001-01-01T00:00:00Z",
            '3' => "1980-01-01T00:00:01Z",
            _ => "2024-05-06T07:08:09.000000001Z",
        };
        Reply::ok(json!({"created": created}))
    } else if call.path.contains("sha256:aaa") {
        Reply::ok(json!({"config": {"digest": own('c')}}))
    } else {
        let manifests = json!([{"digest": digest('e'), "platform": {"os": "unknown"}}, {"digest": own('a')}]);
        reply(200, &[("docker-content-digest", &digest(last))], json!({"manifests": manifests}))
    }
}

fn through(hub: &Mock) -> Registries {
    registries(&[("GOLIASH_REGISTRY_MIRRORS", &format!("docker.io={}", hub.url()))])
}

async fn ask(registries: &Registries, digests_of: &[&str], dates_of: &[&str]) -> Value {
    let owned = |tags: &[&str]| tags.iter().map(ToString::to_string).collect();
    let check = RegistryCheck { digests_of: owned(digests_of), dates_of: owned(dates_of), ..check_of(API) };
    json!(registries.check(&check, Access::Anonymous).await.unwrap().tags)
}

fn is_pull(call: &Call) -> bool {
    call.method == "GET" && !call.path.ends_with("/tags/list")
}

#[tokio::test]
async fn digests_cost_no_pull_even_where_the_registry_does_not_send_them() {
    let hub = Mock::start(|call| if call.path.ends_with("/2") { Reply::ok("") } else { hub(call) }).await;
    let tags = ask(&through(&hub), &["1", "2", "absent", "../x"], &[]).await;
    assert_eq!(
        tags.as_array().unwrap()[..3],
        [json!({"name": "1", "digest": digest('1')}), json!({"name": "2"}), json!({"name": "3"})]
    );
    assert_eq!((hub.count(is_pull), hub.calls().len()), (0, 3));
}

#[tokio::test]
async fn a_date_is_pulled_once_and_that_of_a_reproducible_build_is_ignored() {
    let hub = Mock::start(hub).await;
    let registries = through(&hub);
    for _ in 0..2 {
        let tags = ask(&registries, &[], &["1", "2", "3", "4"]).await;
        let dates: Value = tags.as_array().unwrap().iter().map(|tag| tag["created_at"].clone()).collect();
        assert_eq!(dates, json!([null, null, null, "2024-05-06T07:08:09Z", null]));
        assert_eq!(hub.count(is_pull), 4 * 3);
    }
}

#[tokio::test]
async fn one_check_pulls_few_images_and_the_next_goes_on() {
    let names: Vec<String> = (10..25).map(|number| number.to_string()).collect();
    let listed = names.clone();
    let hub = Mock::start(move |call| match call.path.rsplit('/').next().unwrap() {
        "list" => tag_list(&listed, &[]),
        tag => reply(200, &[("docker-content-digest", &format!("sha256:{tag:0>64}"))], "{}"),
    })
    .await;
    let (registries, names) = (through(&hub), names.iter().map(String::as_str).collect::<Vec<_>>());
    for pulls in [10, 15, 15] {
        ask(&registries, &[], &names).await;
        assert_eq!(hub.count(is_pull), pulls);
    }
}

#[tokio::test]
async fn a_used_up_pull_quota_costs_only_the_dates() {
    let hub =
        Mock::start(
            |call| if is_pull(call) { reply(429, &[("retry-after", "21600")], "") } else { hub(call) },
        )
        .await;
    let registries = through(&hub);
    for _ in 0..2 {
        assert_eq!(
            ask(&registries, &["4"], &["4", "5"]).await[3],
            json!({"name": "4", "digest": digest('4')})
        );
    }
    assert_eq!(hub.count(is_pull), 1);
}
