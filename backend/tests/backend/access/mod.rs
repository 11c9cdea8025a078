//! Who may call what.

mod audit;
mod credential_hosts;
mod id_tokens;
mod oidc;
mod passwords;
mod people;
mod route_walk;
mod token_people;

use axum::body::Body;
use axum::http::Request;
use goliash::client::Client;
use goliash_host::Host;
use goliash_server::access::accounts;
use goliash_server::settings::{Settings, SignInSettings};
use goliash_shared::api::Role;
use serde_json::{Value, json};
use tower::ServiceExt;

use crate::harness::*;

const PASSWORD: &str = "correct horse battery";

async fn token(world: &World, role: Role) -> String {
    text(&world.post("tokens", json!({"name": role.as_str(), "role": role})).await["token"]).to_owned()
}

/// Creates the owner, and gives the cookie.
async fn set_up(world: &World) -> String {
    let token = accounts::setup_link(&world.app.store).await.unwrap().unwrap().reveal();
    let reply = world
        .call_as(
            "",
            "POST",
            "/auth/setup",
            json!({"token": token, "email": "Owner@Example.com", "password": PASSWORD}),
        )
        .await;
    assert_eq!(reply.json(), json!({"name": "owner@example.com", "role": "owner", "has_password": true}));
    reply.header("set-cookie").to_owned()
}

/// Invites a person, who accepts. Gives the cookie.
async fn join(world: &World, email: &str, role: Role) -> String {
    let issued =
        Client::local(&world.app).post("users", json!({"email": email, "role": role})).await.unwrap();
    let acceptance = json!({"token": link_token(&issued), "password": PASSWORD});
    cookie(&world.call_as("", "POST", "/auth/invitation", acceptance).await)
}

pub fn link_token(issued: &Value) -> String {
    text(&issued["link"]).split_once("/invitation?token=").unwrap().1.to_owned()
}

async fn log_in(world: &World, email: &str, password: &str) -> Reply {
    world.call_as("", "POST", "/auth/login", json!({"email": email, "password": password})).await
}

fn cookie(reply: &Reply) -> String {
    reply.header("set-cookie").split(';').next().unwrap().to_owned()
}

async fn role_of(world: &World, cookie: &str) -> String {
    let reply = call(world, cookie, "GET", "me", Value::Null).await;
    if reply.status == 401 { "signed out".to_owned() } else { text(&reply.json()["role"]).to_owned() }
}

async fn call(world: &World, cookie: &str, method: &str, route: &str, body: Value) -> Reply {
    browser(world, method, &format!("/api/v1/{route}"), &[("cookie", cookie)], body).await
}

/// Of two values for one name, the first counts.
fn sign_in_settings(values: &[(&str, &str)]) -> anyhow::Result<SignInSettings> {
    let setting =
        |name: &str| Ok(values.iter().find(|(own, _)| *own == name).map(|(_, value)| (*value).to_owned()));
    SignInSettings::read(setting)
}

async fn world_with(values: &[(&str, &str)]) -> World {
    World::empty(Settings { sign_in: sign_in_settings(values).unwrap(), ..Settings::default() }).await
}

async fn browser(world: &World, method: &str, path: &str, headers: &[(&str, &str)], body: Value) -> Reply {
    let request = Request::builder().method(method).uri(path).header("host", "goliash.test");
    let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
    world.send(request.body(Body::from(body.to_string())).unwrap()).await
}

#[tokio::test]
async fn pages_lead_to_the_sign_in_and_carry_a_strict_policy() {
    let world = World::new().await;
    let get = async |token: &str, path: &str| world.call_as(token, "GET", path, Value::Null).await;
    assert_eq!(get("", "/").await.header("location"), "/login");
    assert_eq!(get("", "/index.html").await.status, 303);
    assert_eq!(get("", "/events?service=a").await.header("location"), "/login?next=%2Fevents%3Fservice%3Da");
    get("", "/api/v1/nothing").await.refused(401, "sign in");
    get(&world.admin, "/api/v1/nothing").await.refused(404, "there is no route");
    world.call("PUT", "matrix", Value::Null).await.refused(405, "does not take PUT");
    for page in [
        get("", "/login").await,
        get("", "/setup?token=x").await,
        get(&world.admin, "/services/a%2Fb.c").await,
    ] {
        let policy = page.header("content-security-policy");
        assert!(page.status == 200 && page.text.contains("<script"));
        assert!(
            policy.contains("script-src 'self' 'wasm-unsafe-eval' 'sha256-")
                && !policy.contains("unsafe-inline"),
            "{policy}"
        );
    }
}

#[tokio::test]
async fn only_the_setup_link_makes_an_owner_and_only_once() {
    let world = World::new().await;
    let status =
        async || world.call_as("", "GET", "/auth/status", Value::Null).await.json()["needs_setup"].clone();
    let attempt = async |token: &str, email: &str, password: &str| {
        world
            .call_as("", "POST", "/auth/setup", json!({"token": token, "email": email, "password": password}))
            .await
    };
    let link = accounts::setup_link(&world.app.store).await.unwrap().unwrap().reveal();
    attempt("", "a@example.com", PASSWORD).await.refused(403, "not a setup link");
    attempt(&link, "nobody", PASSWORD).await.refused(400, "email: it is not an email address");
    attempt(&link, "a@example.com", "short").await.refused(400, "password: it needs at least 10");
    assert_eq!(status().await, true);
    set_up(&world).await;
    assert_eq!(status().await, false);
    attempt(&link, "b@example.com", PASSWORD).await.refused(403, "set up already");
    assert!(accounts::setup_link(&world.app.store).await.unwrap().is_none());
}

