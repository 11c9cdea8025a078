//! Every route, with every kind of caller.

use goliash_server::http::{Access, routes};

use super::*;

fn paths(access: Access, is_wanted: impl Fn(&str) -> bool) -> String {
    let found =
        routes().into_iter().filter(|route| route.access == access && is_wanted(route.method.as_str()));
    found.map(|route| route.path).collect::<Vec<_>>().join(" ")
}

#[test]
fn only_sign_in_health_badges_and_a_display_s_empty_page_are_public() {
    let expected = "/healthz /readyz /auth/status /auth/setup /auth/setup /auth/login /auth/logout /auth/link /auth/invitation \
                    /auth/invitation /auth/oidc/start /auth/oidc/callback /display/{token} /badge/{file}";
    assert_eq!(paths(Access::Public, |_| true), expected);
}

#[test]
fn a_viewer_changes_only_their_password_and_only_admins_manage() {
    // The other two take a body, and change nothing.
    assert_eq!(
        paths(Access::Role(Role::Viewer), |method| method != "GET"),
        "/auth/password /mcp /api/v1/report/verify"
    );
    for route in routes() {
        let collection = route.path.trim_start_matches("/api/v1/").split('/').next().unwrap();
        let is_secret =
            ["users", "tokens", "display-links", "enrolments", "badges", "audit"].contains(&collection);
        let is_managed = ["agents", "targets", "environments", "channels", "rebuild"].contains(&collection);
        if is_secret || (is_managed && route.method != "GET") {
            assert_eq!(route.access, Access::Role(Role::Admin), "{} {}", route.method, route.path);
        }
    }
}

#[tokio::test]
async fn every_route_admits_exactly_whom_its_rule_names() {
    let world = World::new().await;
    let bearer = |token: &str| ("authorization", format!("Bearer {token}"));
    let display = text(&world.post("display-links", json!({"name": "hall"})).await["token"]).to_owned();
    let invitation = link_token(&world.post("users", json!({"email": "invited@example.com"})).await);
    let revoked =
        text(&world.post("tokens", json!({"name": "old", "role": "admin"})).await["token"]).to_owned();
    world.delete("tokens/old").await;
    let removed = join(&world, "gone@example.com", Role::Admin).await;
    world.delete("users/gone@example.com").await;
    let enrolment = world.post("enrolments", json!({"name": "fleet", "environment": "prod"})).await;
    let mut callers = vec![
        (Some(Access::Enrolment), bearer(text(&enrolment["token"]))),
        (None, ("accept", "*/*".to_owned())),
        (None, bearer("glsh_api_wrong")),
        (None, bearer(&revoked)),
        (None, bearer(&display)),
        (None, bearer(&invitation)),
        (None, ("cookie", removed)),
        (None, ("cookie", format!("goliash_sign_in={invitation}"))),
        (Some(Access::Agent), bearer(&world.agent)),
    ];
    for &role in Role::ALL {
        callers.push((
            Some(Access::Role(role)),
            ("cookie", join(&world, &format!("{role}@example.com"), role).await),
        ));
        if role != Role::Owner {
            callers.push((Some(Access::Role(role)), bearer(&token(&world, role).await)));
        }
    }
    for route in routes().iter().filter(|route| route.access != Access::Public) {
        for (holds, (header, value)) in &callers {
            let request = Request::builder().method(&route.method).uri(route.path.replace(['{', '}'], ""));
            let request = request.header(*header, value).body(Body::from("[")).unwrap();
            let status = world.router.clone().oneshot(request).await.unwrap().status().as_u16();
            let expected: &[u16] = match (route.access, *holds) {
                (Access::Display, _) => &[404],
                (Access::Role(needed), Some(Access::Role(held))) if held < needed => &[403],
                (Access::Role(_), Some(Access::Role(_))) | (Access::Agent, Some(Access::Agent)) => {
                    &[200, 202, 400, 404]
                }
                (Access::Enrolment, Some(Access::Enrolment)) => &[400],
                _ => &[401],
            };
            let (method, path) = (&route.method, route.path);
            assert!(
                expected.contains(&status),
                "{method} {path} answered {holds:?} by {header} with {status}"
            );
        }
    }
}
