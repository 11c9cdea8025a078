//! Lines for tests, written as the matrix reads.

use goliash_shared::api::{Line, Matrix, State};
use serde_json::{Value, json};

use crate::estate::Estate;

/// `title` reads `service`, `service/program` or `service/program@application`. The states are of dev, then prod.
pub fn line(title: &str, states: &[State]) -> Line {
    let (name, app) = title.split_once('@').map_or((title, None), |(name, app)| (name, Some(app)));
    let (service, component) = name.split_once('/').map_or((name, None), |(one, other)| (one, Some(other)));
    let cell = |(environment, state): (&str, &State)| {
        let detail = json!({"running": "1.0.0", "other": "2.0.0", "jump": "major", "targets": {}});
        let kind = match state {
            State::Attention => Some("eol"),
            State::Behind => Some("upstream"),
            State::Unknown | State::Current => None,
        };
        let drift = kind.map(|kind| json!({"kind": kind, "since": "2026-09-12", "detail": detail}));
        json!({
            "environment": environment, "state": state, "state_reason": format!("{title} is {state}"),
            "versions": [{"tag": "1.0.0", "running": 2, "targets": ["cluster"]}],
            "drifts": Vec::from_iter(drift), "stale": false, "declared": [], "from_declared": false,
        })
    };
    let cells: Vec<Value> = ["dev", "prod"].into_iter().zip(states).map(cell).collect();
    let state = State::worst(states.iter().copied());
    let line = json!({
        "service": service, "component": component, "app": app, "split": app.is_some(),
        "state": state, "state_reason": format!("{title} is {state}"), "cells": cells,
    });
    serde_json::from_value(line).unwrap()
}

pub fn estate(lines: impl IntoIterator<Item = Line>) -> Estate {
    let environments = vec!["dev".to_owned(), "prod".to_owned()];
    Matrix { environments, services: lines.into_iter().collect(), ..Matrix::default() }.into()
}