#[tokio::test]
async fn a_password_signs_in_until_sign_out_or_expiry() {
    let world =
        World::with(Settings { public_url: Some("https://goliash.test".to_owned()), ..Settings::default() })
            .await;
    assert!(set_up(&world).await.ends_with("; HttpOnly; SameSite=Lax; Secure"));
    let log_in = async |email: &str, password: &str| log_in(&world, email, password).await;
    log_in("owner@example.com", "another password").await.refused(401, "is wrong");
    log_in("stranger@example.com", PASSWORD).await.refused(401, "is wrong");
    let mut cookies = Vec::new();
    for _ in 0..3 {
        cookies.push(cookie(&log_in(" OWNER@example.com ", PASSWORD).await));
    }
    let status = async |index: usize| {
        browser(&world, "GET", "/api/v1/me", &[("cookie", &cookies[index])], Value::Null).await.status
    };
    browser(&world, "POST", "/auth/logout", &[("cookie", &cookies[0])], Value::Null).await.json();
    assert_eq!((status(0).await, status(1).await, status(2).await), (401, 200, 200));
    world.wait("13d");
    assert_eq!(status(1).await, 200);
    world.wait("13d");
    assert_eq!((status(1).await, status(2).await), (200, 401));
    world.wait("4d");
    assert_eq!(status(1).await, 401);
}

#[tokio::test]
async fn a_cookie_does_not_write_for_another_site() {
    let world = World::new().await;
    let cookie = set_up(&world).await;
    let create = async |header: (&str, &str), name: &str| {
        browser(&world, "POST", "/api/v1/environments", &[("cookie", &cookie), header], json!({"name": name}))
            .await
    };
    for header in [
        ("origin", "https://other.test"),
        ("origin", "null"),
        ("origin", "http://goliash.test:81"),
        ("sec-fetch-site", "same-site"),
    ] {
        create(header, "forged").await.refused(403, "another site");
    }
    assert_eq!(create(("origin", "http://goliash.test"), "qa").await.status, 201);
    assert_eq!(create(("sec-fetch-site", "same-origin"), "uat").await.status, 201);
}

#[tokio::test]
async fn an_api_token_is_stored_hashed_and_ends_by_expiry_or_revocation() {
    let world = World::new().await;
    let short =
        text(&world.post("tokens", json!({"name": "short", "expires": "1h"})).await["token"]).to_owned();
    let long = token(&world, Role::Member).await;
    let me = async |token: &str| world.call_as(token, "GET", "/api/v1/me", Value::Null).await;
    assert!(short.starts_with("glsh_api_"));
    assert_eq!(me(&short).await.json(), json!({"name": "short", "role": "viewer", "has_password": false}));
    assert_eq!(
        world.sql("UPDATE api_tokens SET name = name WHERE token_hash LIKE '%glsh%'").await.unwrap(),
        0
    );
    world.wait("1h");
    me(&short).await.refused(401, "expired");
    world.delete("tokens/MEMBER").await;
    me(&long).await.refused(401, "revoked");
    me(&world.agent).await.refused(401, "an agent token serves only /agent/v1");
    assert_eq!(world.rows("tokens", "name").await, ["tests", "short"]);
}

#[tokio::test]
async fn an_agent_s_old_token_lasts_until_the_new_one_is_used() {
    let world = World::new().await;
    let status =
        async |token: &str| world.call_as(token, "GET", "/agent/v1/config", Value::Null).await.status;
    assert_eq!(status(&world.agent).await, 200);
    let new = text(&world.post("agents/scout/rotate", Value::Null).await["token"]).to_owned();
    assert!(new.starts_with("glsh_agent_"));
    assert_eq!([status(&world.agent).await, status(&new).await, status(&world.agent).await], [200, 200, 401]);
    world.post("agents/scout/revoke", Value::Null).await;
    assert_eq!((status(&new).await, world.rows("agents", "status").await), (401, vec!["revoked".to_owned()]));
}

#[tokio::test]
async fn a_display_link_survives_a_restart_but_not_its_revocation() {
    let world = World::new().await;
    let token = text(&world.post("display-links", json!({"name": "Hall"})).await["token"]).to_owned();
    world.call("POST", "display-links", json!({"name": "hall "})).await.refused(409, "already exists");
    let restarted = world.another_server().await;
    let open = async |rest: &str| {
        restarted.call_as("", "GET", &format!("/display/{token}{rest}"), Value::Null).await
    };
    assert_eq!((open("").await.status, open("/status").await.json()["name"].clone()), (200, json!("Hall")));
    world.delete("display-links/hall").await;
    assert_eq!(open("").await.status, 404);
    open("/live").await.refused(404, "revoked");
}
