//! The clients of GitHub and GitLab against scripted replies, and what every host is spared.

use super::commits::{between, listed, places};
use super::*;

/// The hash of the commit with this number.
pub fn sha(number: usize) -> String {
    format!("c0ff{number:03}{}", "e".repeat(33))
}

fn number(hash: &str) -> Option<usize> {
    hash.strip_prefix("c0ff")?.get(..3)?.parse().ok().filter(|number| *number <= 900)
}

/// The numbers that `head` has and `base` lacks. History is straight, but for 900, which branches off 5.
fn range(base: &str, head: &str) -> Vec<usize> {
    let history = |hash| match number(hash).unwrap() {
        900 => vec![1, 2, 3, 4, 5, 900],
        last => Vec::from_iter(1..=last),
    };
    let known = history(base);
    history(head).into_iter().filter(|number| !known.contains(number)).collect()
}

fn page(call: &Call, numbers: Vec<usize>, commit: fn(usize) -> Value) -> Vec<Value> {
    let [size, page] = ["per_page", "page"].map(|name| call.query(name).parse::<usize>().unwrap());
    numbers.into_iter().skip(size * (page - 1)).take(size.min(100)).map(commit).collect()
}

/// GitHub, with only `acme/api`. Its tag `v1.N.0` is at commit N, and 900 was squashed into 7.
pub fn github(call: &Call) -> Reply {
    let commit = |number: usize| {
        let message =
            if number == 3 { "Change 3 (#30)\n\nBody".to_owned() } else { format!("Change {number}") };
        json!({"sha": sha(number), "html_url": "javascript:go()", "commit": {"message": message, "author": {"name": "Ann Author"}}})
    };
    let path = call.path.to_lowercase();
    let route = path.trim_start_matches("/api/v3").strip_prefix("/repos/acme/api").unwrap_or("/other");
    let found =
        |number: Option<usize>| number.map_or(Reply::status(422, "{}"), |number| Reply::ok(commit(number)));
    match route.split('/').skip(1).collect::<Vec<_>>()[..] {
        [] => Reply::ok("{}"),
        ["commits", "tags", tag] => {
            found(tag.strip_prefix("v1.").and_then(|rest| rest.strip_suffix(".0")?.parse().ok()))
        }
        ["commits", hash] => found(number(hash)),
        ["commits", hash, "pulls"] if matches!(number(hash), Some(7 | 900)) => Reply::ok(json!([
            {"number": 69, "title": "Closed", "merged_at": null},
            {"number": 70, "title": "Export", "merged_at": "2026-08-01T10:00:00Z", "merge_commit_sha": sha(7)},
        ])),
        ["commits", _, "pulls"] => Reply::ok("[]"),
        ["compare", both] => {
            let (base, head) = both.split_once("...").unwrap();
            let (ahead, behind) = (range(base, head), range(head, base));
            Reply::ok(
                json!({"total_commits": ahead.len(), "behind_by": behind.len(), "commits": page(call, ahead, commit)}),
            )
        }
        _ => Reply::status(404, "{}"),
    }
}

fn gitlab(call: &Call) -> Reply {
    let commit = |number: usize| {
        let message = if number == 3 {
            "Merge (#9)\n\nSee merge request acme/shop/api!30".to_owned()
        } else {
            format!("Change {number} (#9)")
        };
        json!({"id": sha(number), "message": message, "author_name": "Ann Author", "committed_date": "2026-08-01T12:00:00.000+02:00"})
    };
    let route = call.path.strip_prefix("/api/v4/projects/acme%2Fshop%2Fapi/repository").unwrap_or("/other");
    match route.split('/').skip(1).collect::<Vec<_>>()[..] {
        ["tags", "v1.1.0"] => Reply::ok(json!({"commit": commit(1)})),
        ["commits", hash] if number(hash).is_some() => Reply::ok(commit(number(hash).unwrap())),
        ["commits", hash, "merge_requests"] if number(hash) == Some(2) => {
            Reply::ok(json!([{"iid": 20, "title": "Two", "state": "merged"}]))
        }
        ["commits", _, "merge_requests"] => Reply::ok("[]"),
        ["commits"] => match call.query("ref_name").split_once("..") {
            Some((base, head)) => {
                Reply::ok(json!(page(call, range(base, head).into_iter().rev().collect(), commit)))
            }
            None => Reply::ok(json!([commit(1)])),
        },
        _ => Reply::status(404, "{}"),
    }
}

