use serde_json::json;

use super::*;
use crate::rig::{Mock, digest};

const SOURCE: &str = "org.opencontainers.image.source";
const REVISION: &str = "org.opencontainers.image.revision";

#[tokio::test]
async fn annotations_come_first_and_take_no_revision_from_another_source() {
    let registry = Mock::start(|call| {
        let config = json!({"digest": digest('c')});
        match call.path.rsplit('/').next().unwrap() {
            "list" => tag_list(&["annotated", "rebased", "plain"], &[]),
            "annotated" => Reply::ok(json!({"config": config, "annotations": {SOURCE: "https://ci:hunter2@git.test/a/b", REVISION: "own"}})),
            "rebased" => Reply::ok(json!({"config": config, "annotations": {SOURCE: "https://git.test/a/b"}})),
            "plain" => Reply::ok(json!({"config": config})),
            _ if call.path.contains("/blobs/") => Reply::ok(json!({"config": {"Labels": {SOURCE: "https://git.test/a/base", REVISION: "base"}}})),
            _ => Reply::status(404, ""),
        }
    })
    .await;
    let labels_of = ["annotated", "rebased", "plain", "../other", &digest('0')].map(str::to_owned).into();
    let check = RegistryCheck { labels_of, ..check_of("harbor.test/api") };
    let registries = registries(&[("GOLIASH_REGISTRY_MIRRORS", &format!("harbor.test={}", registry.url()))]);
    let labels = registries.check(&check, Access::Anonymous).await.unwrap().labels;
    let found: Vec<_> = labels.iter().map(|(tag, one)| json!([tag, one.source, one.revision])).collect();
    let own = "https://git.test/a/b";
    assert_eq!(
        json!(found),
        json!([
            ["annotated", own, "own"],
            ["plain", "https://git.test/a/base", "base"],
            ["rebased", own, null]
        ])
    );
    assert_eq!(registry.count(|call| call.path.contains("/blobs/")), 2);
}
