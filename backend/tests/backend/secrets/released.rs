//! What an earlier release let into the log and the tables.

use goliash_core::log::event::*;
use goliash_core::log::published::{PolicyDefinition, UpstreamEvent};
use goliash_core::state::Row;
use goliash_server::settings::Settings;
use goliash_server::target_secrets::seal_stored;
use uuid::Uuid;

use super::*;

const IMAGE: &str = "ci:zq7x@registry.acme.io/web:1";

fn compose() -> Value {
    let file = format!("https://git.example/{PATH_TOKEN}/c.yaml");
    json!({"files": [file], "project": "", "variables": {"KEY": "zq7x"}})
}

async fn id_of(world: &World, target: &str) -> Uuid {
    text(&world.get(&format!("targets/{target}")).await["id"]).parse().unwrap()
}

fn put(id: &str, name: &str, namespace: &str, image: Image, labels: &[(&str, &str)]) -> WorkloadChange {
    WorkloadChange::Put(Workload {
        id: id.to_owned(),
        kind: "deployment".to_owned(),
        name: name.to_owned(),
        namespace: Some(namespace.to_owned()),
        labels: labels.iter().map(|(key, value)| ((*key).to_owned(), (*value).to_owned())).collect(),
        desired_replicas: None,
        containers: vec![Container { name: name.to_owned(), image, running: 1 }],
    })
}

/// The target `files`, with its secrets in plain text.
async fn plant_target(world: &World) -> Uuid {
    add_compose(world, json!({})).await.json();
    let (id, mut write) = (id_of(world, "files").await, world.app.store.write().await.unwrap());
    write.put(id, Row::Settings(serde_json::from_value(json!({"compose": compose()})).unwrap()));
    write.commit().await.unwrap();
    id
}

async fn plant_events(world: &World) {
    let (files, prod) = (plant_target(world).await, id_of(world, "prod").await);
    let definition = TargetDefinition {
        name: "files".to_owned(),
        platform: "compose".to_owned(),
        environment: 3,
        agent: world.app.store.state().estate.targets[&files].agent,
        poll_interval_seconds: 300,
        settings: json!({"compose": {"files": compose()["files"]}}).to_string(),
    };
    let unreadable =
        Image { repository: IMAGE.to_owned(), tag: None, digest: None, form: ImageForm::Unreadable };
    let tagged = Image {
        repository: "ghcr.io/acme/api".to_owned(),
        tag: Some("1".to_owned()),
        digest: None,
        form: ImageForm::Tagged,
    };
    let project = PATH_TOKEN.to_lowercase();
    let labels = [("com.docker.compose.project", &*project), ("goliash.service", "db")];
    let snapshot =
        |target, changes| Event::SnapshotChanged { target, collected_at: T0, complete: true, changes };
    let changelog = Some("https://acme.io/{version}?token=zq7x".to_owned());
    let (kind, service) = ("image_repo".to_owned(), Some("web".to_owned()));
    let events = [
        Event::TargetSet { id: files, definition },
        snapshot(
            files,
            vec![put(&format!("compose_service/{project}/db"), "db", &project, tagged.clone(), &labels)],
        ),
        snapshot(
            prod,
            vec![
                put(
                    "api",
                    "api",
                    "shop",
                    tagged,
                    &[("goliash.service", "api"), ("owner", "jo@zq7x.example")],
                ),
                put("web", "web", "shop", unreadable, &[]),
            ],
        ),
        Event::RuleAdded { id: 1, kind, pattern: regex::escape(IMAGE), service, priority: 100 },
        Event::ServiceOwnerSet { service: "web".to_owned(), owner: Some("al@zq7x.example".to_owned()) },
        Event::Upstream(UpstreamEvent::PolicySet {
            service: "api".to_owned(),
            policy: PolicyDefinition { changelog, ..Default::default() },
        }),
    ];
    let mut write = world.app.store.write().await.unwrap();
    write.append("cli", events);
    write.commit().await.unwrap();
}

