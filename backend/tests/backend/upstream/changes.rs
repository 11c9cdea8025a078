use std::collections::BTreeSet;

use goliash_core::views::changes::{Draft, Pool};
use goliash_shared::api::{Change, ChangeKind, Unchecked};
use goliash_shared::updates::change_checklist;

use super::*;

#[tokio::test]
async fn an_image_is_one_entry_across_environments_and_services_for_each_owner() {
    let internet = Internet::start().await;
    let world = internet.world(&[]).await;
    internet.publish("acme/cd", "1.11.3 1.11.5 1.11.8 1.11.9-rc1 1.11.9-alpine 1.12.0 1.15.1");
    let own =
        |name: &str, team: &str, tag: &str| running(name, &format!("acme/cd:{tag}")).label("team", team);
    world.report("staging", &[own("server", "ops", "1.11.5"), own("repo", "ops", "1.11.5")]).await;
    world
        .report(
            "prod",
            &[own("server", "ops", "1.11.3"), own("repo", "ops", "1.11.3"), own("lab", "data", "1.11.3")],
        )
        .await;
    check(&world).await;

    assert_eq!(
        changes(&world, "kind name title owner urgency running safe latest behind_since latest_released_at")
            .await,
        [
            "image docker.io/acme/cd cd ops minor 1.11.3 1.11.8 1.15.1 - -",
            "image docker.io/acme/cd lab data minor 1.11.3 1.11.8 1.15.1 - -",
        ]
    );
    let entry = &world.get("updates?group=change").await[0];
    let mut plain = world.get("updates?owner=ops").await.as_array().unwrap().clone();
    plain.retain(|line| !entry["items"].as_array().unwrap().contains(line));
    assert_eq!((entry["items"].as_array().unwrap().len(), plain), (4, vec![]));
    assert_eq!(entry["environments"][0]["versions"], json!(["1.11.5"]));
    assert_eq!(entry["notes"], json!(["1.11.5 already runs in staging."]));

    for (filter, titles) in [
        ("owner=DATA", "lab"),
        ("environment=staging", "cd"),
        ("service=repo", "cd"),
        ("service=lab&environment=staging", ""),
        ("urgency=major", ""),
    ] {
        assert_eq!(
            world.rows(&format!("updates?group=change&{filter}"), "title").await.join(" "),
            titles,
            "{filter}"
        );
    }
    world.fetch("updates?group=team").await.refused(400, "change, none");
}

#[tokio::test]
async fn the_steps_keep_to_the_policy_and_are_dated_only_by_what_was_seen() {
    let internet = Internet::start().await;
    let world = internet.world(&[]).await;
    internet.publish("acme/api", "1.2.0");
    world.report("prod", &[service("api", "1.2.0", 1)]).await;
    check(&world).await;
    let mut seen = Vec::new();
    for tags in ["1.2.0 1.2.1", "1.2.0 1.2.1 1.2.2", "1.2.0 1.2.1 1.2.2 1.2.3-rc1 1.3.0 2.0.0"] {
        seen.push(world.wait("1d"));
        internet.publish("acme/api", tags);
        check(&world).await;
    }
    let entry = &world.get("updates?group=change").await[0];
    assert_eq!(
        json!([entry["behind_since"], entry["safe_released_at"], entry["latest_released_at"]]),
        json!(seen)
    );
    assert_eq!(internet.calls("/blobs/"), 0);

    set_policy(&world, "api", json!({"pin_major": 1, "prerelease": true})).await;
    assert_eq!(
        changes(&world, "safe latest notes/0").await,
        ["1.2.2 1.3.0 2.0.0 is out, above the pinned major."]
    );
}

