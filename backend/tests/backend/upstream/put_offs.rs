use super::*;

#[tokio::test]
async fn one_put_off_covers_every_item_and_its_undo_takes_back_only_its_own() {
    let internet = Internet::start().await;
    let world = internet.world(&[]).await;
    internet.publish("acme/cd", "1.0.0 1.0.1 1.1.0");
    world.report("staging", &[running("server", "acme/cd:1.0.1")]).await;
    world.report("prod", &[running("server", "acme/cd:1.0.0"), running("repo", "acme/cd:1.0.0")]).await;
    check(&world).await;
    world.post("acknowledgements", json!({"service": "repo", "kind": "release", "for": "1d"})).await;
    assert_eq!(changes(&world, "title acknowledged").await, ["cd false"]);

    let new = json!({"change": changes(&world, "id").await[0], "until_version": "1.1.0"});
    let made = world.post("put-offs", new.clone()).await;
    assert_eq!(world.post("put-offs", new.clone()).await, made);
    assert_eq!(world.rows("updates", "acknowledged").await, ["true"; 3]);
    assert_eq!(changes(&world, "acknowledged put_offs/0/id").await, ["true 1"]);
    assert!(world.rows("audit", "action").await.contains(&"put off the update of".to_owned()));

    world.delete("put-offs/1").await;
    assert_eq!(world.rows("acknowledgements", "id").await, ["1"]);
    assert_eq!(changes(&world, "acknowledged").await, ["false"]);
    world.call("DELETE", "put-offs/1", Value::Null).await.refused(404, "no put-off");

    world.post("put-offs", new.clone()).await;
    internet.publish("acme/cd", "1.0.0 1.0.1 1.1.0 1.2.0");
    check(&world).await;
    assert_eq!(changes(&world, "acknowledged latest").await, ["false 1.2.0"]);
    world.call("POST", "put-offs", new).await.refused(400, "have a newer release");
}

#[tokio::test]
async fn an_entry_with_no_items_is_put_off_until_its_time_a_newer_release_or_an_end_of_life() {
    let internet = Internet::start().await;
    let world = internet.world(&[]).await;
    internet.publish("acme/proxy", "1.11.3 1.15.1");
    world.report("prod", &[proxied(&internet, "api", "shop", "1.11.3")]).await;
    check(&world).await;
    let is_put_off = async || changes(&world, "acknowledged").await == ["true"];

    world.post("put-offs", json!({"change": " Proxy ", "until_version": "1.15.1"})).await;
    assert!(is_put_off().await);
    assert_eq!(changes(&world.another_server().await, "acknowledged").await, ["true"]);
    internet.publish("acme/proxy", "1.11.3 1.15.1 1.15.2");
    check(&world).await;
    assert!(!is_put_off().await);

    world.post("put-offs", json!({"change": "docker.io/acme/proxy", "for": "7d"})).await;
    world.wait("6d");
    assert!(is_put_off().await);
    world.wait("1d");
    assert!(!is_put_off().await);

    world.post("put-offs", json!({"change": "proxy", "for": "30d"})).await;
    end_proxy(&internet);
    check(&world).await;
    assert!(!is_put_off().await);
    world.post("put-offs", json!({"change": "proxy", "for": "30d"})).await;
    assert!(is_put_off().await);
}

#[tokio::test]
async fn a_refused_put_off_changes_nothing() {
    let internet = Internet::start().await;
    let world = internet.world(&[]).await;
    internet.publish("acme/db", "1.0.0 1.1.0");
    world.report("prod", &["a", "b"].map(|name| running(name, "acme/db:1.0.0").label("team", name))).await;
    check(&world).await;
    let position = world.position().await;
    for (field, value, status, cause) in [
        ("for", Value::Null, 400, "say when it ends"),
        ("for", json!("0s"), 400, "not in the future"),
        ("until", json!("2027-01-01"), 400, "not both"),
        ("until_version", json!("1.0.5"), 409, "the newest version of a is 1.1.0"),
        ("change", json!("c"), 400, "no entry"),
        ("change", json!("docker.io/acme/db"), 400, "give an id: image:docker.io/acme/db:1.0:1.1.0:a, "),
    ] {
        let mut new = json!({"change": "a", "for": "1d"});
        new[field] = value;
        world.call("POST", "put-offs", new).await.refused(status, cause);
    }
    assert_eq!(world.position().await, position);
}
