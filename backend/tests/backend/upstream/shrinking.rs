//! Answers that list much less than is known.

use super::*;

const ALL: &str = "1.0.0 1.1.0 1.2.0 1.3.0 1.4.0";

/// All that a distrusted answer must leave as it is.
#[derive(Debug, PartialEq)]
struct Believed {
    position: u64,
    standings: Vec<String>,
    drifts: Vec<String>,
    checked_at: Value,
    notifications: Vec<String>,
}

async fn believed(world: &World) -> Believed {
    world.tick().await;
    goliash_server::notify::tick(&world.app).await.unwrap();
    Believed {
        position: world.position().await,
        standings: standings(world).await,
        drifts: drifts(world).await,
        checked_at: world.get("services/api/upstream").await["checked_at"].take(),
        notifications: world.rows("notification-deliveries", "summary").await,
    }
}

async fn error(world: &World, field: &str) -> String {
    text(&world.get("services/api/upstream").await[field]).to_owned()
}

/// A world that notifies of everything, in which `api` runs `image` and never turns stale.
async fn world_running(internet: &Internet, image: &str) -> World {
    let host = Host::from_variables(internet.variables()).unwrap();
    let world = World::with(Settings { checks: CheckSettings::new(host), ..with_secret_key() }).await;
    internet.serve("/hook", 200, json!({}));
    let url = format!("{}/hook", internet.mock.url());
    world.post("channels", json!({"name": "hook", "type": "webhook", "url": url})).await;
    world.post("notification-rules", json!({"channel": "hook"})).await;
    world.patch("targets/prod", json!({"poll_interval_seconds": 86_400})).await;
    world.report("prod", &[running("api", image)]).await;
    world
}

/// Lets time pass with the agent alive, since its silence would be news too.
async fn pass(world: &World, span: &str) {
    world.wait(span);
    world.heartbeat().await;
}

/// `answer` makes a checker report these tags for the repository that `api` runs at 1.0.0.
async fn a_short_list_needs_confirming(world: &World, answer: impl AsyncFn(&str)) {
    answer(ALL).await;
    let before = believed(world).await;
    assert_eq!(before.drifts, ["api prod upstream 1.0.0 1.4.0"]);

    for _ in 0..4 {
        pass(world, "1h").await;
        answer("").await;
        assert_eq!(believed(world).await, before);
        assert!(error(world, "error").await.contains("no tags where 5 are known"));
    }
    // Three answers come too soon, a whole list starts the count again, and two answers are too few.
    for wait in ["1h", "1m", "1m"] {
        pass(world, wait).await;
        answer("1.0.0").await;
        assert_eq!(believed(world).await, before);
    }
    pass(world, "1m").await;
    answer(ALL).await;
    let before = Believed { checked_at: json!(world.now()), ..before };
    assert_eq!(error(world, "error").await, "-");
    for wait in ["1h", "2h"] {
        pass(world, wait).await;
        answer("1.0.0").await;
        assert_eq!(believed(world).await, before);
        assert!(error(world, "error").await.contains("lacks 4 of the 5 known tags, such as 1.4.0"));
    }

    // The count is in the database, so it outlasts a restart.
    let unconfirmed = world
        .another_server()
        .await
        .app
        .store
        .state()
        .latest
        .checks
        .values()
        .any(|check| check.unconfirmed.is_some());
    assert!(unconfirmed);
    pass(world, "1m").await;
    answer("1.0.0").await;
    let after = believed(world).await;
    assert_eq!((after.drifts.len(), after.checked_at), (0, json!(world.now())));
    assert_eq!(after.notifications.len(), before.notifications.len() + 1);
    assert_eq!(error(world, "error").await, "-");
}

#[tokio::test]
async fn the_server_believes_no_empty_list_and_a_short_one_only_once_confirmed() {
    let internet = Internet::start().await;
    let world = world_running(&internet, "acme/api:1.0.0").await;
    let answer = async |tags: &str| {
        let tags: Vec<&str> = tags.split_whitespace().collect();
        internet.serve("/v2/acme/api/tags/list", 200, json!({"tags": tags}));
        check(&world).await;
    };
    a_short_list_needs_confirming(&world, answer).await;
}

#[tokio::test]
async fn an_agent_s_lists_are_held_to_the_same() {
    let internet = Internet::start().await;
    let world = world_running(&internet, "harbor.test/api:1.0.0").await;
    let answer = async |tags: &str| {
        let tags: Vec<Value> = tags.split_whitespace().map(|name| json!({"name": name})).collect();
        let body =
            json!({"checked_at": world.now(), "results": [{"repository": "harbor.test/api", "tags": tags}]});
        // An agent sends again when a receipt is lost, and that is no second answer.
        for _ in 0..2 {
            world.as_agent("registry-results", body.clone()).await.json();
        }
    };
    a_short_list_needs_confirming(&world, answer).await;
}

#[tokio::test]
async fn a_withdrawal_is_believed_at_once_and_a_short_list_is_checked_again_soon() {
    let internet = Internet::start().await;
    let world = world_running(&internet, "acme/api:1.0.0").await;
    for (tags, wait, newest) in
        [(ALL, "1h", "1.4.0"), ("1.0.0", "1m", "1.4.0"), ("1.0.0 1.1.0 1.2.0", "1h", "1.2.0")]
    {
        internet.publish("acme/api", tags);
        lead(&world).await;
        assert_eq!(drifts(&world).await, [format!("api prod upstream 1.0.0 {newest}")]);
        pass(&world, wait).await;
    }
}

#[tokio::test]
async fn an_end_of_life_outlasts_an_empty_index_and_an_unconfirmed_loss_of_cycles() {
    let internet = Internet::start().await;
    let world = world_running(&internet, "acme/queue:1.0.0").await;
    let cycles = |names: &[&str]| {
        let releases: Vec<Value> =
            names.iter().map(|name| json!({"name": name, "isEol": *name == "1"})).collect();
        internet.serve("/eol/products/queue", 200, json!({"result": {"releases": releases}}));
    };
    let known_cycles = || world.app.store.state().estate.upstreams.cycles["queue"].len();
    let index = json!([{"identifier": "pkg:docker/acme/queue", "product": {"name": "queue"}}]);
    internet.serve("/eol/identifiers/purl", 200, json!({"result": index}));
    internet.publish("acme/queue", "1.0.0");
    cycles(&["1", "2", "3", "4", "5"]);
    check(&world).await;
    assert_eq!(world.rows("updates", "service urgency").await, ["api eol"]);

    internet.serve("/eol/identifiers/purl", 200, json!({"result": []}));
    cycles(&["5"]);
    // Cycles are checked every six hours, so confirming takes twelve.
    for wait in ["1h", "6h", "5h"] {
        pass(&world, wait).await;
        check(&world).await;
        assert_eq!(
            (world.rows("updates", "service urgency").await, known_cycles()),
            (vec!["api eol".to_owned()], 5)
        );
        assert!(error(&world, "eol_error").await.contains("lacks 4 of the 5 known release cycles"));
    }
    pass(&world, "1h").await;
    check(&world).await;
    assert_eq!((known_cycles(), error(&world, "eol_error").await), (1, "-".to_owned()));
}
