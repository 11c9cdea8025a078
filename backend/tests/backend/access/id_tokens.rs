//! Single sign-on against a scripted provider, for the answers that a sound one never gives.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use axum::extract::State;
use axum::http::{StatusCode, Uri};
use axum::{Json, Router};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use ring::signature::{Ed25519KeyPair, KeyPair};
use sha2::{Digest, Sha256};

use super::oidc::{come_back, outcome, start};
use super::*;

type Script = Arc<Mutex<Value>>;

/// Answers each path with that key of the script. The token endpoint holds the client to PKCE.
async fn answer(State(script): State<Script>, uri: Uri, body: String) -> Result<Json<Value>, StatusCode> {
    let (script, form) = (script.lock().unwrap(), pairs(&body));
    if uri.path() == "/token" && script["challenge"] != BASE64.encode(Sha256::digest(&form["code_verifier"]))
    {
        return Err(StatusCode::BAD_REQUEST);
    }
    Some(script[uri.path()].clone()).filter(|page| !page.is_null()).map(Json).ok_or(StatusCode::BAD_GATEWAY)
}

fn pairs(query: &str) -> HashMap<String, String> {
    url::form_urlencoded::parse(query.as_bytes()).into_owned().collect()
}

fn key(seed: u8) -> Ed25519KeyPair {
    Ed25519KeyPair::from_seed_unchecked(&[seed; 32]).unwrap()
}

fn id_token(script: &Value) -> String {
    let part = |name: &str| BASE64.encode(script[name].to_string());
    let signed = format!("{}.{}", part("header"), part("claims"));
    let signature = match script["signer"].as_u64() {
        Some(seed) => BASE64.encode(key(seed.try_into().unwrap()).sign(signed.as_bytes())),
        None => String::new(),
    };
    format!("{signed}.{signature}")
}

struct Provider {
    script: Script,
    /// A script in which all is well.
    sound: Value,
    world: World,
}

impl Provider {
    async fn start(more: &[(&str, &str)]) -> Self {
        let (script, listener) =
            (Script::default(), tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap());
        let url = format!("http://{}", listener.local_addr().unwrap());
        let router = Router::new().fallback(answer).with_state(Arc::clone(&script));
        tokio::spawn(axum::serve(listener, router).into_future());
        let settings = [("OIDC_ISSUER", &*url), ("OIDC_CLIENT_ID", "goliash")];
        let (world, now) =
            (world_with(&[more, &settings].concat()).await, goliash_host::process::now().seconds());
        let sound = json!({
            "/.well-known/openid-configuration": {
                "issuer": url, "authorization_endpoint": format!("{url}/page"), "token_endpoint": format!("{url}/token"),
                "jwks_uri": format!("{url}/keys"), "userinfo_endpoint": format!("{url}/info"),
            },
            "/keys": {"keys": [
                {"kty": "unheard-of"},
                {"kty": "OKP", "crv": "Ed25519", "kid": "one", "x": BASE64.encode(key(1).public_key())},
            ]},
            "/info": {"sub": "7", "email": "ad@example.com", "email_verified": true, "groups": "ops"},
            "header": {"alg": "EdDSA", "kid": "one"},
            "claims": {"iss": url, "aud": ["goliash"], "azp": "goliash", "sub": "7", "nbf": now, "exp": now + 3600},
            "signer": 1,
            "query": "code=1",
        });
        Self { script, sound, world }
    }

    /// The outcome of a sign-in whose script `change` has altered.
    async fn sign_in(&self, change: impl FnOnce(&mut Value)) -> String {
        *self.script.lock().unwrap() = self.sound.clone();
        let started = start(&self.world, "/").await;
        let (asked, mut played) =
            (pairs(started.header("location").split_once('?').unwrap().1), self.sound.clone());
        assert_eq!(asked["code_challenge_method"], "S256");
        played["claims"]["nonce"] = json!(asked["nonce"]);
        played["challenge"] = json!(asked["code_challenge"]);
        change(&mut played);
        played["/token"] = json!({"id_token": id_token(&played), "access_token": "for the user info"});
        let back = format!("/auth/oidc/callback?state={}&{}", asked["state"], text(&played["query"]));
        *self.script.lock().unwrap() = played;
        outcome(&self.world, &come_back(&self.world, &started, &back).await).await
    }
}

