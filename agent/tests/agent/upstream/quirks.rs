//! Where real registries depart from the specification.

use goliash_registry::Registries;
use serde_json::json;

use super::{registries, reply, tag_list, tags};
use crate::rig::{Mock, assert_says, self_signed};

const API: &str = "corp.test/docker/api";
const LIST: &str = "/v2/docker/api/tags/list";

fn through(registry: &Mock) -> Registries {
    registries(&[("GOLIASH_REGISTRY_MIRRORS", &format!("corp.test={}", registry.url()))])
}

#[tokio::test]
async fn a_link_with_the_wrong_path_gives_its_query_to_the_path_that_answered() {
    // Artifactory's, then Nexus's.
    for path in ["/v2/api/tags/list", "http://127.0.0.1:1/repository/hub/v2/docker/api/tags/list"] {
        let registry = Mock::start(move |call| match (call.path.as_str(), call.query("last")) {
            (LIST, "") => tag_list(&["1.0"], &[("link", &format!("<{path}?last=1.0>; rel=\"next\""))]),
            (LIST, "1.0") => tag_list(&["2.0"], &[]),
            _ => reply(404, &[], ""),
        })
        .await;
        assert_eq!(tags(&through(&registry), API).await.unwrap(), ["1.0", "2.0"]);
    }
}

#[tokio::test]
async fn a_405_ends_the_list_only_for_a_page_that_was_guessed() {
    let page: Vec<String> = (0..50).map(|number| format!("1.{number}")).collect();
    let linked = [("link", "<?last=token>; rel=next")];
    for (links, status, expected) in [(0, 405, Some(50)), (0, 500, None), (1, 405, None)] {
        let page = page.clone();
        let registry = Mock::start(move |call| match call.query("last") {
            "" => tag_list(&page, &linked[..links]),
            _ => reply(status, &[], ""),
        })
        .await;
        assert_eq!(tags(&through(&registry), API).await.ok().map(|tags| tags.len()), expected);
    }
}

#[tokio::test]
async fn a_self_signed_certificate_is_trusted_if_it_is_in_the_ca_file_in_date_and_for_that_host() {
    let (_, other) = self_signed("127.0.0.1", 2999).await;
    for (name, last_year, is_listed, failure) in [
        ("127.0.0.1", 2999, true, None),
        ("127.0.0.1", 2999, false, Some("invalid peer certificate")),
        ("127.0.0.1", 2020, true, Some("expired")),
        ("other.test", 2999, true, Some("not valid for name")),
    ] {
        let (listener, own) = self_signed(name, last_year).await;
        let registry = Mock::on(listener, |_| tag_list(&["1.0"], &[]));
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, if is_listed { &own } else { &other }).unwrap();
        let registries = registries(&[("GOLIASH_CA_FILE", file.path().to_str().unwrap())]);
        let listed = tags(&registries, &format!("{}/api", registry.address)).await;
        match failure {
            None => assert_eq!(listed.unwrap(), ["1.0"]),
            Some(cause) => assert_says(&listed.unwrap_err().to_string(), &[cause]),
        }
    }
}

#[tokio::test]
async fn offline_a_token_server_on_another_host_needs_to_be_named() {
    // It is the proxy too, so that the other host is on loopback.
    let gitlab = Mock::start(|call| match (call.header("host"), call.header("authorization")) {
        ("gitlab.test", _) => reply(200, &[], json!({"token": "granted"})),
        (_, "Bearer granted") => tag_list(&["1.0"], &[]),
        _ => reply(401, &[("www-authenticate", r#"Bearer realm="http://gitlab.test/jwt/auth""#)], ""),
    })
    .await;
    let (proxy, mirror) = (gitlab.url(), format!("corp.test={}", gitlab.url()));
    let allowing = |hosts: &str| {
        registries(&[
            ("HTTP_PROXY", &proxy),
            ("GOLIASH_REGISTRY_MIRRORS", &mirror),
            ("GOLIASH_OFFLINE_HOSTS", hosts),
        ])
    };
    let error = tags(&allowing("other.test"), API).await.unwrap_err().to_string();
    assert_says(&error, &["forbids gitlab.test; name it in GOLIASH_OFFLINE_HOSTS"]);
    assert_eq!(gitlab.calls().len(), 1);
    assert_eq!(tags(&allowing("other.test, GitLab.test"), API).await.unwrap(), ["1.0"]);
    assert!(allowing("*.corp.test").may_contact("registry.corp.test:5050/api").await);
}
