//! People, their roles and their links.

use futures::StreamExt;

use super::*;

async fn accept(world: &World, link: &str, password: &str) -> Reply {
    world.call_as("", "POST", "/auth/invitation", json!({"token": link, "password": password})).await
}

async fn look(world: &World, link: &str) -> Reply {
    world.call_as("", "GET", &format!("/auth/invitation?token={link}"), Value::Null).await
}

async fn link_for(world: &World, email: &str) -> String {
    link_token(&world.post(&format!("users/{email}/link"), Value::Null).await)
}

#[tokio::test]
async fn an_invitation_works_once_and_looking_does_not_use_it_up() {
    let world = World::new().await;
    let issued = world.post("users", json!({"email": " Vi@Example.com"})).await;
    let link = link_token(&issued);
    assert_eq!(issued["expires_at"], "2026-09-08T00:00:00Z");
    assert_eq!(world.call_as("", "GET", text(&issued["link"]), Value::Null).await.status, 200);
    assert_eq!(
        look(&world, &link).await.json(),
        json!({"email": "vi@example.com", "role": "viewer", "is_first": true, "needs_password": true})
    );
    log_in(&world, "vi@example.com", "").await.refused(401, "is wrong");
    accept(&world, &link, "").await.refused(400, "password: it needs at least 10");
    let accepted = accept(&world.another_server().await, &link, PASSWORD).await;
    assert_eq!(role_of(&world, &cookie(&accepted)).await, "viewer");
    accept(&world, &link, "another password").await.refused(404, "was used");
    log_in(&world, "vi@example.com", PASSWORD).await.json();
    assert_eq!(
        world.rows("users", "email has_password last_sign_in_at link_expires_at").await,
        ["vi@example.com true 2026-09-01T00:00:00Z -"]
    );
    world
        .call("POST", "users", json!({"email": "VI@example.com"}))
        .await
        .refused(409, "has an account already");
    for typed in ["vi", "Vi <vi@example.com>", "a@example.com,b@example.com", "a@b@example.com"] {
        world.call("POST", "users", json!({"email": typed})).await.refused(400, "not an email address");
    }
}

#[tokio::test]
async fn a_link_ends_with_time_or_with_the_next_one() {
    let world = World::new().await;
    let invitation = link_token(&world.post("users", json!({"email": "late@example.com"})).await);
    join(&world, "vi@example.com", Role::Viewer).await;
    let (first, second) =
        (link_for(&world, "vi@example.com").await, link_for(&world, "VI@example.com").await);
    assert_eq!([look(&world, &first).await.status, look(&world, &second).await.status], [404, 200]);
    world.wait("1d");
    assert_eq!([look(&world, &second).await.status, look(&world, &invitation).await.status], [404, 200]);
    world.wait("6d");
    accept(&world, &invitation, PASSWORD).await.refused(404, "expired");
    world.call("POST", "users/nobody@example.com/link", Value::Null).await.refused(404, "no user");
}

#[tokio::test]
async fn a_sign_in_link_keeps_the_password_unless_a_new_one_is_chosen() {
    let world = World::new().await;
    let earlier = join(&world, "vi@example.com", Role::Viewer).await;
    accept(&world, &link_for(&world, "vi@example.com").await, "").await.json();
    assert_eq!(role_of(&world, &earlier).await, "viewer");
    log_in(&world, "vi@example.com", PASSWORD).await.json();

    accept(&world, &link_for(&world, "vi@example.com").await, "a new password").await.json();
    assert_eq!(role_of(&world, &earlier).await, "signed out");
    log_in(&world, "vi@example.com", PASSWORD).await.refused(401, "is wrong");
    log_in(&world, "vi@example.com", "a new password").await.json();
}

#[tokio::test]
async fn only_an_owner_touches_an_owner() {
    let world = World::new().await;
    let (owner, admin) = (set_up(&world).await, join(&world, "ad@example.com", Role::Admin).await);
    join(&world, "second@example.com", Role::Owner).await;
    for (method, route, body, status) in [
        ("POST", "users", json!({"email": "new@example.com", "role": "owner"}), 201),
        ("POST", "users/second@example.com/link", Value::Null, 201),
        ("PATCH", "users/second@example.com", json!({"role": "admin"}), 200),
        ("DELETE", "users/new@example.com", Value::Null, 204),
        ("PATCH", "users/ad@example.com", json!({"role": "owner"}), 200),
    ] {
        world.call(method, route, body.clone()).await.refused(403, "only an owner");
        call(&world, &admin, method, route, body.clone()).await.refused(403, "only an owner");
        assert_eq!(call(&world, &owner, method, route, body).await.status, status, "{method} {route}");
    }
    assert_eq!(role_of(&world, &admin).await, "owner");
}

