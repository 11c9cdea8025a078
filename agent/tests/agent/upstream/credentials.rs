use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use goliash_registry::Access;
use serde_json::json;

use super::{challenge, check_of, registries, reply, tag_list, tags};
use crate::rig::{Call, Mock};

fn basic(call: &Call) -> Option<String> {
    String::from_utf8(STANDARD.decode(call.header("authorization").strip_prefix("Basic ")?).ok()?).ok()
}

fn form(call: &Call, name: &str) -> String {
    url::form_urlencoded::parse(&call.body).find(|(key, _)| key == name).unwrap_or_default().1.into_owned()
}

/// A registry whose token server gives everyone a token, but a useful one only for `account`.
async fn registry(account: &'static str) -> Mock {
    Mock::start(move |call| match call.path.as_str() {
        "/oauth2/exchange" => reply(200, &[], json!({"refresh_token": "acr-refresh"})),
        "/token" => {
            let known = basic(call).as_deref() == Some(account) || form(call, "refresh_token") == account;
            reply(200, &[], json!({"token": if known { "granted" } else { "empty" }}))
        }
        _ if call.header("authorization") == "Bearer granted" => tag_list(&["1.0"], &[]),
        _ => challenge(call),
    })
    .await
}

fn docker_config(auths: serde_json::Value) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("config.json"), json!({"auths": auths}).to_string()).unwrap();
    folder
}

#[tokio::test]
async fn the_sources_are_tried_in_order_and_google_serves_only_its_own_hosts() {
    let registry = registry("nobody").await;
    let metadata = Mock::start(|call| match call.header("metadata-flavor") {
        "Google" => reply(200, &[], json!({"access_token": "from-google", "expires_in": 10})),
        _ => reply(403, &[], ""),
    })
    .await;
    let config = docker_config(json!({
        "europe-docker.pkg.dev": {"auth": STANDARD.encode("host:2")},
        "europe-docker.pkg.dev/acme": {"auth": STANDARD.encode("project:1")},
    }));
    let registries = registries(&[
        ("GOLIASH_REGISTRY_MIRRORS", &format!("europe-docker.pkg.dev={0},notgcr.io={0}", registry.url())),
        ("GOLIASH_CREDENTIAL_EUROPE_DOCKER_PKG_DEV", "named:0"),
        ("DOCKER_CONFIG", config.path().to_str().unwrap()),
        ("GCE_METADATA_HOST", &metadata.address.to_string()),
    ]);

    for repository in ["europe-docker.pkg.dev/acme/api", "notgcr.io/acme/api"] {
        assert!(tags(&registries, repository).await.unwrap_err().refused);
    }
    let calls = registry.calls();
    let tried: Vec<String> =
        calls.iter().filter(|one| one.path == "/token").map(|one| basic(one).unwrap_or_default()).collect();
    assert_eq!(tried, ["named:0", "project:1", "host:2", "oauth2accesstoken:from-google", "", ""]);
    assert_eq!(metadata.calls()[0].path, "/computeMetadata/v1/instance/service-accounts/default/token");
}

#[tokio::test]
async fn a_token_works_as_a_bearer_a_password_or_an_identity_token() {
    let config = docker_config(json!({"ghcr.io": {"username": "<token>", "identitytoken": "refresh-me"}}));
    for (account, variable) in [
        ("nobody", ("GOLIASH_CREDENTIAL_GHCR_IO", "granted")),
        ("token:ghp_1", ("GOLIASH_CREDENTIAL_GHCR_IO", "ghp_1")),
        ("refresh-me", ("DOCKER_CONFIG", config.path().to_str().unwrap())),
    ] {
        let registry = registry(account).await;
        let registries =
            registries(&[("GOLIASH_REGISTRY_MIRRORS", &format!("ghcr.io={}", registry.url())), variable]);
        assert_eq!(tags(&registries, "ghcr.io/acme/api").await.unwrap(), ["1.0"], "{account}");
    }
}

#[tokio::test]
async fn a_damaged_source_is_named_without_its_content_and_the_next_is_tried() {
    let registry = registry("nobody").await;
    let config = docker_config(json!({"ghcr.io": "hunter2"}));
    let mirror = format!("ghcr.io={}", registry.url());
    let registries = registries(&[
        ("GOLIASH_REGISTRY_MIRRORS", &mirror),
        ("DOCKER_CONFIG", config.path().to_str().unwrap()),
    ]);
    let error = tags(&registries, "ghcr.io/acme/api").await.unwrap_err().to_string();
    assert!(
        error.contains("is not a Docker config; anonymous access: 401") && !error.contains("hunter2"),
        "{error}"
    );
}

#[tokio::test]
async fn an_azure_identity_is_exchanged_and_its_rotating_file_read_again() {
    let registry = registry("00000000-0000-0000-0000-000000000000:acr-refresh").await;
    let azure = Mock::start(|_| reply(200, &[], json!({"access_token": "entra"}))).await;
    let file = tempfile::NamedTempFile::new().unwrap();
    let registries = registries(&[
        (
            "GOLIASH_REGISTRY_MIRRORS",
            &format!("acme.azurecr.io={0},acme.azurecr.io.test={0}", registry.url()),
        ),
        ("AZURE_AUTHORITY_HOST", &format!("{}/", azure.url())),
        ("AZURE_FEDERATED_TOKEN_FILE", file.path().to_str().unwrap()),
        ("AZURE_CLIENT_ID", "client"),
        ("AZURE_TENANT_ID", "tenant"),
    ]);

    for assertion in ["first\n", "second"] {
        std::fs::write(&file, assertion).unwrap();
        assert_eq!(tags(&registries, "acme.azurecr.io/api").await.unwrap(), ["1.0"]);
    }
    assert!(tags(&registries, "acme.azurecr.io.test/api").await.unwrap_err().refused);
    let (sign_ins, exchange) = (azure.calls(), &registry.calls()[0]);
    assert_eq!(
        sign_ins.iter().map(|one| form(one, "client_assertion")).collect::<Vec<_>>(),
        ["first", "second"]
    );
    assert_eq!(
        (sign_ins[0].path.as_str(), form(&sign_ins[0], "client_id")),
        ("/tenant/oauth2/v2.0/token", "client".into())
    );
    assert_eq!([form(exchange, "service"), form(exchange, "access_token")], ["acme.azurecr.io", "entra"]);
}

#[tokio::test]
async fn a_variable_serves_one_registry_though_others_spell_its_name_or_ask_for_it() {
    let (own, other) = (registry("me:hunter2").await, registry("me:hunter2").await);
    let mirrors =
        format!("registry.acme.test={},registry-acme.test={1},other.test={1}", own.url(), other.url());
    let registries = registries(&[
        ("GOLIASH_REGISTRY_MIRRORS", &mirrors),
        ("GOLIASH_CREDENTIAL_REGISTRY_ACME_TEST", "me:hunter2"),
    ]);
    assert_eq!(tags(&registries, "registry.acme.test/api").await.unwrap(), ["1.0"]);
    for repository in ["registry-acme.test/api", "other.test/api"] {
        let mut check = check_of(repository);
        check.credentials_ref = Some("registry.acme.test".to_owned());
        let error = registries.check(&check, Access::Credentials).await.unwrap_err().to_string();
        assert!(error.contains("set GOLIASH_HOSTS_FOR_REGISTRY_ACME_TEST="), "{error}");
    }
    assert_eq!(other.count(|call| basic(call).is_some()), 0);
}
