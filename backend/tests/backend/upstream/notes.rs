use super::*;

#[tokio::test]
async fn notes_come_from_the_images_source_when_first_looked_at_and_stay_out_of_the_log() {
    let internet = Internet::start().await;
    let world = internet.world(&[]).await;
    let source =
        json!({"annotations": {"org.opencontainers.image.source": "https://github.com/acme/Web.git"}});
    let release = json!({"tag_name": "v1.1.0", "body": "**Fast** <script>", "html_url": "javascript:go()", "published_at": "2026-08-01T10:00:00Z"});
    internet.publish("acme/web", "1.0.0-alpine 1.1.0-alpine");
    internet.serve("/v2/acme/web/manifests/1.1.0-alpine", 200, source);
    internet.serve("/repos/acme/Web/releases", 200, json!([release]));
    world.report("prod", &[running("web", "acme/web:1.0.0-alpine")]).await;
    check(&world).await;
    assert_eq!(
        internet.mock.count(|call| call.method == "GET"
            && !call.path.ends_with("/tags/list")
            && !call.path.starts_with("/eol/")),
        0
    );

    let position = world.position().await;
    let found = world.get("services/web/releases").await;
    let newest = &found["releases"][0];
    assert_eq!(newest["notes_html"], "<p><strong>Fast</strong> &lt;script&gt;</p>\n");
    assert_eq!((&newest["url"], text(&newest["published_at"])), (&Value::Null, "2026-08-01T10:00:00Z"));
    assert_eq!(found["releases"][1]["running_in"], json!(["prod"]));
    assert_eq!(world.another_server().await.get("services/web/releases").await, found);
    // The newest image is asked for its source and its date, and only the date is recorded.
    assert_eq!(
        (internet.calls("/manifests/1.1.0"), internet.calls("/repos/"), world.position().await),
        (3, 1, position + 1)
    );

    internet.publish("acme/web", "1.0.0-alpine 1.1.0-alpine 1.2.0-alpine");
    internet.serve("/repos/acme/Web/releases", 429, json!({}));
    check(&world).await;
    set_policy(&world, "web", json!({"github": "acme/Web", "changelog": "https://a.test/v{version}#{tag}"}))
        .await;
    let found = world.get("services/web/releases").await;
    assert!(text(&found["notice"]).contains("GOLIASH_GITHUB_TOKEN"), "{found}");
    assert_eq!(found["releases"][0]["url"], "https://a.test/v1.2.0#1.2.0-alpine");
    assert_eq!(found["releases"][1]["notes"], "**Fast** <script>");
}
