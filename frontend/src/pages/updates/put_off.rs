//! Putting an update off, and taking that back.

use goliash_shared::api::{
    Acknowledgement, AcknowledgementKind, Change, DriftKind, NewAcknowledgement, NewPutOff, Update,
    line_title,
};
use goliash_shared::time::{Span, Timestamp};
use goliash_view_model::text::sentence;
use leptos::prelude::*;
use serde::Deserialize;

use crate::browser::clock;
use crate::browser::repeats::spawn_once;
use crate::components::Overlay;
use crate::server::{Call, Live};

const ACKNOWLEDGEMENTS: &str = "acknowledgements";
const PUT_OFFS: &str = "put-offs";
/// A label, and for how many days; none means this version.
const CHOICES: [(&str, Option<i64>); 3] =
    [("This version", None), ("7 days", Some(7)), ("30 days", Some(30))];

/// What an acknowledgement and a put-off have in common.
#[derive(Deserialize)]
struct Made {
    id: u32,
    until_version: Option<String>,
    until: Option<Timestamp>,
}

pub fn put_off_line(update: &Update) -> AnyView {
    // Putting off a release must not hide an end of life that comes later.
    let only_releases = update.drifts.iter().all(|drift| drift.kind == DriftKind::Upstream);
    let subject = format!(
        "{} in {}",
        line_title(&update.service, update.component.as_deref(), None),
        update.environment
    );
    buttons(&subject, ACKNOWLEDGEMENTS, &|duration| {
        Call::post(ACKNOWLEDGEMENTS).json(&NewAcknowledgement {
            service: update.service.clone(),
            component: update.component.clone(),
            kind: if only_releases { AcknowledgementKind::Release } else { AcknowledgementKind::Drift },
            vulnerability: None,
            reason: None,
            app: update.app.clone().filter(|_| update.split),
            environment: Some(update.environment.clone()),
            until_version: duration
                .is_none()
                .then(|| update.newest.clone().unwrap_or(update.running.clone())),
            until: None,
            duration,
        })
    })
}

pub fn put_off_change(change: &Change) -> AnyView {
    let choices = buttons(&change.title, PUT_OFFS, &|duration| {
        let until_version = duration.is_none().then(|| change.newest().to_owned());
        Call::post(PUT_OFFS).json(&NewPutOff {
            change: change.id.clone(),
            until_version,
            until: None,
            duration,
            reason: None,
        })
    });
    view! { <span class="note" aria-hidden="true">"Put off"</span> {choices} }.into_any()
}

pub fn withdraw_button(acknowledgements: Vec<Acknowledgement>) -> AnyView {
    withdraw(acknowledgements.iter().map(withdrawal).collect())
}

/// Takes back all that holds the entry, also what was acknowledged line by line.
pub fn withdraw_change(change: &Change) -> AnyView {
    let mut calls: Vec<Withdrawal> = lone_acknowledgements(change).into_iter().map(withdrawal).collect();
    for one in &change.put_offs {
        let until_version = one.until_version.as_ref().map(|_| change.newest().to_owned());
        let again = NewPutOff {
            change: change.id.clone(),
            until_version,
            until: one.until,
            duration: None,
            reason: one.reason.clone(),
        };
        calls.push((format!("{PUT_OFFS}/{}", one.id), Call::post(PUT_OFFS).json(&again)));
    }
    withdraw(calls)
}

/// For how long an entry is put off.
pub fn holds(change: &Change) -> String {
    let mut all: Vec<String> =
        change.put_offs.iter().map(|one| end(one.until_version.as_deref(), one.until)).collect();
    all.extend(lone_acknowledgements(change).into_iter().map(how_long));
    all.dedup();
    all.join("; ")
}

pub fn how_long(acknowledgement: &Acknowledgement) -> String {
    end(acknowledgement.until_version.as_deref(), acknowledgement.until)
}

/// `up to 1.4.0`, `until Sat 12 Sep 2026 14:00`, or both.
fn end(version: Option<&str>, until: Option<Timestamp>) -> String {
    let version = version.map(|version| format!("up to {version}"));
    let time = until.map(|until| format!("until {} {}", clock::day(until), clock::minute_of_day(until)));
    version.into_iter().chain(time).collect::<Vec<String>>().join(", ")
}

/// Those of its items that no put-off made, each once.
fn lone_acknowledgements(change: &Change) -> Vec<&Acknowledgement> {
    let mut lone: Vec<&Acknowledgement> = Vec::new();
    for one in change.items.iter().flat_map(|item| &item.acknowledgements) {
        let is_made = change.put_offs.iter().any(|put_off| put_off.acknowledgements.contains(&one.id));
        if !is_made && lone.iter().all(|known| known.id != one.id) {
            lone.push(one);
        }
    }
    lone
}

/// `request` posts to `route`, for a duration or else for this version.
fn buttons(subject: &str, route: &'static str, request: &dyn Fn(Option<Span>) -> Call) -> AnyView {
    let (live, overlay) = (Live::of_page(), Overlay::of_page());
    let button = |(text, days): (&'static str, Option<i64>)| {
        let call = request(days.map(Span::days));
        let (label, subject) = (format!("{text}: put off {subject}"), subject.to_owned());
        let put_off = move |_| {
            let (call, subject) = (call.clone(), subject.clone());
            spawn_once(format!("put off {subject}"), async move {
                match call.read::<Made>().await {
                    Ok(Made { id, until_version, until }) => overlay.say(
                        format!("Put off {subject} {}.", end(until_version.as_deref(), until)),
                        vec![Call::delete(format!("{route}/{id}"))],
                    ),
                    Err(problem) => overlay.fail(sentence(&problem.detail)),
                }
                live.refresh();
            });
        };
        view! { <button type="button" class="button quiet" aria-label=label on:click=put_off>{text}</button> }
    };
    view! { <div class="put-off">{CHOICES.map(button)}</div> }.into_any()
}

/// The route to delete, and the call that undoes that.
type Withdrawal = (String, Call);

fn withdrawal(one: &Acknowledgement) -> Withdrawal {
    let Acknowledgement {
        id,
        service,
        component,
        kind,
        vulnerability,
        reason,
        app,
        environment,
        until_version,
        until,
        ..
    } = one.clone();
    let again = NewAcknowledgement {
        service,
        component,
        kind,
        vulnerability,
        reason,
        app,
        environment,
        until_version,
        until,
        duration: None,
    };
    (format!("{ACKNOWLEDGEMENTS}/{id}"), Call::post(ACKNOWLEDGEMENTS).json(&again))
}

fn withdraw(all: Vec<Withdrawal>) -> AnyView {
    let (live, overlay) = (Live::of_page(), Overlay::of_page());
    let withdraw = move |_| {
        let (all, first) = (all.clone(), all.first().map(|(route, _)| route.clone()));
        spawn_once(format!("withdraw {}", first.unwrap_or_default()), async move {
            let mut undo = Vec::new();
            for (route, again) in all {
                if let Err(problem) = Call::delete(route).send().await {
                    overlay.fail(sentence(&problem.detail));
                    return live.refresh();
                }
                undo.push(again);
            }
            overlay.say("Withdrew the acknowledgement.", undo);
            live.refresh();
        });
    };
    view! { <button type="button" class="button quiet" on:click=withdraw>"Withdraw"</button> }.into_any()
}
