use goliash_core::log::published::PolicyDefinition;
use goliash_shared::api::DriftKind;

use crate::scenario::*;

#[test]
fn a_version_is_current_only_at_the_top_of_a_list() {
    for (running, tags, states) in [
        ("9.6.1 9.6.1", "", "unknown unknown"),
        ("9.6.1 9.6.1", "9.6.0 9.6.1", "current current"),
        ("9.6.24", "9.6.23 9.6.24 10.23 17.6 18.5 18.6", "behind"),
        ("1.1.1u", "1.1.1t 1.1.1u 1.1.1w", "behind"),
        ("16.1.0-debian-11", "16.1.0-debian-11 17.6.0-debian-12", "behind"),
        ("1.0.0-alpine", "1.0.0 1.0.0-alpine 1.1.0 1.2.0", "unknown"),
        ("latest latest", "1.0.0 latest", "unknown unknown"),
        ("17", "17 17.5 17.6", "unknown"),
    ] {
        assert_eq!(scenario(running, tags).states(), states, "{running} among {tags}");
    }
}

#[test]
fn an_answer_counts_for_twenty_four_intervals_but_an_old_one_still_shows_what_is_behind() {
    for (hours_since_answer, states) in
        [(24, "current behind"), (25, "unknown behind"), (720, "unknown behind")]
    {
        let aged = Scenario { hours_since_answer, ..scenario("1.1.0 1.0.0", "1.0.0 1.1.0") };
        assert_eq!(aged.states(), states, "{hours_since_answer} hours");
    }
    let aged = Scenario { hours_since_answer: 720, ..scenario("1.1.0", "1.0.0 1.1.0") };
    assert!(aged.line().state_reason.contains("The last answer from ghcr.io/acme/app is too old"));
}

#[test]
fn a_commit_is_current_only_where_two_or_more_environments_all_run_it() {
    for (running, states) in [
        ("f00dfee", "unknown"),
        ("f00dfee f00dfee", "current current"),
        ("f00dfee c0ffee1", "unknown unknown"),
        ("0badc0d f00dfee f00dfee", "unknown unknown unknown"),
    ] {
        assert_eq!(scenario(running, "").states(), states, "{running}");
    }
}

#[test]
fn commits_that_never_met_are_ordered_by_their_build_times() {
    for (built, states) in [([1, 5], "unknown behind"), ([5, 1], "unknown unknown")] {
        let built = vec![("f00dfee", built[0]), ("c0ffee1", built[1])];
        assert_eq!(Scenario { built, ..scenario("f00dfee c0ffee1", "c0ffee1 f00dfee") }.states(), states);
    }
}

#[test]
fn the_last_tag_of_a_frozen_repository_or_a_cache_proves_nothing() {
    for (repository, reason) in [
        ("k8s.gcr.io/pause", "registry.k8s.io/pause"),
        ("docker.io/bitnamilegacy/redis", "frozen"),
        ("harbor.acme.test/dockerhub/library/nginx", "docker.io/library/nginx"),
        ("123456789012.dkr.ecr.eu-west-1.amazonaws.com/docker-hub/library/nginx", "docker.io/library/nginx"),
    ] {
        let line = Scenario { repository, ..scenario("1.1.0", "1.0.0 1.1.0") }.line();
        assert_eq!((line.state.as_str(), line.latest), ("unknown", None), "{repository}");
        assert!(line.state_reason.contains(reason), "{}", line.state_reason);
    }
}

#[test]
fn latest_keeps_to_the_pin_whatever_runs_above_it() {
    let policy = PolicyDefinition { pin_major: Some(15), ..PolicyDefinition::default() };
    let line = Scenario { policy, ..scenario("16.1 15.7", "15.7 15.8 16.1 16.2") }.line();
    assert_eq!(line.latest.as_deref(), Some("15.8"));
    assert_ne!(line.cells[0].state.as_str(), "current");
}

#[test]
fn latest_has_the_age_of_its_image() {
    let line = Scenario { built: vec![("1.1.0", 900)], ..scenario("1.1.0", "1.0.0 1.1.0") }.line();
    assert_eq!(line.latest_released_at, Some(NOW - goliash_shared::time::Span::days(900)));
}

#[test]
fn an_end_of_life_comes_with_a_version_to_move_to() {
    let tags = "2.55.1 3.4.0 3.13.0 3.13.2 3.14.0 3.15.0";
    let cycles = vec![("3.15", 30), ("3.14", -10), ("3.13", 300), ("3.4", -300), ("2.55", -600)];
    for (running, way_out) in
        [("2.55.1", Some("3.13.2")), ("3.1.0", Some("3.13.2")), ("3.14.0", Some("3.15.0")), ("3.15.0", None)]
    {
        let line = Scenario { cycles: cycles.clone(), ..scenario(running, tags) }.line();
        let eol = line.cells[0].drifts.iter().find(|drift| drift.kind == DriftKind::Eol);
        assert_eq!(eol.map(|drift| drift.detail.other.as_deref()), way_out.map(Some), "{running}");
    }
}
