use serde_json::{Value, json};

use super::*;
use crate::api::{Line, State};

fn line(fields: Value) -> Line {
    let mut line = json!({"service": "web", "split": false, "state": "current", "cells": []});
    line.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    serde_json::from_value(line).unwrap()
}

fn cells(drifts: &[(&str, Value)], stale: bool) -> Value {
    let drift = |(kind, detail): &(&str, Value)| {
        let mut detail = detail.clone();
        (detail["running"], detail["targets"]) = (json!("1.4.2"), json!({}));
        json!({"kind": kind, "since": "2026-09-12", "detail": detail})
    };
    json!([{
        "environment": "production", "state": "current", "stale": stale, "declared": [], "from_declared": false,
        "versions": [{"tag": "1.4.2", "running": 3, "targets": ["EU-west"]}],
        "drifts": drifts.iter().map(drift).collect::<Vec<_>>(),
    }])
}

fn in_app(app: &str, origin: &str, generated: bool) -> Line {
    line(json!({"app": app, "app_source": {"origin": origin, "generated": generated}}))
}

fn headings(lines: &[Line], grouping: Grouping) -> Vec<String> {
    let groups = group(&lines.iter().collect::<Vec<_>>(), grouping);
    groups
        .iter()
        .map(|group| format!("{} {:?} {}", group.title, group.lines, group.parts.join("+")).trim().into())
        .collect()
}

#[test]
fn every_word_must_appear_somewhere_in_the_line() {
    let line = line(json!({
        "service": "Zahlungs-Übersicht", "owner": "team-payments", "latest": "2.0.0",
        "cells": cells(&[("eol", json!({}))], false),
    }));
    for words in ["", "  ", "team-payments end", "ÜBERSICHT\t1.4", "eu-WEST", "2.0.0", "eol"] {
        assert!(matches(&line, words), "{words}");
    }
    for words in ["team-payments behind", "stale", "production", "1.4.2eu", "1.4.."] {
        assert!(!matches(&line, words), "{words}");
    }
}

#[test]
fn each_badge_is_found_by_its_words() {
    for (kind, detail, badge) in [
        ("env", json!({"other_in": "staging"}), "behind staging"),
        ("upstream", json!({"other": "1.5.0"}), "1.5.0 released"),
        ("inconsistent", json!({}), "targets disagree"),
        ("declared", json!({"other": "1.3.0"}), "declared 1.3.0"),
        ("eol", json!({"eol": "2026-01-31"}), "end of life 2026-01-31"),
    ] {
        let line = line(json!({"cells": cells(&[(kind, detail)], false)}));
        assert_eq!(drift_badge(&line.cells[0].drifts[0]), badge);
        assert!(matches(&line, badge) && has_drift(&line), "{badge}");
    }
}

#[test]
fn stale_data_is_a_badge_but_no_drift() {
    let line = line(json!({"cells": cells(&[], true)}));
    assert!(matches(&line, "stale data") && !has_drift(&line));
}

#[test]
fn a_line_is_found_by_its_application() {
    assert!(matches(&line(json!({"app": "auth"})), "web auth"));
    assert!(!matches(&line(json!({"app": "chat"})), "web auth"));
}

#[test]
fn one_unknown_cell_makes_a_line_unknown_and_its_service_unchecked() {
    let current = line(json!({"cells": cells(&[], false)}));
    let mut partly = current.clone();
    partly.cells.push(crate::api::Cell { state: State::Unknown, ..current.cells[0].clone() });
    assert_eq!(state_of([&partly], None), State::Unknown);
    assert!(matches(&partly, "unknown") && !matches(&current, "unknown"));
    assert_eq!((unchecked_services([&current]), unchecked_services([&current, &partly, &partly])), (0, 1));
}

#[test]
fn the_parts_of_a_project_share_a_heading() {
    let lines = [
        line(json!({})),
        in_app("cefiro-db", "compose_project", true),
        in_app("Shop", "label", false),
        in_app("cefiro", "compose_project", false),
        in_app("cefiro-docs", "label", false),
    ];
    assert_eq!(
        headings(&lines, Grouping::Application),
        ["cefiro [1, 3] cefiro+cefiro-db", "cefiro-docs [4]", "Shop [2]", "No application [0]"]
    );
}

#[test]
fn teams_sort_by_name_and_states_from_the_worst() {
    let lines = [
        line(json!({"state": "unknown"})),
        line(json!({"owner": "Web"})),
        line(json!({"owner": "data", "state": "attention"})),
        line(json!({"owner": "Web"})),
    ];
    assert_eq!(headings(&lines, Grouping::Team), ["data [2]", "Web [1, 3]", "No owner [0]"]);
    assert_eq!(
        headings(&lines, Grouping::Status),
        ["Needs attention [2]", "Unknown [0]", "Up to date [1, 3]"]
    );
    assert_eq!(headings(&lines, Grouping::None), ["All services [0, 1, 2, 3]"]);
}

#[test]
fn one_stale_cell_keeps_a_group_from_being_up_to_date() {
    let [fresh, stale] = [false, true].map(|stale| line(json!({"cells": cells(&[], stale)})));
    assert_eq!(state_of([&fresh], Some("production")), State::Current);
    assert_eq!(state_of([&fresh], Some("dev")), State::Unknown);
    assert_eq!(state_of([&fresh, &stale], None), State::Unknown);
}
