//! Putting an update off, and taking that back.

use goliash_shared::api::{
    Acknowledgement, AcknowledgementKind, DriftKind, NewAcknowledgement, Update, line_title,
};
use goliash_shared::time::Span;
use goliash_view_model::text::sentence;
use leptos::prelude::*;

use crate::browser::clock;
use crate::browser::repeats::spawn_once;
use crate::components::Overlay;
use crate::server::{Call, Live};

/// A label, and for how many days; none means this version.
const CHOICES: [(&str, Option<i64>); 3] =
    [("This version", None), ("7 days", Some(7)), ("30 days", Some(30))];

pub fn put_off_buttons(update: &Update) -> AnyView {
    let (live, overlay) = (Live::of_page(), Overlay::of_page());
    // Putting off a release must not hide an end of life that comes later.
    let only_releases = update.drifts.iter().all(|drift| drift.kind == DriftKind::Upstream);
    let subject = format!(
        "{} in {}",
        line_title(&update.service, update.component.as_deref(), None),
        update.environment
    );
    let button = |(text, days): (&'static str, Option<i64>)| {
        let call = Call::post("acknowledgements").json(&NewAcknowledgement {
            service: update.service.clone(),
            component: update.component.clone(),
            kind: if only_releases { AcknowledgementKind::Release } else { AcknowledgementKind::Drift },
            app: update.app.clone().filter(|_| update.split),
            environment: Some(update.environment.clone()),
            until_version: days.is_none().then(|| update.newest.clone().unwrap_or(update.running.clone())),
            until: None,
            duration: days.map(Span::days),
        });
        let (label, subject) = (format!("{text}: put off {subject}"), subject.clone());
        let put_off = move |_| {
            let (call, subject) = (call.clone(), subject.clone());
            spawn_once(format!("put off {subject}"), async move {
                match call.read::<Acknowledgement>().await {
                    Ok(made) => overlay
                        .say(format!("Put off {subject} {}.", how_long(&made)), vec![withdrawal(&made)]),
                    Err(problem) => overlay.fail(sentence(&problem.detail)),
                }
                live.refresh();
            });
        };
        view! { <button type="button" class="button quiet" aria-label=label on:click=put_off>{text}</button> }
    };
    view! { <div class="put-off">{CHOICES.map(button)}</div> }.into_any()
}

pub fn withdraw_button(acknowledgements: Vec<Acknowledgement>) -> AnyView {
    let (live, overlay) = (Live::of_page(), Overlay::of_page());
    let withdraw = move |_| {
        let (acknowledgements, first) =
            (acknowledgements.clone(), acknowledgements.first().map(|one| one.id));
        spawn_once(format!("withdraw {first:?}"), async move {
            let mut undo = Vec::new();
            for one in acknowledgements {
                if let Err(problem) = withdrawal(&one).send().await {
                    overlay.fail(sentence(&problem.detail));
                    return live.refresh();
                }
                let Acknowledgement {
                    service, component, kind, app, environment, until_version, until, ..
                } = one;
                let again = NewAcknowledgement {
                    service,
                    component,
                    kind,
                    app,
                    environment,
                    until_version,
                    until,
                    duration: None,
                };
                undo.push(Call::post("acknowledgements").json(&again));
            }
            overlay.say("Withdrew the acknowledgement.", undo);
            live.refresh();
        });
    };
    view! { <button type="button" class="button quiet" on:click=withdraw>"Withdraw"</button> }.into_any()
}

/// `up to 1.4.0`, `until Sat 12 Sep 2026 14:00`, or both.
pub fn how_long(acknowledgement: &Acknowledgement) -> String {
    let version = acknowledgement.until_version.as_ref().map(|version| format!("up to {version}"));
    let time = acknowledgement
        .until
        .map(|until| format!("until {} {}", clock::day(until), clock::minute_of_day(until)));
    version.into_iter().chain(time).collect::<Vec<String>>().join(", ")
}

fn withdrawal(acknowledgement: &Acknowledgement) -> Call {
    Call::delete(format!("acknowledgements/{}", acknowledgement.id))
}
