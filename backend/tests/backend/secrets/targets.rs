//! Sealing a target's secrets, and editing around their masks.

use goliash_server::settings::Settings;

use super::*;

fn compose() -> Value {
    let files = [
        format!("https://ci:zq7x@git.example/{PATH_TOKEN}/main/c.yaml?token=zq7x1"),
        "https://files.example/c.yaml?sig=zq7x2".to_owned(),
        "https://files.example/c.yaml?sig=zq7x3".to_owned(),
    ];
    json!({"files": files, "project": "", "variables": {"KEY": "zq7x4", "TAG": "1.3.0"}})
}

async fn world_with_secrets() -> World {
    let world = keyed_world().await;
    add_compose(&world, compose()).await.json();
    world
}

/// Reads the target as a listing shows it, changes its Compose settings and sends them back.
async fn edit(world: &World, change: impl FnOnce(&mut Value)) -> Reply {
    let mut settings = world.get("targets/files").await["settings"].take();
    change(&mut settings["compose"]);
    world.call("PATCH", "targets/files", json!({"settings": settings})).await
}

fn replace_in_first_file(compose: &mut Value, from: &str, to: &str) {
    compose["files"][0] = text(&compose["files"][0]).replace(from, to).into();
}

#[tokio::test]
async fn only_the_collector_and_an_admin_who_asks_get_a_target_s_secrets() {
    let world = world_with_secrets().await;
    for (platform, key) in [("nomad", "address"), ("docker", "docker_host"), ("swarm", "docker_host")] {
        let settings = json!({platform: {key: format!("https://ci:zq7x@gate.example/{PATH_TOKEN}")}});
        let target = json!({"name": platform, "environment": "dev", "platform": platform, "agent": "scout", "settings": settings});
        assert_eq!(
            world.post("targets", target).await["settings"][platform][key],
            "https://hidden@gate.example/hidden"
        );
    }
    assert_no_answer_has_one(&world).await;
    assert_no_table_has_one(&world).await;
    let other = world.another_server().await;
    assert_eq!(handed_out(&other).await, compose());
    assert_eq!(other.get("targets/files/settings").await["compose"], compose());

    let pasted = json!({"settings": {"credentials_ref": "glpat-zq7xaaaaaaaaaaaaaaaa"}});
    world.call("PATCH", "targets/prod", pasted).await.refused(400, "this is a token");
}

#[tokio::test]
async fn changing_one_setting_keeps_the_secrets_that_were_read_as_masks() {
    let (world, mut expected) = (world_with_secrets().await, compose());
    let position = world.position().await;
    edit(&world, |_| ()).await.json();
    world.patch("targets/files", json!({"settings": {"compose": compose()}})).await;
    assert_eq!(world.position().await, position);

    let changes: [fn(&mut Value); 6] = [
        |compose| compose["project"] = "shop".into(),
        |compose| compose["variables"]["TAG"] = "1.4.0".into(),
        |compose| compose["variables"]["NEW"] = "zq7x5".into(),
        |compose| replace_in_first_file(compose, "/main/", "/next/"),
        |compose| compose["files"].as_array_mut().unwrap().insert(0, "base.yaml".into()),
        |compose| drop(compose["variables"].as_object_mut().unwrap().remove("KEY")),
    ];
    for (count, change) in (1..).zip(changes) {
        edit(&world, change).await.json();
        change(&mut expected);
        assert_eq!((&handed_out(&world).await, world.position().await), (&expected, position + count));
    }
    assert_no_table_has_one(&world).await;
}

#[tokio::test]
async fn the_command_line_keeps_them_too() {
    let (world, mut expected) = (world_with_secrets().await, compose());
    let listed: Value =
        serde_json::from_str(&succeed(&mut goliash(&world.scratch, "target list -json")).await).unwrap();
    let mut settings =
        listed.as_array().unwrap().iter().find(|one| one["name"] == "files").unwrap()["settings"].clone();
    (settings["compose"]["project"], expected["project"]) = (json!("shop"), json!("shop"));
    // It has no key, and needs none for this.
    succeed(goliash(&world.scratch, "target set -name files -settings").arg(settings.to_string())).await;
    assert_eq!(handed_out(&world).await, expected);
}

#[tokio::test]
async fn a_mask_that_stands_for_nothing_or_for_another_host_s_secret_is_refused() {
    let world = world_with_secrets().await;
    for (from, to) in [
        ("git.example", "other.example"),
        ("git.example", "git.example:8443"),
        ("https", "http"),
        ("git.example", "files.example"),
        ("/main/", "/hidden/"),
    ] {
        let reply = edit(&world, |compose| replace_in_first_file(compose, from, to)).await;
        assert_eq!(reply.refused(400, "give the whole address").field.unwrap(), "settings.compose.files");
    }
    // Nothing tells which of the two that look alike is left.
    edit(&world, |compose| drop(compose["files"].as_array_mut().unwrap().pop()))
        .await
        .refused(400, "just one");
    edit(&world, |compose| compose["variables"]["RENAMED"] = "hidden".into()).await.refused(400, "RENAMED");
    let settings = world.get("targets/files").await["settings"].take();
    let copy = json!({"name": "copy", "environment": "dev", "platform": "compose", "settings": settings});
    world.call("POST", "targets", copy).await.refused(400, "no stored value");
    assert_eq!(handed_out(&world).await, compose());
}

#[tokio::test]
async fn with_the_wrong_key_a_target_fails_and_says_why_until_its_secrets_are_entered_again() {
    let right = world_with_secrets().await;
    let scratch = Scratch { location: right.scratch.location.clone(), folder: tempfile::tempdir().unwrap() };
    let settings = Settings { secret_key: Some("another key".to_owned()), ..Settings::default() };
    let wrong = World::on(scratch, settings, &right.admin, &right.agent).await;
    assert_eq!(handed_out(&wrong).await, Value::Null);
    wrong.heartbeat().await;
    let target = wrong.get("targets/files").await;
    assert!(
        target["status"] == "failing" && text(&target["last_error"]).contains("restore GOLIASH_SECRET_KEY")
    );
    assert_eq!(wrong.get("targets/files/settings").await, target["settings"]);
    assert!(Server::start(&right.scratch).await.log.contains("the target files is not collected"));

    edit(&wrong, |compose| compose["variables"]["TAG"] = "2".into())
        .await
        .refused(409, "enter them all again");
    wrong.patch("targets/files", json!({"poll_interval_seconds": 60})).await;
    assert_eq!(handed_out(&right).await, compose());

    wrong.patch("targets/files", json!({"settings": {"compose": compose()}})).await;
    assert_eq!(handed_out(&wrong).await, compose());
}
