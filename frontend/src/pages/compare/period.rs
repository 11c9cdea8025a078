//! Two moments hide a deploy that was rolled back between them, which is often the one being looked for.

use goliash_shared::api::{DiffSide, JobRun, Period};
use goliash_shared::time::Timestamp;
use goliash_view_model::text::digits;
use leptos::prelude::*;

use crate::browser::address::with_query;
use crate::components::{Empty, Icon, PAGE_SIZE, Section, clipped, code, row, table};
use crate::pages::events::{event_table, when};

pub fn in_between(
    Period { mut changes, change_count, mut jobs, job_count, .. }: Period,
    from: &DiffSide,
    to: &DiffSide,
) -> AnyView {
    changes.truncate(PAGE_SIZE);
    jobs.truncate(PAGE_SIZE);
    let shown = |total: usize| format!("The newest {PAGE_SIZE} of {}.", digits(total));
    // The history ends just before its `before`, while a moment includes what happened at it.
    let [since, before] = [from.at.min(to.at), Timestamp::from_micros(from.at.max(to.at).micros() + 1)]
        .map(|at| at.to_string());
    let history = with_query(
        "/events",
        &[
            ("since", &since),
            ("before", &before),
            ("environment", to.environment.as_deref().unwrap_or_default()),
        ],
    );
    let more = (change_count > PAGE_SIZE).then(|| view! { <div class="pager"><span>{shown(change_count)}</span><a class="button" href=history>"See all"</a></div> });
    let changes = match change_count {
        0 => view! { <Empty symbol=Icon::History title="No changes" text="No target reported a change in this period." /> }.into_any(),
        _ => view! { {event_table(changes, true)} {more} }.into_any(),
    };
    let jobs = (job_count > 0).then(|| {
        let more = (job_count > PAGE_SIZE).then(|| view! { <p class="note">{shown(job_count)}</p> });
        let columns = [("From", "fit"), ("To", "fit"), ("Job", "grow more"), ("Image", "grow more"), ("Where", "grow muted")];
        let list = table("One-off jobs", &columns, jobs.into_iter().map(job));
        view! { <Section title="One-off jobs" lead="Migrations and other work that ran in this period.">{list} {more}</Section> }
    });
    view! {
        <Section title="Every change in between" lead="Newest first, with rollbacks, sidecars, configuration and rollouts that failed.">{changes}</Section>
        {jobs}
    }
    .into_any()
}

fn job(job: JobRun) -> Vec<AnyView> {
    row![
        when(job.from),
        job.to.map_or_else(|| "Still runs".into_any(), when),
        clipped(job.name),
        code(job.image),
        clipped(format!("{} / {}", job.environment, job.target)),
    ]
}