#[tokio::test]
async fn what_the_log_holds_is_hidden_and_the_chain_still_verifies() {
    let world = keyed_world().await;
    plant_events(&world).await;
    world.app.store.save_checkpoint().await.unwrap();
    for server in [&world, &world.another_server().await] {
        assert_no_answer_has_one(server).await;
        assert_eq!(server.rows("services", "name owner").await, ["api jo", "db -", "web al"]);
        assert_eq!(server.rows("inventory?service=web", "image").await, ["hidden@registry.acme.io/web:1"]);
    }
    assert_eq!(world.get("log/verify").await["fault"], Value::Null);
    assert!(world.app.store.rebuild(true, |_, _| ()).await.unwrap().identical);

    // The same estate, reported again, is no deploy.
    let api = service("api", "1", 1).set("namespace", "shop").label("owner", "jo@zq7x.example");
    let position = world.position().await;
    world.report("prod", &[api, workload("web", IMAGE, 1).set("namespace", "shop")]).await;
    assert_eq!(world.position().await, position);

    let export = world.fetch("log/export").await.text;
    std::fs::write(world.scratch.folder.path().join("log.jsonl"), export).unwrap();
    succeed(&mut goliash(&world.scratch, "log import -database new.db log.jsonl")).await;
    assert_clean("the import", succeed(&mut goliash(&world.scratch, "inventory -database new.db")).await);
}

#[tokio::test]
async fn only_an_admin_who_asks_gets_an_old_export_as_it_was() {
    let world = keyed_world().await;
    plant_events(&world).await;
    let position = world.position().await;
    let route = format!("inventory?format=csv&position={position}");
    let (hidden, recorded) =
        (world.fetch(&route).await.text, world.fetch(&format!("{route}&as_recorded=true")).await.text);
    assert_clean("the export", &hidden);
    assert_eq!(recorded, hidden.replace("hidden@", "ci:zq7x@"));
    let command = format!("inventory -csv -position {position} -as-recorded");
    assert_eq!(succeed(&mut goliash(&world.scratch, &command)).await, recorded);

    let member = world.post("tokens", json!({"name": "member", "role": "member"})).await;
    let path = format!("/api/v1/{route}&as_recorded=true");
    world.call_as(text(&member["token"]), "GET", &path, Value::Null).await.refused(403, "admin");
    world.fetch("inventory?as_recorded=true").await.refused(400, "position");
}

#[tokio::test]
async fn a_stored_error_is_hidden() {
    let world = keyed_world().await;
    world.report_incomplete("prod", &[]).await;
    let echo = "UPDATE latest SET body = replace(body, 'is forbidden', 'refused password=zq7x') WHERE kind = 'report'";
    assert_eq!(world.sql(echo).await.unwrap(), 1);
    let target = world.another_server().await.get("targets/prod").await;
    assert_eq!(target["last_error"], "the namespace shop refused password=hidden");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_server_seals_plain_text_as_it_starts() {
    let world = keyed_world().await;
    plant_target(&world).await;
    world.set_clock(goliash_host::process::now());
    let (position, key) = (world.position().await, world.app.settings.secret_key.clone().unwrap());
    let _server =
        Server::of(goliash(&world.scratch, "serve -listen 127.0.0.1:0").env("GOLIASH_SECRET_KEY", key)).await;
    for file in std::fs::read_dir(world.scratch.folder.path()).unwrap() {
        // Closing a descriptor of the file here would drop this process's SQLite locks.
        let path = file.unwrap().path();
        assert_clean(
            &path.display().to_string(),
            tokio::process::Command::new("cat").arg(&path).output().await.unwrap().stdout,
        );
    }
    assert_no_table_has_one(&world).await;
    assert_eq!((handed_out(&world).await, world.position().await), (compose(), position));
}

#[tokio::test]
async fn with_no_key_sqlite_makes_one_and_postgresql_keeps_what_it_has_and_takes_no_more() {
    let world = World::with(Settings::default()).await;
    plant_target(&world).await;
    seal_stored(&world.app).await.unwrap();
    let mut settings = world.get("targets/files").await["settings"].take();
    settings["debounce_seconds"] = 9.into();
    world.patch("targets/files", json!({"settings": settings})).await;
    assert_eq!(handed_out(&world).await, compose());

    settings["compose"]["variables"]["MORE"] = "zq7x".into();
    let reply = world.call("PATCH", "targets/files", json!({"settings": settings})).await;
    if world.scratch.is_postgres() {
        reply.refused(409, "needs GOLIASH_SECRET_KEY");
        assert!(Server::start(&world.scratch).await.log.contains("files still has secrets in plain text"));
        world
            .patch(
                "targets/files",
                json!({"settings": {"compose": {"files": ["https://git.example/c.yaml"]}}}),
            )
            .await;
    } else {
        reply.json();
        assert!(world.scratch.folder.path().join("goliash.db.key").exists());
    }
    assert_no_table_has_one(&world).await;
}
