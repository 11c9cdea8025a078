//! What the Compose reader makes of files. The platform tests hold it against `docker-compose config`.

use serde_json::{Value, json};

use crate::rig::{Agent, Outcome, SECRET, target};

pub fn with_files(files: &[(&str, &str)]) -> Agent {
    let agent = Agent::new().env("GOLIASH_COMPOSE_DIRS", "stacks");
    files.iter().fold(agent, |agent, (name, text)| agent.file(&format!("stacks/{name}"), text))
}

async fn read(text: impl AsRef<[u8]>, mut settings: Value) -> Outcome {
    settings["files"] = json!(["shop/compose.yaml"]);
    let agent = with_files(&[]).file("stacks/shop/compose.yaml", text).env("TAG", SECRET);
    agent.collect(target("t", "compose", settings)).await
}

const WEB: &str = "services:\n  web:\n    image: web:${TAG}\n    environment: {PASSWORD: '${PASSWORD:?}'}\n";

#[tokio::test]
async fn an_unset_variable_is_named_and_never_taken_from_the_process() {
    assert_eq!(
        read(WEB, json!({})).await.noted(&["web", "TAG"]),
        ["compose_service/shop/web: web=web:${TAG} x0"]
    );
    let outcome = read(WEB, json!({"variables": {"TAG": "1.3.0"}, "project": "My Shop"})).await;
    assert_eq!(outcome.whole(), ["compose_service/myshop/web: web=web:1.3.0 x0"]);
}

#[tokio::test]
async fn a_variable_that_many_services_lack_is_named_once() {
    let outcome =
        read("services: {a: {image: 'a:$TAG'}, b: {image: $TAG}, c: {image: 'c:$TAG'}}", json!({})).await;
    assert_eq!(outcome.noted(&["service a and 2 more: the image needs TAG"]).len(), 3);
    assert_eq!(outcome.snapshot.unwrap().errors.len(), 1);
}

