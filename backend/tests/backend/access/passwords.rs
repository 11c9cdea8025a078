//! Changing a password, the limit on wrong ones, and doing without.

use std::net::SocketAddr;

use axum::extract::ConnectInfo;
use futures::future::join_all;

use super::*;

const OWNER: &str = "owner@example.com";

/// The status of a sign-in from `peer`, with this `X-Forwarded-For`.
async fn attempt(world: &World, peer: &str, forwarded: &str, email: &str, password: &str) -> u16 {
    let request = Request::post("/auth/login").header("x-forwarded-for", forwarded);
    let request = request.extension(ConnectInfo(SocketAddr::new(peer.parse().unwrap(), 1)));
    world
        .send(request.body(json!({"email": email, "password": password}).to_string().into()).unwrap())
        .await
        .status
}

#[tokio::test]
async fn a_new_password_needs_the_old_one_and_ends_the_other_sign_ins() {
    let world = World::new().await;
    let (here, elsewhere) = (set_up(&world).await, cookie(&log_in(&world, OWNER, PASSWORD).await));
    let change = async |current: &str, password: &str| {
        let body = json!({"current": current, "password": password});
        browser(&world, "POST", "/auth/password", &[("cookie", &here)], body).await
    };
    change("a guess", "a new password").await.refused(400, "current: it is not your password");
    change(PASSWORD, "short").await.refused(400, "password: it needs at least 10");
    change(PASSWORD, "a new password").await.json();
    assert_eq!([role_of(&world, &here).await, role_of(&world, &elsewhere).await], ["owner", "signed out"]);
    log_in(&world, OWNER, PASSWORD).await.refused(401, "is wrong");
    log_in(&world, OWNER, "a new password").await.json();

    let namesake = world.post("tokens", json!({"name": OWNER})).await;
    let body = json!({"current": "a new password", "password": PASSWORD});
    world.call_as(text(&namesake["token"]), "POST", "/auth/password", body).await.refused(409, "no password");
}

#[tokio::test]
async fn ten_wrong_passwords_stop_an_address_on_every_server_for_a_while() {
    let world = World::new().await;
    set_up(&world).await;
    let servers = [world.clone(), world.another_server().await];
    for email in [OWNER, "nobody@example.com"] {
        let mut burst =
            join_all((0..14).map(|n| attempt(&servers[n % 2], "192.0.2.1", "", email, "wrong"))).await;
        burst.sort_unstable();
        assert_eq!(burst, [&[401; 10][..], &[429; 4]].concat());
    }
    assert_eq!(attempt(&world, "192.0.2.1", "192.0.2.7", " Owner@example.com", PASSWORD).await, 429);
    assert_eq!(attempt(&world, "192.0.2.2", "", OWNER, PASSWORD).await, 200);
    world.wait("15m");
    assert_eq!(attempt(&world, "192.0.2.1", "", OWNER, PASSWORD).await, 200);
}

#[tokio::test]
async fn right_passwords_do_not_count_and_the_refusal_says_how_long_to_wait() {
    let world = World::new().await;
    set_up(&world).await;
    for password in [&["wrong"; 9][..], &[PASSWORD; 2], &["wrong"; 10]].concat() {
        assert_eq!(
            log_in(&world, OWNER, password).await.status,
            if password == PASSWORD { 200 } else { 401 }
        );
    }
    world.wait("5m");
    let refused = log_in(&world, OWNER, PASSWORD).await;
    refused.refused(429, "try again in 10 minutes");
    assert_eq!(refused.header("retry-after"), "900");
}

#[tokio::test]
async fn one_account_and_one_address_each_have_a_limit_too() {
    let world = World::new().await;
    attempt(&world, "192.0.2.1", "", OWNER, "wrong").await;
    // Saves hashing 150 passwords.
    world.sql("UPDATE password_attempts SET attempts = 50").await.unwrap();
    assert_eq!(attempt(&world, "192.0.2.2", "", OWNER, "wrong").await, 429);
    assert_eq!(attempt(&world, "192.0.2.1", "", "a@example.com", "wrong").await, 401);
    world.sql("UPDATE password_attempts SET attempts = 100 WHERE attempts > 50").await.unwrap();
    assert_eq!(attempt(&world, "192.0.2.1", "", "b@example.com", "wrong").await, 429);
    assert_eq!(attempt(&world, "192.0.2.2", "", "b@example.com", "wrong").await, 401);
}

#[tokio::test]
async fn behind_a_trusted_proxy_only_the_address_that_it_adds_counts() {
    for (proxies, behind) in [("TRUE", ""), ("2", ", 10.0.0.2")] {
        let world = world_with(&[("TRUST_PROXY", proxies)]).await;
        let from = async |client: &str| {
            attempt(&world, "10.0.0.1", &format!("{client}{behind}"), OWNER, "wrong").await
        };
        for n in 0..10 {
            assert_eq!(from(&format!("192.0.2.{n}, 2001:db8::{n}")).await, 401);
        }
        assert_eq!([from("[2001:db8::ff]:4000").await, from("2001:db8:0:1::1").await], [429, 401]);
    }
}

#[tokio::test]
async fn only_a_trusted_proxy_s_word_makes_a_cookie_secure() {
    for (trust, is_secure) in [("true", true), ("false", false)] {
        let world = world_with(&[("TRUST_PROXY", trust)]).await;
        let reply =
            browser(&world, "POST", "/auth/logout", &[("x-forwarded-proto", "https")], Value::Null).await;
        assert_eq!(reply.header("set-cookie").ends_with("; Secure"), is_secure);
    }
}

#[tokio::test]
async fn with_passwords_off_the_setup_and_links_still_let_people_in() {
    let world = world_with(&[("PASSWORD_LOGIN", "False")]).await;
    let post = async |path: &str, body: Value| world.call_as("", "POST", path, body).await;
    let token = accounts::setup_link(&world.app.store).await.unwrap().unwrap().reveal();
    assert_eq!(post("/auth/setup", json!({"token": token, "email": OWNER})).await.json()["role"], "owner");
    log_in(&world, OWNER, "").await.refused(403, "takes no passwords");
    let token = link_token(&world.post("users", json!({"email": "vi@example.com"})).await);
    post("/auth/invitation", json!({"token": token, "password": PASSWORD}))
        .await
        .refused(403, "takes no passwords");
    assert_eq!(post("/auth/invitation", json!({"token": token})).await.json()["role"], "viewer");
}

#[test]
fn a_bad_setting_is_named() {
    let provider = [("OIDC_ISSUER", "https://id.test"), ("OIDC_CLIENT_ID", "goliash")];
    assert!(sign_in_settings(&provider[..1]).unwrap_err().to_string().contains("GOLIASH_OIDC_CLIENT_ID"));
    for (name, value) in [
        ("PASSWORD_LOGIN", "maybe"),
        ("TRUST_PROXY", "10.0.0.0/8"),
        ("OIDC_ISSUER", "id.test"),
        ("OIDC_DOMAINS", ","),
        ("OIDC_DOMAINS", "*.example.com"),
        ("OIDC_ROLE_MAP", "platform"),
        ("OIDC_ROLE_MAP", "platform=root"),
    ] {
        let error = sign_in_settings(&[&[(name, value)], &provider[..]].concat()).unwrap_err();
        assert!(error.to_string().contains(name), "{error}");
    }
}
