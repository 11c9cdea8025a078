use goliash_shared::image::{ImageRef, ImageRefError, is_moving_tag};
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