#[tokio::test]
async fn a_file_reads_the_same_however_it_was_saved() {
    let utf16: Vec<u8> = format!("\u{feff}{WEB}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let windows = format!("\u{feff}{}", WEB.replace('\n', "\r\n")).into_bytes();
    for file in [utf16, windows, [b"# caf\xe9\n---\n", WEB.as_bytes()].concat()] {
        let outcome = read(file, json!({"variables": {"TAG": "1"}})).await;
        assert_eq!(outcome.whole(), ["compose_service/shop/web: web=web:1 x0"]);
    }
}

#[tokio::test]
async fn what_is_no_compose_file_is_never_an_empty_project() {
    let broken = format!("services:\n  web:\n    image: [web\n    password: {SECRET}");
    for (file, cause) in [
        ("", "not a Compose file"),
        ("<!DOCTYPE html>\n<html></html>", "not a Compose file"),
        ("kind: Deployment", "not a Compose file"),
        ("services: [web]", "not a Compose file"),
        ("services:\n  web: {image: a}\n  web: {image: b}", "duplicate"),
        ("services:\n\tweb: {image: a}", "line 2"),
        ("services:\n  web:\n    image:\u{a0}a\n    scale: 1", "line 3 holds a no-break space"),
        (&broken, "not valid YAML"),
    ] {
        read(file, json!({})).await.failed(&["compose.yaml", cause]);
    }
}

#[tokio::test]
async fn a_service_at_fault_costs_only_itself() {
    for (service, cause) in [
        ("{extends: bad}", "cycle"),
        ("{extends: absent}", "absent, which is not there"),
        ("{extends: {file: absent.yaml, service: x}}", "absent.yaml"),
        ("{image: 'a:${TAG'}", "never closed"),
        ("{imgae: 'a:1'}", "neither image nor build"),
        ("{image: [a]}", "single value"),
    ] {
        let outcome = read(format!("services: {{bad: {service}, good: {{image: 'a:1'}}}}"), json!({})).await;
        assert_eq!(outcome.incomplete(&["service bad", cause]), ["compose_service/shop/good: good=a:1 x0"]);
    }
}

#[tokio::test]
async fn growth_without_end_is_cut_short() {
    let levels =
        (1..12).map(|level| format!("x-{level}: &a{level} [{}]\n", format!("*a{},", level - 1).repeat(9)));
    let laughs = format!("x-0: &a0 lol\n{}services: {{}}", levels.collect::<String>());
    read(laughs, json!({})).await.failed(&["compose.yaml", "over the limit of 2000000 values"]);
    read(format!("services: {}", "[".repeat(100_000)), json!({})).await.failed(&["compose.yaml"]);
    read(format!("services: {{}}\n#{}", "x".repeat(5 << 20)), json!({})).await.failed(&["larger than 5 MiB"]);
    read("include: [compose.yaml, compose.yaml]", json!({})).await.incomplete(&["cycle"]);
}

#[tokio::test]
async fn a_large_file_that_shares_one_anchor_is_within_the_limits() {
    let settings: String = (0..100).map(|number| format!("    SETTING_{number}: value\n")).collect();
    let services: String = (0..1000).map(|number| format!("  s{number}: {{<<: *base}}\n")).collect();
    let file = format!("x-base: &base\n  image: a:1\n  environment:\n{settings}services:\n{services}");
    assert_eq!(read(file, json!({})).await.whole().len(), 1000);
}

#[tokio::test]
async fn a_valid_file_just_under_5_mib_is_read() {
    let settings: String = (0..15).map(|number| format!("      K{number}: v\n")).collect();
    let service = |number| format!("  s{number}:\n    <<: *base\n    environment:\n{settings}");
    let services: String = (0..22_000).map(service).collect();
    let file = format!("x-base: &base {{image: 'a:1'}}\nservices:\n{services}");
    assert!(file.len() > 9 << 19);
    assert_eq!(read(file, json!({})).await.whole().len(), 22_000);
}

#[tokio::test]
async fn files_that_are_each_within_the_limits_cannot_fill_the_memory_together() {
    let file = format!("x-a: &a [{}]\nx-b: [{}]\nservices: {{}}", "~,".repeat(1000), "*a,".repeat(1600));
    let agent = with_files(&[("one.yaml", &file), ("two.yaml", &file)]);
    let both = target("t", "compose", json!({"files": ["one.yaml", "two.yaml"]}));
    agent.collect(both).await.failed(&["more than 3000000 values"]);
}

#[tokio::test]
async fn a_huge_label_is_cut_before_it_is_sent() {
    let file = format!("services: {{web: {{image: 'a:1', labels: {{note: {}}}}}}}", "x".repeat(1 << 20));
    let outcome = read(file, json!({})).await;
    assert_eq!(outcome.workload("compose_service/shop/web").labels["note"].len(), 8193);
}

#[tokio::test]
async fn files_merge_in_order_over_includes_and_a_sibling_env_file() {
    let agent = with_files(&[
        ("shop/.env", "TAG=1\nDB=16"),
        ("shop/db/compose.yaml", "services: {db: {image: 'postgres:${DB}'}}"),
        ("shop/base.yaml", "services: {base: {image: 'web:${TAG}', labels: [team=a, tier=web], scale: 2}}"),
        (
            "shop/compose.yaml",
            "include: [db/compose.yaml]
services:
  web: {extends: {file: base.yaml, service: base}}
  old: {image: 'old:1'}
  built: {build: .}
  debug: {image: 'debug:1', profiles: [debug]}
  tools: {image: 'tools:1', profiles: [tools]}",
        ),
        ("shop/prod.yaml", "services: {web: {labels: {team: b}}, old: !reset null}"),
    ]);
    let files = ["shop/compose.yaml", "shop/prod.yaml"];
    let settings = json!({"files": files, "variables": {"TAG": "2"}, "profiles": ["tools"]});
    let outcome = agent.collect(target("t", "compose", settings)).await;
    assert_eq!(
        outcome.whole(),
        [
            "compose_service/shop/db: db=postgres:16 x0",
            "compose_service/shop/tools: tools=tools:1 x0",
            "compose_service/shop/web: web=web:2 x0",
        ]
    );
    let web = outcome.workload("compose_service/shop/web");
    assert_eq!(json!(web.labels), json!({"com.docker.compose.project": "shop", "team": "b", "tier": "web"}));
    assert_eq!(web.desired_replicas, Some(2));
}