/// A world whose service `api` names the repository at `path` on this host. Prod runs commit 5, and staging 8.
async fn world_on(host: &Mock, kind: &str, path: &str, token: &str) -> World {
    let variables = [
        ("GOLIASH_OFFLINE".to_owned(), "true".to_owned()),
        ("GOLIASH_GIT_HOSTS".to_owned(), format!("{}={kind}", host.address)),
        (format!("GOLIASH_CREDENTIAL_127_0_0_1_{}", host.address.port()), token.to_owned()),
    ];
    let world = World::with(Settings {
        checks: CheckSettings::new(Host::from_variables(variables).unwrap()),
        ..Settings::default()
    })
    .await;
    world.report("prod", &[service("api", "sha-c0ff005", 1)]).await;
    world.report("staging", &[service("api", "sha-c0ff008", 1)]).await;
    set_policy(&world, "api", json!({"github": format!(" {}/{path}.git ", host.url())})).await;
    world
}

#[tokio::test]
async fn github_is_paged_from_the_newest_and_asked_once() {
    let host = Mock::start(github).await;
    let world = world_on(&host, "github", "acme/api", "ci:ghp_1").await;
    let found = between(&world, "from=1.2.0&to=sha-c0ff007").await;
    assert_eq!(listed(&found), ["Change 7 #70", "Change 6", "Change 5", "Change 4", "Change 3 (#30) #30"]);
    assert_eq!(found["commits"][0]["url"], format!("{}/acme/api/commit/{}", host.url(), sha(7)));
    assert_eq!(found["authors"], json!(["Ann Author"]));
    assert_eq!(host.count(|call| call.path.contains("/compare/")), 1);
    assert_eq!(
        host.count(|call| call.header("authorization") != "Bearer ghp_1" || call.path.contains("003e")),
        0
    );

    let calls = host.calls().len();
    assert_eq!(between(&world.another_server().await, "from=1.2.0&to=sha-c0ff007").await, found);
    assert_eq!(host.calls().len(), calls);
    world.wait("31d");
    between(&world, "from=c0ff001&to=c0ff001").await;
    assert_eq!(world.sql("UPDATE git_answers SET body = body").await.unwrap(), 1);

    let found = between(&world, "from=1.1.0&to=1.700.0").await;
    let titles = listed(&found);
    assert_eq!((titles.len(), titles[0].as_str(), titles[249].as_str()), (250, "Change 700", "Change 451"));
    assert!(
        found["summary"] == "1.700.0 has 699 commits that 1.1.0 lacks."
            && found["notes"].to_string().contains("newest 250"),
        "{found}"
    );
    assert!(host.calls().len() < calls + 45);

    assert_eq!(
        listed(&between(&world, "from_env=staging&to_env=prod").await),
        ["-Change 8", "-Change 7 #70", "-Change 6"]
    );
    let found = between(&world, "from=c0ff900&to=c0ff006").await;
    assert_eq!(
        (text(&found["status"]), listed(&found)),
        ("diverged", vec!["Change 6".to_owned(), "-Change 900 #70".to_owned()])
    );
    assert_eq!(between(&world, "from=1.5.0&to=c0ff005").await["status"], "identical");
    assert_eq!(between(&world, "from=1.5.0-blue&to=1.5.0-green").await["status"], "unknown");
    assert_eq!(between(&world, "from=c0ff005&to=badc0de").await["status"], "unknown");
    host.assert_only_read();
}

#[tokio::test]
async fn a_commit_runs_where_it_is_an_ancestor_or_was_squashed_into_one() {
    let host = Mock::start(github).await;
    let world = world_on(&host, "github", "acme/api", "").await;
    world.report("dev", &[service("api", "latest", 1), service("web", "1.0.0", 1)]).await;
    assert_eq!(places(&world, "c0ff005").await, ["dev null", "staging true", "prod true"]);
    assert_eq!(
        places(&world, &format!("https://git.test/acme/api/commit/{}", sha(900))).await,
        ["dev null", "staging true", "prod false"]
    );

    let mixed = service("api", "sha-c0ff005", 2).with("api", "ghcr.io/acme/api:sha-c0ff008", 1);
    world.report("prod", &[mixed]).await;
    let found = world.get("where?commit=c0ff006").await;
    assert_eq!(
        found["summary"],
        "c0ff006 runs in staging, part of prod. For dev it is unknown. One service could not be searched."
    );
    assert_eq!(found["unsearched"][0]["service"], "web");
    assert_eq!(
        world.get("where?commit=badc0de&service=API").await["summary"],
        "None of the repositories that were searched has badc0de. One service could not be searched."
    );
    world.fetch("where?commit=main").await.refused(400, "seven digits");
}

