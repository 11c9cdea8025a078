use goliash_registry::Access;
use goliash_shared::protocol::{RegistryCheck, Resolved, RunningImage};
use serde_json::json;

use super::docker_registry::{ACCOUNT, DockerRegistry};
use super::{check_of, registries, tags};

#[tokio::test]
async fn every_tag_is_listed_directly_and_through_a_mirror() {
    let registry = DockerRegistry::start(false).await;
    let pushed = registry.push("library/api", &["1.0.0"]).await;
    for patch in 1..1199 {
        registry.link("library/api", &format!("1.0.{patch}"), &pushed.index);
    }
    registry.link("library/api", &format!("{}.sig", pushed.index.replace(':', "-")), &pushed.index);
    let registries =
        registries(&[("GOLIASH_REGISTRY_MIRRORS", &format!("docker.io=http://{}", registry.host))]);

    for repository in [&format!("{}/library/api", registry.host), "docker.io/library/api"] {
        let tags = tags(&registries, repository).await.unwrap();
        assert_eq!(tags.len(), 1199);
        assert!(tags.contains(&"1.0.1198".to_owned()));
    }
    let missing = tags(&registries, "docker.io/library/absent").await.unwrap_err();
    assert!(missing.refused && missing.to_string().contains("NAME_UNKNOWN"), "{missing}");
}

#[tokio::test]
async fn a_password_is_found_by_the_hosts_name_or_in_the_docker_config() {
    let registry = DockerRegistry::start(true).await;
    registry.push("acme/api", &["1.0.0"]).await;
    let repository = format!("{}/acme/api", registry.host);
    let variable = format!("GOLIASH_CREDENTIAL_{}", registry.host.replace(['.', ':'], "_"));
    let folder = tempfile::tempdir().unwrap();
    let config = json!({"auths": {&registry.host: {"username": ACCOUNT.0, "password": ACCOUNT.1}}});
    std::fs::write(folder.path().join("config.json"), format!("\u{feff}{config}\r\n")).unwrap();
    std::fs::write(folder.path().join(&registry.host), format!("{}:{}\r\n", ACCOUNT.0, ACCOUNT.1)).unwrap();
    let (folder, wrong) = (folder.path().to_str().unwrap(), (variable.as_str(), "reader:hunter2"));

    for variables in [&[("GOLIASH_CREDENTIALS_DIR", folder)][..], &[wrong, ("DOCKER_CONFIG", folder)]] {
        let registries = registries(variables);
        assert_eq!(tags(&registries, &repository).await.unwrap(), ["1.0.0"]);
        assert!(registries.check(&check_of(&repository), Access::Anonymous).await.unwrap_err().refused);
    }
    let error = tags(&registries(&[wrong]), &repository).await.unwrap_err().to_string();
    assert!(error.contains(&format!("the credential {}: 401", registry.host)), "{error}");
    assert!(error.contains("anonymous access: 401") && !error.contains("hunter2"), "{error}");
}

#[tokio::test]
async fn a_digest_resolves_to_its_release_whether_it_is_an_index_or_one_platform() {
    let registry = DockerRegistry::start(false).await;
    let old = registry.push("api", &["1.26.1", "1.26"]).await;
    let previous = registry.push("api", &["1.27.2"]).await;
    let new = registry.push("api", &["1.27.3", "1.27.3-bookworm", "1.27", "1", "latest"]).await;
    let cases = [
        (Some("latest"), &new.index, Some("1.27.3"), None),
        (Some("latest"), &old.platforms[1], Some("1.26.1"), Some(&old.index)),
        (Some("1.27"), &previous.index, Some("1.27.2"), None),
        (None, &new.platforms[0], Some("1.27.3"), Some(&new.index)),
        (Some("1.27.2"), &previous.platforms[0], None, Some(&previous.index)),
        (Some("1.27.2"), &previous.platforms[1], None, Some(&previous.index)),
    ];
    let image =
        |tag: Option<&str>, digest: &str| RunningImage { tag: tag.map(Into::into), digest: digest.into() };
    let mut resolve: Vec<_> = cases.iter().map(|(tag, digest, ..)| image(*tag, digest)).collect();
    resolve.push(image(Some("latest"), &format!("sha256:{}", "0".repeat(64))));
    let check = RegistryCheck {
        resolve,
        dates_of: vec!["1.26.1".into()],
        source_of: Some("1.27.3".into()),
        labels_of: vec![old.index.clone(), new.platforms[1].clone(), "1.27.2".into(), "absent".into()],
        ..check_of(&format!("{}/api", registry.host))
    };

    let result = registries(&[]).check(&check, Access::Anonymous).await.unwrap();

    assert_eq!(result.resolved.len(), cases.len() + 1);
    assert!(result.resolved.iter().any(|found| found.outdated && found.digest.ends_with("0000")));
    for (_, digest, tag, index) in cases {
        let expected = Resolved {
            digest: digest.clone(),
            tag: tag.map(Into::into),
            index: index.cloned(),
            outdated: false,
        };
        assert!(result.resolved.contains(&expected), "{expected:?} is not in {:#?}", result.resolved);
    }
    let dated = result.tags.iter().filter(|tag| tag.created_at.is_some()).collect::<Vec<_>>();
    assert_eq!(
        json!(dated),
        json!([{"name": "1.26.1", "digest": old.index, "created_at": "2024-05-06T07:08:09Z"}])
    );
    assert_eq!(result.source.as_deref(), Some("https://github.com/acme/api"));
    let revision = |reference: &str| result.labels[reference].revision.as_deref().unwrap();
    assert_eq!((result.labels.len(), revision(&old.index), revision("1.27.2")), (3, "1.26.1", "1.27.2"));
}
