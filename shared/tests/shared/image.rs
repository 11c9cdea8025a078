use goliash_shared::image::{ImageRef, ImageRefError, frozen, is_moving_tag, original_repository};
use serde_json::{Value, json};

#[test]
fn every_reference_case_parses_as_labelled() {
    let cases: Vec<Value> = include_str!("../cases/image-refs.jsonl")
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert_eq!(cases.len(), 44);
    for case in cases {
        let input = case["input"].as_str().unwrap();
        let got = match input.parse::<ImageRef>() {
            Ok(image) => json!({
                "input": input, "registry": image.registry, "repository": image.path,
                "tag": image.tag, "digest": image.digest,
            }),
            Err(_) => json!({"input": input, "error": true}),
        };
        assert_eq!(got, case);
    }
}

#[test]
fn every_spelling_of_a_hub_image_is_one_repository() {
    for text in
        ["redis", "Docker.io/redis:7", "registry-1.docker.io/redis", "registry.hub.docker.com/library/redis"]
    {
        assert_eq!(text.parse::<ImageRef>().unwrap().repository(), "docker.io/library/redis", "{text}");
    }
}

#[test]
fn a_host_known_only_by_its_capitals_never_becomes_a_hub_account() {
    assert_eq!("Vault/nginx".parse::<ImageRef>().unwrap().repository(), "VAULT/nginx");
}

#[test]
fn no_tag_means_latest_unless_a_digest_pins_the_image() {
    let digest = format!("sha256:{}", "a".repeat(64));
    assert_eq!("redis".parse::<ImageRef>().unwrap().effective_tag(), Some("latest"));
    assert_eq!(format!("redis@{digest}").parse::<ImageRef>().unwrap().effective_tag(), None);
    assert_eq!(digest.parse::<ImageRef>(), Err(ImageRefError::ImageId));
}

#[test]
fn moving_tags_are_whole_words_in_any_case() {
    assert!(["LATEST", "Stable", "slim"].into_iter().all(is_moving_tag));
    assert!(!["1.27-alpine", "latest-1", "16"].into_iter().any(is_moving_tag));
}

#[test]
fn a_copy_in_a_cache_names_its_original() {
    for (copy, original) in [
        ("harbor.corp/dockerhub/library/nginx", "docker.io/library/nginx"),
        ("harbor.corp/docker-remote/nginx", "docker.io/library/nginx"),
        ("harbor.corp/proxy/library/nginx", "docker.io/library/nginx"),
        ("123.dkr.ecr.eu-west-1.amazonaws.com/docker-hub/grafana/loki", "docker.io/grafana/loki"),
        ("123.dkr.ecr.eu-west-1.amazonaws.com/ecr-public/docker/library/redis", "docker.io/library/redis"),
        ("europe-docker.pkg.dev/shop/quay-io/argoproj/argocd", "quay.io/argoproj/argocd"),
        ("mirror.gcr.io/library/redis", "docker.io/library/redis"),
        ("nexus.corp:8443/cache/registry-1.docker.io/redis", "docker.io/library/redis"),
        ("zot.corp/quay.io/prometheus/node-exporter", "quay.io/prometheus/node-exporter"),
        ("zot.corp/k8s-proxy/ingress-nginx/controller", "registry.k8s.io/ingress-nginx/controller"),
        ("gitlab.corp/shop/dependency_proxy/containers/alpine", "docker.io/library/alpine"),
    ] {
        assert_eq!(original_repository(copy).as_deref(), Some(original), "{copy}");
    }
}

#[test]
fn an_ambiguous_name_is_no_copy() {
    for repository in [
        "docker.io/library/nginx",
        "harbor.corp/library/shop",
        "harbor.corp/k8s/operator",
        "harbor.corp/tools/dockerhub",
        "registry.corp/docker/tools/bot",
        "ghcr.io/quay/clair",
        "gcr.io/knative-releases/knative.dev/serving/cmd/webhook",
    ] {
        assert_eq!(original_repository(repository), None, "{repository}");
    }
}

#[test]
fn a_frozen_repository_says_where_its_releases_went() {
    let moved = frozen("k8s.gcr.io/ingress-nginx/controller").unwrap();
    assert_eq!(
        moved.to_string(),
        "The repository is frozen. Its releases moved to registry.k8s.io/ingress-nginx/controller."
    );
    let archive = frozen("docker.io/bitnamilegacy/redis").unwrap();
    assert_eq!((archive.moved_to, archive.formerly.as_deref()), (None, Some("docker.io/bitnami/redis")));
    assert_eq!(frozen("docker.io/library/centos").unwrap().moved_to, None);
    assert_eq!(frozen("docker.io/portainer/portainer-ce"), None);
}