#[tokio::test]
async fn gitlab_is_paged_and_its_issues_are_no_merge_requests() {
    let host = Mock::start(gitlab).await;
    let world = world_on(&host, "GitLab", "acme/shop/api", "glpat-1").await;
    let found = between(&world, "from=1.1.0&to=c0ff004").await;
    assert_eq!(listed(&found), ["Change 4 (#9)", "Merge (#9) #30", "Change 2 (#9) #20"]);
    assert_eq!(
        found["commits"][1]["pull_request"]["url"],
        format!("{}/acme/shop/api/-/merge_requests/30", host.url())
    );
    assert_eq!(found["commits"][0]["committed_at"], "2026-08-01T10:00:00Z");
    assert_eq!(between(&world, "from=c0ff201&to=c0ff001").await["from"]["own_commits"], 200);
    assert_eq!(
        between(&world, "from=c0ff001&to=c0ff400").await["summary"],
        "c0ff400 has more than 250 commits that c0ff001 lacks."
    );
    assert_eq!(places(&world, "c0ff006").await, ["staging true", "prod false"]);
    assert_eq!(host.count(|call| call.header("authorization") != "Bearer glpat-1"), 0);
}

#[tokio::test]
async fn a_host_in_trouble_gives_a_reason_and_never_no_commits() {
    let elsewhere = Mock::start(github).await;
    let moved = format!("{}/api/v3/repos/acme/api", elsewhere.url());
    type Script = Box<dyn Fn(&Call) -> Reply + Send + Sync>;
    let comparing = |reply: fn() -> Reply| -> Script {
        Box::new(move |call| if call.path.contains("/compare/") { reply() } else { github(call) })
    };
    let cases: [(Script, &str); 8] = [
        (Box::new(|_| Reply::status(404, "{}")), "is missing or private"),
        (Box::new(|_| Reply::status(401, "{}")), "refused its token"),
        (Box::new(|_| Reply::ok("<html>Sign in")), "check GOLIASH_GIT_HOSTS"),
        (Box::new(move |_| Reply::status(302, "").header("location", &moved)), "is not followed"),
        (comparing(|| Reply::status(404, "{}")), "share no history"),
        (comparing(|| Reply::status(502, "")), "answered 502"),
        (
            comparing(|| Reply::ok(json!({"total_commits": 0, "behind_by": 0, "commits": []}))),
            "lists nothing",
        ),
        (
            comparing(|| Reply::ok(json!({"total_commits": 3, "behind_by": 0, "commits": []}))),
            "left commits out",
        ),
    ];
    for (script, reason) in cases {
        let host = Mock::start(script).await;
        let world = world_on(&host, "github", "acme/api", "ghp_1").await;
        let found = between(&world, "from_env=prod&to_env=staging").await;
        assert!(
            found["status"] == "unknown" && text(&found["summary"]).contains(reason),
            "{reason}: {found}"
        );
        assert!(places(&world, "c0ff006").await.iter().all(|place| place.ends_with("null")), "{reason}");
    }
    assert_eq!(elsewhere.calls().len(), 0);
}

#[tokio::test]
async fn a_renamed_repository_is_followed_and_a_used_up_limit_is_respected() {
    let host = Mock::start(|call| match call.path.split_once("/former/") {
        Some((start, rest)) if !rest.contains("c0ff009") => {
            let query = format!("per_page={}&page={}", call.query("per_page"), call.query("page"));
            Reply::status(301, "").header("location", &format!("{start}/api/{rest}?{query}"))
        }
        Some(_) => Reply::status(403, "{}").header("x-ratelimit-remaining", "0").header("retry-after", "900"),
        None => github(call).header("x-ratelimit-remaining", "12"),
    })
    .await;
    let world = world_on(&host, "github", "acme/former", "").await;
    let found = between(&world, "from_env=prod&to_env=staging").await;
    assert_eq!(listed(&found), ["Change 8", "Change 7", "Change 6"]);
    assert!(text(&found["notes"][0]).contains("little is left of the rate limit"), "{found}");

    assert!(text(&between(&world, "from=c0ff009&to=c0ff001").await["summary"]).contains("rate limit"));
    let calls = host.calls().len();
    assert!(
        text(&between(&world, "from=c0ff001&to=c0ff002").await["summary"])
            .contains("a token as the server's credential")
    );
    assert_eq!(
        (between(&world, "from_env=prod&to_env=staging").await["status"].take(), host.calls().len()),
        (json!("ahead"), calls)
    );
}

#[tokio::test]
async fn a_host_that_hangs_holds_up_nothing_else() {
    let host = Mock::start(|_| Reply::never()).await;
    let world = world_on(&host, "gitea", "acme/api", "").await;
    let asker = world.clone();
    let asked = tokio::spawn(async move { between(&asker, "from_env=prod&to_env=staging").await });
    eventually(async || !host.calls().is_empty()).await;
    world.report("dev", &[service("api", "sha-c0ff009", 1)]).await;
    assert_eq!(world.matrix().await.len(), 1);
    assert!(text(&asked.await.unwrap()["summary"]).contains("cannot be read"));
    assert_eq!(between(&world, "from_env=staging&to_env=dev").await["status"], "unknown");
    assert_eq!(host.calls().len(), 1);
}