#[tokio::test]
async fn no_answer_that_is_off_in_any_way_signs_anyone_in() {
    let provider = Provider::start(&[("OIDC_ROLE_MAP", "ops=admin")]).await;
    let (world, now) = (&provider.world, goliash_host::process::now().seconds());
    let (fails, denied) = ("error=provider", "error=denied");
    for (place, value, expected) in [
        ("/signer", json!(2), fails),
        ("/signer", Value::Null, fails),
        ("/header/alg", json!("none"), fails),
        ("/header/alg", json!("HS256"), fails),
        ("/header/kid", json!("two"), fails),
        ("/claims/iss", json!("http://other.test"), fails),
        ("/claims/iss", Value::Null, fails),
        ("/claims/aud", json!("another client"), fails),
        ("/claims/aud", Value::Null, fails),
        ("/claims/azp", json!("another client"), fails),
        ("/claims/exp", json!(now - 600), fails),
        ("/claims/exp", Value::Null, fails),
        ("/claims/nbf", json!(now + 3000), fails),
        ("/claims/nonce", json!("of another sign-in"), fails),
        ("/claims/nonce", Value::Null, fails),
        ("/claims/sub", Value::Null, fails),
        ("/~1info/sub", json!("8"), fails),
        ("/~1keys", Value::Null, fails),
        ("/~1.well-known~1openid-configuration/issuer", json!("http://other.test"), fails),
        ("/challenge", json!("of another sign-in"), fails),
        ("/query", json!("error=server_error"), fails),
        ("/query", json!("error=access_denied"), denied),
        ("/header/kid", Value::Null, "admin"),
        ("/signer", json!(1), "admin"),
    ] {
        let outcome = provider.sign_in(|script| *script.pointer_mut(place).unwrap() = value.clone()).await;
        assert_eq!(outcome, expected, "{place} {value}");
        assert_eq!(world.rows("users", "email").await.len(), usize::from(expected == "admin"));
    }
    *provider.script.lock().unwrap() = Value::Null;
    assert_eq!(outcome(world, &start(world, "/").await).await, fails);
}

#[tokio::test]
async fn the_user_info_says_whether_the_id_tokens_address_is_verified() {
    let provider = Provider::start(&[("OIDC_DOMAINS", "example.com")]).await;
    provider.world.post("users", json!({"email": "invited@example.com", "role": "member"})).await;
    let info =
        |email: &str, is_verified: bool| json!({"sub": "7", "email": email, "email_verified": is_verified});
    for (email, info, expected) in [
        ("a@example.com", info("a@example.com", false), "error=email"),
        ("a@example.com", info("other@example.com", true), "error=email"),
        ("a@example.com", Value::Null, "error=email"),
        ("invited@example.com", info("Invited@example.com", true), "member"),
        ("invited@example.com", Value::Null, "member"),
    ] {
        let change =
            |script: &mut Value| (script["claims"]["email"], script["/info"]) = (json!(email), info.clone());
        assert_eq!(provider.sign_in(change).await, expected, "{email} {info}");
    }
}

#[tokio::test]
async fn groups_that_the_provider_leaves_out_demote_nobody() {
    let provider = Provider::start(&[("OIDC_ROLE_MAP", "ops=admin"), ("OIDC_DOMAINS", "example.com")]).await;
    let overage = async |claim: &str, value: Value| {
        provider
            .sign_in(|script| (script["claims"][claim], script["/info"]["groups"]) = (value, Value::Null))
            .await
    };
    assert_eq!(overage("_claim_names", json!({"groups": "src1"})).await, "viewer");
    assert_eq!(provider.sign_in(|_| ()).await, "admin");
    assert_eq!(overage("_claim_names", json!({"groups": "src1"})).await, "error=groups");
    assert_eq!(overage("hasgroups", json!(true)).await, "error=groups");
    assert_eq!(provider.world.rows("users", "role").await, ["admin"]);
}
