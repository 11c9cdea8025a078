//! Versions that skipped an environment, or were rolled back.

use crate::harness::*;

async fn warnings(world: &World) -> Vec<String> {
    world.rows("warnings", "detail").await
}

/// Each step is an environment and a tag. Then staging reports once more.
async fn after(steps: &str) -> World {
    let (world, mut staging) = (World::new().await, "");
    for (environment, tag) in steps.split(", ").map(|step| step.split_once(' ').unwrap()) {
        world.report(environment, &[service("api", tag, 1)]).await;
        staging = if environment == "staging" { tag } else { staging };
    }
    world.report("staging", &[service("api", staging, 1)]).await;
    world
}

#[tokio::test]
async fn a_version_that_skipped_staging_is_named_until_it_runs_there() {
    let world = after("staging 1.0.0, prod 1.0.0, staging 1.1.0, prod 1.0.1").await;
    let detail = "1.0.1 reached prod without having run in staging.";
    assert_eq!(
        world.rows("warnings?service=API&environment=prod", "kind version waiting").await,
        ["skipped_environment 1.0.1 false"]
    );
    assert_eq!(world.rows("warnings?environment=staging", "kind").await, [""; 0]);
    assert_eq!(world.get("commits?service=api&from=1.0.0&to=1.0.1").await["warnings"][0]["detail"], detail);
    assert!(succeed(&mut goliash(&world.scratch, "warnings -env prod")).await.contains(detail));
    let markdown =
        succeed(&mut goliash(&world.scratch, "diff -from-env staging -to-env prod -markdown")).await;
    assert!(markdown.ends_with(&format!("#### Warnings\n\n- api: {detail}\n")), "{markdown}");
    world.fetch("warnings?service=web").await.refused(400, "there is no service");

    world.report("staging", &[service("api", "v1.0.1", 1)]).await;
    assert_eq!(warnings(&world).await, [""; 0]);
    assert_eq!(warnings(&after("staging a41c9e0, prod a41c9e0, prod 0be77d2").await).await.len(), 1);
}

#[tokio::test]
async fn never_ran_needs_the_earlier_environment_to_have_been_observed() {
    for steps in [
        // Both are first seen as they are.
        "staging 1.1.0, prod 1.0.0",
        "staging 1.0.0, prod 1.1.0",
        // Staging had moved on, or was not read yet.
        "prod 1.0.0, staging 1.2.0, prod 1.1.0",
        "prod 1.0.0, prod 1.1.0, staging 1.0.0",
        "prod a41c9e0, staging 0be77d2, prod c0ffee1",
        // It may have run there under another name.
        "staging 1.0.0, prod 1.0.0, staging latest, prod 1.1.0",
        "staging 1.0.0-staging, prod 1.0.0-prod, staging 1.1.0-staging, prod 1.1.0-prod",
        "staging 1.0.0, prod 1.0.0, staging 1.1.0, staging 1.2.0, prod 1.1.0",
    ] {
        assert_eq!(warnings(&after(steps).await).await, [""; 0], "{steps}");
    }

    let world = after("staging 1.0.0, prod 1.0.0").await;
    world.report("prod", &[service("api", "1.1.0", 1)]).await;
    assert_eq!(warnings(&world).await, [""; 0], "staging's last word is older than the deploy");

    let world = after("staging 1.0.0, prod 1.0.0").await;
    world.wait("3h");
    for (environment, tag) in [("staging", "1.2.0"), ("prod", "1.1.0"), ("staging", "1.2.0")] {
        world.report(environment, &[service("api", tag, 1)]).await;
    }
    assert_eq!(warnings(&world).await, [""; 0], "staging was silent");

    let world = after("staging 1.0.0, prod 1.0.0").await;
    for (environment, tag) in [("staging", "1.1.0-rc1"), ("prod", "1.1.0"), ("staging", "1.1.0-rc1")] {
        world.report(environment, &[service("api", tag, 1).digest(1)]).await;
    }
    assert_eq!(warnings(&world).await, [""; 0], "it is one image");
}

#[tokio::test]
async fn a_version_that_was_rolled_back_is_named_while_it_waits_or_runs() {
    for (steps, warning) in [
        (
            "staging 1.0.0, prod 1.0.0, staging 1.1.0, prod 1.1.0, prod 1.0.0",
            Some("1.1.0 waits for prod, but was rolled back there before."),
        ),
        (
            "staging 1.0.0, prod 1.0.0, staging 1.1.0, prod 1.1.0, staging 1.0.0",
            Some("1.1.0 runs in prod, but was rolled back in staging before."),
        ),
        (
            "staging a41c9e0, prod a41c9e0, staging 0be77d2, prod 0be77d2, prod a41c9e0, prod 0be77d2",
            Some("0be77d2 runs in prod, but was rolled back there before."),
        ),
        ("staging 1.0.0, prod 1.0.0, staging 1.1.0, prod 1.1.0, prod 1.0.0, staging 1.1.1", None),
        ("staging 1.0.0, prod 1.0.0, staging 1.1.0", None),
    ] {
        assert_eq!(warnings(&after(steps).await).await, Vec::from_iter(warning), "{steps}");
    }
}
