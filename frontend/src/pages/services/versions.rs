//! A service's lines of the matrix, and their drift.

use goliash_shared::api::{Cell, CellDrift, Line};
use goliash_shared::matrix::drift_badge;
use goliash_shared::time::Timestamp;
use goliash_view_model::text::explain_drift;
use leptos::prelude::*;

use crate::components::{Section, ago, clipped, code, program_link, row, stages, state_mark, status, table};

pub fn line_view(line: &Line, environments: &[String]) -> AnyView {
    let app = line.app.as_ref().filter(|_| line.split);
    let heading = (app.is_some() || line.component.is_some()).then(|| {
        view! {
            <div class="line-title">
                {state_mark(line.state)}
                <h3>
                    {line.component.as_deref().map(|program| program_link(&line.service, Some(program)))}
                    {app.map(|app| clipped(format!(" in {app}")))}
                </h3>
                {line.upstream.clone().filter(|_| line.component.is_some()).map(code)}
            </div>
        }
    });
    view! { {heading} {stages(line, environments)} }.into_any()
}

/// The environments of a line that have the very same drift share a row.
pub fn drift_section(lines: &[Line]) -> AnyView {
    let mut rows = Vec::new();
    for line in lines {
        let mut shared: Vec<(&CellDrift, Vec<&Cell>, Timestamp)> = Vec::new();
        for (cell, drift) in
            line.cells.iter().flat_map(|cell| cell.drifts.iter().map(move |drift| (cell, drift)))
        {
            match shared
                .iter_mut()
                .find(|(known, ..)| (known.kind, &known.detail) == (drift.kind, &drift.detail))
            {
                Some((_, cells, since)) => {
                    cells.push(cell);
                    *since = drift.since.min(*since);
                }
                None => shared.push((drift, vec![cell], drift.since)),
            }
        }
        let app = line.app.iter().filter(|_| line.split).map(|app| format!(" in {app}")).collect::<String>();
        let program = line.component.iter().map(|program| format!("{program}: ")).collect::<String>();
        rows.extend(shared.into_iter().map(|(drift, cells, since)| {
            let environments: Vec<&str> = cells.iter().map(|cell| cell.environment.as_str()).collect();
            row![
                status(drift.kind.state(), drift_badge(drift)),
                clipped(format!("{program}{}{app}", environments.join(", "))),
                explain_drift(drift),
                ago(since)
            ]
        }));
    }
    let columns =
        [("Drift", "grow"), ("Environment", "grow more"), ("Why", "grow more wraps"), ("Since", "fit muted")];
    (!rows.is_empty())
        .then(|| view! { <Section title="Drift">{table("Drift", &columns, rows)}</Section> })
        .into_any()
}
