use serde_json::{Value, json};

use super::*;

/// A line from `service` or `service/app`, and cells such as `prod 1.2.0*3@a 1.1.0*1 stale`.
fn line(name: &str, cells: &[&str]) -> Value {
    let version = |word: &str| {
        let (tag, rest) = word.split_once('*')?;
        let (running, digest) = rest.split_once('@').map_or((rest, None), |(count, id)| (count, Some(id)));
        let digest = digest.map(|id| format!("sha256:{}", id.repeat(64)));
        Some(
            json!({"tag": tag, "running": running.parse::<u32>().unwrap(), "ready": running.parse::<u32>().unwrap(), "digest": digest, "targets": []}),
        )
    };
    let cell = |text: &&str| {
        json!({
            "environment": text.split(' ').next(), "state": "unknown", "drifts": [], "declared": [],
            "stale": text.ends_with("stale"), "from_declared": text.ends_with("declared"),
            "versions": text.split(' ').filter_map(version).collect::<Vec<_>>(),
        })
    };
    let (service, app) = name.split_once('/').map_or((name, None), |(service, app)| (service, Some(app)));
    let cells: Vec<Value> = cells.iter().map(cell).collect();
    json!({"service": service, "app": app, "split": app.is_some(), "state": "unknown", "cells": cells})
}

fn matrix(lines: &[Value]) -> Matrix {
    serde_json::from_value(json!({"environments": ["staging", "prod"], "unmapped": 0, "services": lines}))
        .unwrap()
}

fn over_time(before: &[Value], after: &[Value], environment: Option<&str>) -> Diff {
    let second = Timestamp::from_seconds;
    between_moments((second(0), &matrix(before)), (second(60), &matrix(after)), environment)
}

fn titles(diff: &Diff) -> Vec<String> {
    diff.differences.iter().map(|one| change_title(one, [&diff.from, &diff.to])).collect()
}

#[test]
fn each_kind_of_change_is_told_apart() {
    for (before, after, expected) in [
        ("prod", "prod 1.0.0*1", "added"),
        ("prod 1.0.0*1", "prod 1.0.0*0 declared", "removed"),
        ("prod 1.9.0*1", "prod 1.10.0*1", "upgraded (minor)"),
        ("prod 2.0.0*1", "prod 1.10.0*1", "downgraded (major)"),
        ("prod 1.0.0*2 1.0.1*1", "prod 1.0.1*2 1.0.0*1", "upgraded (patch)"),
        ("prod 1.0.0*3", "prod 1.0.0*2 1.0.1*1", "changed"),
        ("prod 3f2a9c1*1", "prod b81d0e7*1", "changed"),
        ("prod latest*1@a", "prod latest*1@b", "retagged"),
        ("prod 1.0.0*1@a", "prod 1.0.0*4@a", "scaled"),
        ("prod 1.0.0*1", "prod 1.0.0*1@a", ""),
    ] {
        let diff = over_time(&[line("web", &[before])], &[line("web", &[after])], None);
        assert_eq!(titles(&diff).concat(), expected, "{before} to {after}");
        assert_eq!(diff.same, usize::from(expected.is_empty()));
    }
}

#[test]
fn applications_are_compared_apart_only_when_both_moments_tell_them_apart() {
    let split = [line("db/auth", &["prod 16.1*1"]), line("db/chat", &["prod 18.0*1"])];
    let swapped = [line("db/auth", &["prod 18.0*1"]), line("db/chat", &["prod 16.1*1"])];
    assert_eq!(titles(&over_time(&split, &swapped, None)), ["upgraded (major)", "downgraded (major)"]);

    let diff = over_time(&[line("db", &["prod 16.1*1"])], &split, None);
    assert_eq!(titles(&diff), ["changed"]);
    assert_eq!(versions_text(&diff.differences[0].to, DifferenceKind::Changed), "16.1 ×1, 18.0 ×1");
}

#[test]
fn environments_differ_by_version_and_not_by_size() {
    let lines = [
        line("api", &["staging 1.1.0*1", "prod 1.0.0*9"]),
        line("new", &["staging 0.1.0*1"]),
        line("web", &["staging 2.0.0*1", "prod 2.0.0*9 stale"]),
    ];
    let diff = between_environments(Timestamp::from_seconds(0), &matrix(&lines), "staging", "prod");
    assert_eq!(titles(&diff), ["older (minor)", "only in staging"]);
    assert_eq!((diff.same, diff.same_but_stale), (1, 1));
    assert!(markdown(&diff).ends_with("Not listed: 1 that look the same, but only in stale data.\n"));
}

#[test]
fn markdown_keeps_names_as_text() {
    let name = "a|b<i>\n*c*";
    let before = [line(name, &["staging 1.0.0*1", "prod 1.0.0*2"])];
    let after = [line(name, &["staging 1.1.0*1", "prod 1.0.1*2 stale"])];
    assert_eq!(
        markdown(&over_time(&before, &after, Some("prod"))),
        "### Changes in prod from 1970-01-01T00:00:00Z to 1970-01-01T00:01:00Z\n\n\
         | Service | Change | Before | After |\n\
         | --- | --- | --- | --- |\n\
         | a\\|b\\<i\\> \\*c\\* | upgraded (patch), stale data | 1.0.0 ×2 | 1.0.1 ×2 |\n"
    );
    assert!(markdown(&over_time(&before, &after, None)).contains("| staging | upgraded (minor) |"));
}
