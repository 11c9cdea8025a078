//! The audit trail, and the commands for it and for people.

use super::*;

async fn trail(world: &World, query: &str) -> Vec<String> {
    world.rows(&format!("audit?{query}"), "actor action subject detail").await
}

#[tokio::test]
async fn the_trail_tells_every_change_in_order_with_the_names_of_the_time() {
    let world = World::new().await;
    world.report("prod", &[service("api", "1.0.0", 1)]).await;
    world.tick().await;
    let before = trail(&world, "").await.len();
    assert_eq!(before, 8, "a token, an agent, and three environments with a target each");
    let admin = join(&world, "ad@example.com", Role::Admin).await;
    for (method, route, body) in [
        ("PATCH", "environments/dev", json!({"name": "lab"})),
        ("PATCH", "targets/dev", json!({"environment": "staging", "poll_interval_seconds": 60})),
        ("PATCH", "targets/dev", json!({"settings": {"kubernetes": {"exclude_namespaces": ["tools"]}}})),
        ("PATCH", "targets/dev", json!({"settings": {"credentials_ref": "lab"}})),
        ("POST", "tokens", json!({"name": "ci", "role": "member", "expires": "90d"})),
        ("DELETE", "environments/lab", Value::Null),
        ("POST", "rules", json!({"match": "workload_name", "pattern": "^web$", "service": "web"})),
        ("DELETE", "rules/1", Value::Null),
        ("PATCH", "services/api", json!({"version_policy": {"track": "minor"}})),
        ("POST", "agents/scout/rotate", Value::Null),
        ("POST", "display-links", json!({"name": "hall"})),
        ("DELETE", "tokens/CI", Value::Null),
        ("PATCH", "users/ad@example.com", json!({"role": "viewer"})),
    ] {
        call(&world, &admin, method, route, body).await.json();
    }
    world.call("POST", "tokens", json!({"name": "tests"})).await.refused(409, "already exists");
    world.call("POST", "rebuild", json!({"verify": true})).await;
    world.call("POST", "rebuild", json!({})).await;
    world.delete("users/ad@example.com").await;
    let told: Vec<String> =
        trail(&world.another_server().await, "").await.into_iter().rev().skip(before).collect();
    let expected = "\
        command line invited ad@example.com as admin
        ad@example.com accepted the invitation for ad@example.com and set a password
        ad@example.com changed the environment lab name from dev to lab
        ad@example.com changed the target dev environment from lab to staging, poll interval from 5m to 1m
        ad@example.com changed the target dev kubernetes.exclude_namespaces from unset to [\"tools\"]
        ad@example.com changed the target dev credentials_ref from unset to lab, kubernetes.exclude_namespaces from [\"tools\"] to unset
        ad@example.com created the API token ci as member, for 90d
        ad@example.com deleted the environment lab position 10
        ad@example.com created the mapping rule ^web$ match workload_name, service web, priority 100
        ad@example.com deleted the mapping rule ^web$ match workload_name, service web, priority 100
        ad@example.com changed the version policy of api track from patch to minor
        ad@example.com rotated the token of the agent scout -
        ad@example.com created the display link hall -
        ad@example.com revoked the API token ci -
        ad@example.com changed the role of ad@example.com from admin to viewer
        tests started a rebuild of the projections -
        tests removed ad@example.com who was viewer";
    assert_eq!(told, expected.lines().map(str::trim).collect::<Vec<_>>());
    let actors: Vec<String> = sqlx::query_scalar("SELECT actor FROM events")
        .fetch_all(&world.app.store.database.pool)
        .await
        .unwrap();
    assert!(!actors.concat().contains('@'), "the log holds no address");
}

#[tokio::test]
async fn every_change_is_told_with_its_old_and_its_new_value() {
    let world = World::new().await;
    world.report("prod", &[service("api", "1.0.0", 1).label("goliash.app", "shop")]).await;
    world.post("services", json!({"name": "old"})).await;
    let delays = |delays: Value| json!({"version_policy": {"drift_alert_after": delays}});
    for (route, change, detail) in [
        ("services/old", json!({"owner": "a"}), "from unset to a"),
        ("services/old", json!({"owner": "b"}), "from a to b"),
        ("services/old", json!({"name": "new"}), "from old to new"),
        ("services/new", json!({"owner": ""}), "from b to unset"),
        ("services/new", delays(json!({"env": "3d"})), "env delay from unset to 3d"),
        (
            "services/new",
            delays(json!({"eol": "1h"})),
            "eol delay from unset to 1h, env delay from 3d to unset",
        ),
        ("services/new", json!({"version_policy": {"prerelease": true}}), "pre-releases from false to true"),
        ("applications/shop", json!({"owner": "a"}), "from unset to a"),
        ("applications/shop", json!({"owner": ""}), "from a to unset"),
        ("workspace", json!({"app_label": "one"}), "from unset to one"),
        ("workspace", json!({"app_label": "two"}), "from one to two"),
    ] {
        world.patch(route, change).await;
        assert_eq!(world.rows("audit?limit=1", "detail").await, [detail]);
    }
    for (route, detail) in [
        ("services/new", "pre-releases true, eol delay 1h"),
        ("targets/dev", "platform kubernetes, environment dev, agent scout, poll interval 5m"),
    ] {
        world.delete(route).await;
        assert_eq!(world.rows("audit?limit=1", "detail").await, [detail]);
    }
}

#[tokio::test]
async fn the_trail_shows_no_secret() {
    let world = World::with(with_secret_key()).await;
    let settings =
        |value: &str| json!({"compose": {"files": ["/srv/compose.yaml"], "variables": {"KEY": value}}});
    let target = json!({"name": "files", "environment": "dev", "platform": "compose", "agent": "scout", "settings": settings("hunter2")});
    world.post("targets", target).await;
    world.patch("targets/files", json!({"settings": settings("hunter3")})).await;
    world.patch("targets/files", json!({"settings": settings("hunter4"), "poll_interval_seconds": 60})).await;
    world.patch("targets/files", json!({"poll_interval_seconds": 90})).await;
    assert_eq!(world.rows("audit?q=changed the secrets", "subject").await, ["files", "files"]);
    let link = link_token(&world.post("users", json!({"email": "vi@example.com"})).await);
    let export = world.fetch("audit?format=csv").await.text;
    assert!(
        export.contains("compose.variables.KEY") && export.contains("secret settings, or nothing"),
        "{export}"
    );
    assert!(["hunter", "glsh_", &link].iter().all(|secret| !export.contains(secret)), "{export}");
}

#[tokio::test]
async fn the_trail_is_filtered_and_paged_without_gaps() {
    let world = World::new().await;
    world.wait("2h");
    for name in ["one", "two"] {
        world.post("display-links", json!({"name": name})).await;
        world.post("environments", json!({"name": name})).await;
    }
    let (all, mut paged) = (world.rows("audit", "id").await, Vec::<String>::new());
    for _ in 0..5 {
        let before = paged.last().cloned().unwrap_or_default();
        paged.extend(world.rows(&format!("audit?limit=3&before={before}"), "id").await);
    }
    assert_eq!((all.len(), &paged), (12, &all));
    for (query, total) in [
        ("limit=1", "12"),
        ("since=1h", "4"),
        ("before=2026-09-01 01:00", "8"),
        ("actor=TESTS", "10"),
        ("actor=cli", "2"),
        ("q=TWO environment", "1"),
        ("q=%25", "0"),
    ] {
        assert_eq!(world.fetch(&format!("audit?{query}")).await.header("x-total-count"), total, "{query}");
    }
    for query in ["limit=0", "limit=1001", "since=soon", "before=a1", "format=xml"] {
        world.fetch(&format!("audit?{query}")).await.refused(400, query.split('=').next().unwrap());
    }
}

#[tokio::test]
async fn the_export_is_whole_and_a_spreadsheet_runs_none_of_it() {
    let world = World::empty(Settings::default()).await;
    for number in 0..100 {
        world.post("display-links", json!({"name": number.to_string()})).await;
    }
    let token = world.post("tokens", json!({"name": "@SUM(A1)", "role": "admin"})).await;
    let body = json!({"name": "=1+1,\"2\""});
    world.call_as(text(&token["token"]), "POST", "/api/v1/display-links", body).await.json();
    let export = world.fetch("audit?format=csv").await;
    assert!(export.header("content-disposition").contains("goliash-audit-20260901T000000Z.csv"));
    let lines: Vec<&str> = export.text.lines().collect();
    assert_eq!((lines.len(), lines[0]), (105, "id,at,actor,actor_kind,action,subject,detail,log_position"));
    assert_eq!(
        lines[1],
        r#"a1-103,2026-09-01T00:00:00Z,'@SUM(A1),token,created the display link,"'=1+1,""2""",,"#
    );
}

#[tokio::test]
async fn people_are_managed_from_the_command_line() {
    let scratch = Scratch::new().await;
    let server = Server::start(&scratch).await;
    let run = async |arguments: &str| {
        let mut command = goliash(&scratch, arguments);
        let output = command.env("GOLIASH_LISTEN", &server.url["http://".len()..]).output().await.unwrap();
        String::from_utf8(if output.status.success() { output.stdout } else { output.stderr }).unwrap()
    };
    run("user create -email Boss@example.com -role owner").await;
    for command in ["user create", "login-link", "user login-link"] {
        let printed = run(&format!("{command} -email vi+a@example.com")).await;
        assert!(printed.starts_with(&format!("{}/invitation?token=", server.url)), "{printed}");
        let asked = Host::default()
            .http_client()
            .unwrap()
            .get(printed.trim().replace("/invitation", "/auth/invitation"));
        assert_eq!(asked.send().await.unwrap().json::<Value>().await.unwrap()["email"], "vi+a@example.com");
    }
    assert_eq!(
        run("user set -email vi+a@example.com -role Member").await,
        "vi+a@example.com now has the member role.\n"
    );
    assert!(run("user delete -email boss@example.com").await.contains("is the last owner"));
    run("user delete -email vi+a@example.com").await;
    let listed = run("user list").await;
    assert!(listed.contains("boss@example.com  owner") && !listed.contains("vi+a"), "{listed}");
    let last = run("audit -limit 1").await;
    assert!(last.contains("command line  removed vi+a@example.com  who was member"), "{last}");
    assert_eq!(run("audit -csv -filter link").await.lines().count(), 3);
}
