use goliash_registry::{Cycle, GitHub, Lifecycles};
use serde_json::json;

use super::host;
use super::reply;
use crate::rig::Mock;

#[tokio::test]
async fn cycles_end_on_their_date_and_lambda_runtimes_on_their_deprecation() {
    let site = Mock::start(|call| {
        let result = match call.path.as_str() {
            "/v1/identifiers/purl" => json!([{"identifier": "pkg:docker/acme/db", "product": {"name": "acmedb"}}]),
            "/v1/products/postgres" => return reply(301, &[("location", "/v1/products/postgresql")], ""),
            "/v1/products/postgresql" | "/v1/products/aws-lambda" => json!({"releases": [
                {"name": "13", "isEol": true, "eolFrom": "2027-03-03", "isEoas": true, "eoasFrom": "2026-04-30"},
                {"name": 9.6, "isEol": true, "eolFrom": null, "latest": null},
            ]}),
            _ => return reply(404, &[], "<html>"),
        };
        reply(200, &[], json!({"result": result}))
    })
    .await;
    let lifecycles =
        Lifecycles::new(&host(&[("GOLIASH_EOL_URL", &format!("{}/v1/", site.url()))])).unwrap().unwrap();
    let cycle = |name: &str, ends: Option<&str>| Cycle {
        name: name.to_owned(),
        codename: None,
        ends: ends.map(|date| date.parse().unwrap()),
        has_ended: ends.is_none(),
        released_at: None,
        extended_until: None,
        latest: None,
        latest_at: None,
    };

    for (product, ends) in [("postgres", "2027-03-03"), ("aws-lambda", "2026-04-30")] {
        assert_eq!(lifecycles.cycles(product).await.unwrap(), [cycle("13", Some(ends)), cycle("9.6", None)]);
    }
    assert!(lifecycles.cycles("absent").await.unwrap_err().to_string().contains("no product \"absent\""));
    assert_eq!(lifecycles.index().await.unwrap().product("docker.io/acme/db"), Some("acmedb"));
    assert!(Lifecycles::new(&host(&[])).unwrap().is_none() && GitHub::new(&host(&[])).unwrap().is_none());
}

#[tokio::test]
async fn github_is_paged_revalidated_and_left_alone_once_its_limit_is_reached() {
    let site = Mock::start(|call| match (call.header("if-none-match"), call.query("page")) {
        _ if call.path.contains("busy") => {
            reply(403, &[("x-ratelimit-remaining", "0"), ("x-ratelimit-reset", "99999999999")], "")
        }
        ("\"one\"", _) => reply(304, &[], ""),
        (_, "") => {
            let releases = json!([{"tag_name": "v3", "draft": true}, {"tag_name": "v2", "body": null}]);
            reply(200, &[("etag", "\"one\""), ("link", "<?page=2>; rel=\"next\"")], releases)
        }
        _ => reply(200, &[("link", "<?page=3>; rel=\"next\"")], json!([{"tag_name": "v1"}])),
    })
    .await;
    let github =
        GitHub::new(&host(&[("GOLIASH_GITHUB_API_URL", &site.url()), ("GOLIASH_GITHUB_TOKEN", "ghp_1")]));
    let github = github.unwrap().unwrap();

    let page = github.releases("acme/api", None, |found| found.len() == 2).await.unwrap().unwrap();
    assert_eq!(page.releases.iter().map(|release| &release.tag_name).collect::<Vec<_>>(), ["v2", "v1"]);
    assert_eq!(github.releases("acme/api", page.etag.as_deref(), |_| true).await.unwrap(), None);
    for repository in ["acme/busy", "acme/api"] {
        assert!(
            format!("{:#}", github.releases(repository, None, |_| true).await.unwrap_err())
                .contains("rate limit")
        );
    }
    let calls = site.calls();
    assert_eq!((calls.len(), calls[0].header("authorization")), (4, "Bearer ghp_1"));
}

#[tokio::test]
async fn github_gets_smaller_pages_after_a_timeout_and_a_forbidden_repository_pauses_no_other() {
    let site = Mock::start(|call| match call.query("per_page") {
        _ if call.path.contains("guarded") => {
            reply(403, &[], json!({"message": "Resource protected by SAML"}))
        }
        "100" => reply(504, &[], ""),
        _ => reply(200, &[], json!([{"tag_name": "v1"}])),
    })
    .await;
    let github = GitHub::new(&host(&[("GOLIASH_GITHUB_API_URL", &site.url())])).unwrap().unwrap();

    let error = github.releases("acme/guarded", None, |_| true).await.unwrap_err().to_string();
    assert!(error.starts_with("GitHub forbids reading acme/guarded"), "{error}");
    let page = github.releases("acme/api", None, |_| true).await.unwrap().unwrap();
    assert_eq!(page.releases[0].tag_name, "v1");
}