#[tokio::test]
async fn a_build_that_only_waits_for_promotion_says_so() {
    let internet = Internet::start().await;
    let world = internet.world(&[]).await;
    internet.publish("acme/api", "1.0.0 1.0.1 2.0.0");
    for commit in ["sha-aaaaaa1", "sha-bbbbbb2"] {
        world
            .report(
                "dev",
                &[service("api", "2.0.0", 1), service("web", commit, 1), service("job", "0.2.0", 1)],
            )
            .await;
    }
    for environment in ["staging", "prod"] {
        world
            .report(
                environment,
                &[service("api", "1.0.0", 1), service("web", "sha-aaaaaa1", 1), service("job", "0.1.0", 1)],
            )
            .await;
    }
    check(&world).await;
    assert_eq!(
        changes(&world, "title urgency running latest").await,
        ["api behind 1.0.0 2.0.0", "job behind 0.1.0 0.2.0", "web behind sha-aaaaaa1 sha-bbbbbb2"]
    );
    assert_eq!(changes(&world, "notes/0").await[0], "2.0.0 already runs in dev.");
    // Its drift must not hide that its registry never answered.
    assert!(changes(&world, "notes/0").await[1].starts_with("ghcr.io/acme/job has never answered"));
    let unchecked = world.rows("updates/unchecked", "kind name").await;
    assert_eq!(unchecked, ["service job", "platform dev", "platform prod", "platform staging"]);

    let mut failing = service("api", "2.0.0", 1);
    failing.0["containers"][0]["ready"] = 0.into();
    failing.0["containers"][0]["reason"] = "CrashLoopBackOff".into();
    for _ in 0..2 {
        world.report("dev", &[failing.clone()]).await;
        world.wait("3m");
    }
    assert!(changes(&world, "notes").await[0].contains("2.0.0 is failing on dev: CrashLoopBackOff."));

    internet.publish("acme/api", "1.0.0 1.0.1 2.0.0 2.1.0");
    check(&world).await;
    assert_eq!(changes(&world, "title urgency safe latest").await[0], "api major 1.0.1 2.1.0");
}

#[tokio::test]
async fn the_checklist_holds_names_as_text_and_ends_with_what_was_not_checked() {
    let internet = Internet::start().await;
    let world = internet.world(&[]).await;
    internet.publish("acme/proxy", "1.11.3 1.11.8 1.15.1");
    end_proxy(&internet);
    let unmapped = workload("*new*", "acme/new:1", 1);
    world.report("prod", &[proxied(&internet, "api", "[a](b)", "1.11.3"), unmapped]).await;
    check(&world).await;
    let entries: Vec<Change> = serde_json::from_value(world.get("updates?group=change").await).unwrap();
    let unchecked: Vec<Unchecked> = serde_json::from_value(world.get("updates/unchecked").await).unwrap();
    assert_eq!(
        change_checklist(&entries, &unchecked),
        r"- [ ] **proxy**: `1.11.3` → `1.11.8` (safe) or `1.15.1` (supported, newest) — end of life, 2026-01-31
  - sidecar docker.io/acme/proxy in prod; owner \[a\](b)
  - api (prod): `1.11.3` → `1.15.1`

1 platform, 1 unmapped workload and 2 targets could not be checked, so updates may be missing:

- platform prod: Its collector reports no version. Upgrade the agent.
- workload \*new\*: It waits in the inbox, and is checked once it is mapped.
- target dev: It has never reported, so what runs there is not known.
- target staging: It has never reported, so what runs there is not known.
"
    );
}

#[tokio::test]
async fn an_entry_claims_only_what_an_edit_of_its_workloads_would_mend() {
    let internet = Internet::start().await;
    let world = internet.world(&[]).await;
    internet.publish("acme/proxy", "1.0.0 1.1.0");
    internet.publish("istio/proxyv2", "1.0.0 1.1.0");
    let api = proxied(&internet, "api", "ops", "1.0.0").with("istio-proxy", "istio/proxyv2:1.0.0", 1);
    ["acme/api", "acme/web"].into_iter().for_each(|name| internet.publish(name, "1.0.0 2.0.0"));
    let web = service("web", "1.0.0", 1);
    world.report("prod", &[api, web.clone(), web.set("id", "other").set("name", "other")]).await;
    check(&world).await;
    let claimed = world.app.read_board(|view, board| {
        let own: BTreeSet<_> =
            view.workloads().filter(|seen| seen.name() != "other").map(|seen| seen.id).collect();
        let mut draft = Draft::new(ChangeKind::Chart, "shop", "shop", "shop", "1.0.0");
        Pool::new(view, board).claim(&own, &mut draft);
        draft.change.parts.into_iter().map(|part| part.name).collect::<Vec<String>>()
    });
    assert_eq!(claimed.await.unwrap(), ["proxy of api", "api"]);
}
