//! An API token never outranks or outlasts the person behind it.

use super::*;

/// `maker` is a cookie or a token.
async fn post_as(world: &World, maker: &str, route: &str, body: Value) -> Value {
    match maker.starts_with("glsh_api_") {
        true => world.call_as(maker, "POST", &format!("/api/v1/{route}"), body).await.json(),
        false => call(world, maker, "POST", route, body).await.json(),
    }
}

async fn make(world: &World, maker: &str, name: &str, role: &str) -> String {
    text(&post_as(world, maker, "tokens", json!({"name": name, "role": role})).await["token"]).to_owned()
}

async fn roles(world: &World, tokens: &[&String]) -> String {
    let mut roles = Vec::new();
    for token in tokens {
        let reply = world.call_as(token, "GET", "/api/v1/me", Value::Null).await;
        roles.push(if reply.status == 401 { "-".to_owned() } else { text(&reply.json()["role"]).to_owned() });
    }
    roles.join(" ")
}

async fn link_works(world: &World, issued: &Value) -> bool {
    let path = format!("/auth/invitation?token={}", link_token(issued));
    world.call_as("", "GET", &path, Value::Null).await.status == 200
}

#[tokio::test]
async fn tokens_and_the_tokens_that_they_made_follow_their_person() {
    let world = World::new().await;
    let person = join(&world, "ad@example.com", Role::Admin).await;
    let parent = make(&world, &person, "parent", "admin").await;
    let (child, reader) =
        (make(&world, &parent, "child", "admin").await, make(&world, &person, "reader", "viewer").await);
    let invitation =
        post_as(&world, &child, "users", json!({"email": "spare@example.com", "role": "admin"})).await;
    let tokens = [&parent, &child, &reader, &world.admin];
    // This is how a script rotates its token.
    world.delete("tokens/parent").await;
    assert_eq!(roles(&world, &tokens).await, "- admin viewer admin");
    assert!(link_works(&world, &invitation).await);

    let demoted = world.patch("users/ad@example.com", json!({"role": "member"})).await;
    assert_eq!(demoted["tokens"], json!(["child", "reader"]));
    assert_eq!(roles(&world.another_server().await, &tokens).await, "- member viewer admin");
    assert_eq!(
        world.rows("tokens", "name role person").await,
        ["tests admin -", "child member ad@example.com", "reader viewer ad@example.com"]
    );
    assert!(!link_works(&world, &invitation).await);

    world.delete("users/ad@example.com").await;
    join(&world, "ad@example.com", Role::Admin).await;
    assert_eq!(roles(&world, &tokens).await, "- - - admin");
    assert_eq!(
        world.rows("audit?q=since", "action subject detail").await,
        ["reader", "child"]
            .map(|name| format!("revoked the API token {name} since ad@example.com was removed"))
    );
}

#[tokio::test]
async fn a_request_that_waited_through_its_senders_removal_grants_nothing() {
    let world = World::new().await;
    for (route, body) in [
        ("tokens", json!({"name": "late", "role": "admin"})),
        ("users", json!({"email": "late@example.com", "role": "admin"})),
    ] {
        let (person, remover) = (join(&world, "ad@example.com", Role::Admin).await, world.clone());
        // The body is read only once the sender has been let in.
        let body = futures::stream::once(async move {
            remover.delete("users/ad@example.com").await;
            std::io::Result::Ok(body.to_string())
        });
        let request = Request::post(format!("/api/v1/{route}")).header("cookie", person);
        world.send(request.body(Body::from_stream(body)).unwrap()).await.refused(401, "was removed");
    }
}

#[tokio::test]
async fn the_migration_finds_the_person_behind_each_earlier_token() {
    let world = World::new().await;
    let (stays, demoted, gone) = (
        join(&world, "stays@example.com", Role::Admin).await,
        join(&world, "demoted@example.com", Role::Admin).await,
        join(&world, "gone@example.com", Role::Admin).await,
    );
    let first = make(&world, &gone, "ci", "admin").await;
    let child = make(&world, &first, "child", "admin").await;
    world.delete("tokens/ci").await;
    let (second, lowered) =
        (make(&world, &stays, "ci", "admin").await, make(&world, &demoted, "lowered", "admin").await);
    let invitation = post_as(&world, &lowered, "users", json!({"email": "spare@example.com"})).await;
    let as_released = "DROP TABLE token_people; DROP TABLE former_identities; DROP TABLE credential_pins;
        INSERT INTO former_users SELECT id, email FROM users WHERE email = 'gone@example.com';
        DELETE FROM users WHERE email = 'gone@example.com';
        UPDATE users SET role = 'viewer' WHERE email = 'demoted@example.com'";
    world.sql(as_released).await.unwrap();
    let migration = match world.scratch.is_postgres() {
        true => include_str!("../../../../migrations/postgres/0004_access.sql"),
        false => include_str!("../../../../migrations/sqlite/0004_access.sql"),
    };
    world.sql(migration).await.unwrap();

    assert_eq!(roles(&world, &[&child, &second, &lowered, &world.admin]).await, "- admin viewer admin");
    assert_eq!(
        world.rows("audit?q=since", "subject detail").await,
        ["child since gone@example.com was removed"]
    );
    assert!(!link_works(&world, &invitation).await);
}