#[tokio::test]
async fn a_link_never_opens_more_than_its_maker_may() {
    let world = World::new().await;
    let owner = set_up(&world).await;
    let invite = async |by: &str, email: &str| {
        link_token(&call(&world, by, "POST", "users", json!({"email": email, "role": "admin"})).await.json())
    };
    let change = async |email: &str, role: &str| {
        call(&world, &owner, "PATCH", &format!("users/{email}"), json!({"role": role})).await.json();
    };
    let demoted = join(&world, "demoted@example.com", Role::Admin).await;
    let removed = join(&world, "removed@example.com", Role::Admin).await;
    let links = [
        invite(&demoted, "promoted@example.com").await,
        invite(&demoted, "a@example.com").await,
        invite(&removed, "b@example.com").await,
        link_token(&world.post("users", json!({"email": "c@example.com"})).await),
        invite(&owner, "d@example.com").await,
    ];
    let working = async || {
        let looks = futures::stream::iter(&links).then(|link| look(&world, link));
        looks.map(|reply| if reply.status == 200 { 'y' } else { '-' }).collect::<String>().await
    };
    change("promoted@example.com", "owner").await;
    assert_eq!(working().await, "-yyyy");
    change("demoted@example.com", "member").await;
    assert_eq!(working().await, "--yyy");
    world.delete("users/removed@example.com").await;
    assert_eq!(working().await, "---yy");
    world.delete("tokens/tests").await;
    assert_eq!(working().await, "----y");
}

#[tokio::test]
async fn the_last_owner_stays_even_when_two_step_down_at_once() {
    let world = World::new().await;
    let (first, other_server) = (set_up(&world).await, world.another_server().await);
    call(&world, &first, "DELETE", "users/owner@example.com", Value::Null)
        .await
        .refused(409, "the last owner");
    let second = join(&world, "second@example.com", Role::Owner).await;
    let (one, other) = tokio::join!(
        call(&world, &first, "PATCH", "users/owner@example.com", json!({"role": "admin"})),
        call(&other_server, &second, "PATCH", "users/second@example.com", json!({"role": "admin"})),
    );
    assert_eq!((one.status.min(other.status), one.status.max(other.status)), (200, 409));
}

#[tokio::test]
async fn the_last_owner_who_can_sign_in_stays() {
    let world = World::new().await;
    let owner = set_up(&world).await;
    let as_owner =
        async |method: &str, route: &str, body: Value| call(&world, &owner, method, route, body).await;
    world.post("users", json!({"email": "promoted@example.com"})).await;
    as_owner("PATCH", "users/promoted@example.com", json!({"role": "owner"})).await.json();
    let invited =
        as_owner("POST", "users", json!({"email": "invited@example.com", "role": "owner"})).await.json();
    for (method, body) in [("PATCH", json!({"role": "admin"})), ("DELETE", Value::Null)] {
        as_owner(method, "users/owner@example.com", body)
            .await
            .refused(409, "the last owner who can sign in");
    }
    assert_eq!(world.rows("users", "is_last_owner").await, ["false", "true", "false"]);
    as_owner("DELETE", "users/promoted@example.com", Value::Null).await.json();
    accept(&world, &link_token(&invited), PASSWORD).await.json();
    as_owner("PATCH", "users/owner@example.com", json!({"role": "admin"})).await.json();
}

#[tokio::test]
async fn a_viewer_who_came_first_does_not_end_the_setup() {
    let world = World::new().await;
    join(&world, "owner@example.com", Role::Viewer).await;
    set_up(&world).await;
    assert_eq!(world.rows("users", "email role").await, ["owner@example.com owner"]);
}

#[tokio::test]
async fn ended_access_ends_a_live_stream_before_the_next_change_goes_out() {
    let world = World::new().await;
    let (removed, signed_out) = (
        join(&world, "a@example.com", Role::Viewer).await,
        join(&world, "b@example.com", Role::Viewer).await,
    );
    let display = world.post("display-links", json!({"name": "hall"})).await;
    let (other_server, mut streams) = (world.another_server().await, Vec::new());
    let on_display = format!("/display/{}/live", text(&display["token"]));
    for (path, cookie) in
        [("/api/v1/live", &removed), ("/api/v1/live", &signed_out), (&on_display, &String::new())]
    {
        let request = Request::get(path).header("cookie", cookie).body(Body::empty()).unwrap();
        let response = other_server.router.clone().oneshot(request).await.unwrap();
        assert_eq!(response.status(), 200);
        streams.push(response.into_body().into_data_stream());
    }
    world.delete("users/a@example.com").await;
    browser(&world, "POST", "/auth/logout", &[("cookie", &signed_out)], Value::Null).await.json();
    world.delete("display-links/hall").await;
    world.report("prod", &[service("api", "1", 1)]).await;
    for stream in streams {
        assert_eq!(crate::live::events(stream).await, 1, "only the greeting");
    }
}
