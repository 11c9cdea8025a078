//! A strip of time that marks deploys. It is dragged to a moment, or stepped from change to change.

use std::time::Duration;

use gloo_timers::future::sleep;
use goliash_shared::api::{DEFAULT_TIMELINE_SLOTS as SLOTS, HistoryEvent, Problem, Timeline, line_title};
use goliash_shared::time::{Span, Timestamp};
use leptos::ev::KeyboardEvent;
use leptos::prelude::*;

use super::moment::TimeTravel;
use crate::browser::address::with_query;
use crate::browser::{clock, focus, spawn_owned};
use crate::components::{Icon, Overlay, ProblemNotice, icon_button, option_views};
use crate::server::{Call, Live, Remote};

const PERIODS: [(Span, &str); 5] = [
    (Span::hours(24), "24 hours"),
    (Span::days(7), "7 days"),
    (Span::days(30), "30 days"),
    (Span::days(90), "90 days"),
    (Span::days(400), "400 days"),
];
/// A drag asks for a matrix only where it rests this long.
const DRAG_DEBOUNCE: Duration = Duration::from_millis(80);
const CHANGES: &str = "deployed,version_changed,removed";
const CHANGES_NAMED: usize = 2;

/// The stretch of time on show, which ends now.
#[derive(Clone, Copy, PartialEq)]
struct Period {
    from: Timestamp,
    to: Timestamp,
}

impl Period {
    fn start_of(self, slot: u32) -> Timestamp {
        let length = self.to.seconds() - self.from.seconds();
        Timestamp::from_seconds(self.from.seconds() + length * i64::from(slot) / i64::from(SLOTS))
    }

    /// The slot after the last stands for the present.
    fn slot_of(self, moment: Option<Timestamp>) -> u32 {
        let slot = |moment| (1..SLOTS).take_while(|slot| self.start_of(*slot) <= moment).count() as u32;
        moment.map_or(SLOTS, slot)
    }
}

#[component]
pub fn TimelineStrip(travel: TimeTravel) -> impl IntoView {
    let (now, length) = (Live::of_page().now, RwSignal::new(PERIODS[1].0));
    // A moment from the picker or from a link widens the strip until it is in view.
    Effect::new(move || {
        let age = travel.moment().map_or(Span::default(), |moment| clock::now() - moment);
        if age > length.get_untracked() {
            length
                .set(PERIODS.iter().map(|period| period.0).find(|span| *span >= age).unwrap_or(PERIODS[4].0));
        }
    });
    let period = Memo::new(move |_| {
        // Ends a little ahead, so that it holds the newest change and moves only once a minute.
        let to = Timestamp::from_seconds((now.get().seconds() / 60 + 2) * 60);
        Period { from: to - length.get(), to }
    });
    let timeline = Remote::<Timeline>::following(move || {
        with_query(
            "timeline",
            &[("from", &period.get().from.to_string()), ("to", &period.get().to.to_string())],
        )
    });

    // The slot under the pointer, until the address has followed it.
    let dragged = RwSignal::new(None::<u32>);
    let drag_is_new = StoredValue::new(true);
    Effect::new(move || {
        let Some(slot) = dragged.get() else { return };
        spawn_owned(async move {
            sleep(DRAG_DEBOUNCE).await;
            let marks = timeline.value.get_untracked().unwrap_or_default().marks;
            let mark = marks.iter().find(|mark| mark.slot == slot).map(|mark| mark.at);
            let moment = mark.unwrap_or_else(|| period.get_untracked().start_of(slot));
            travel.show(
                Some(moment).filter(|moment| slot < SLOTS && *moment < clock::now()),
                drag_is_new.get_value(),
            );
            drag_is_new.set_value(false);
            dragged.set(None);
        });
    });
    let slot = move || dragged.get().unwrap_or_else(|| period.get().slot_of(travel.moment()));

    let step = stepper(travel);
    let keys = move |event: KeyboardEvent| {
        drag_is_new.set_value(true);
        match focus::key(&event).as_deref().filter(|_| !event.alt_key() && !event.meta_key()) {
            Some("ArrowLeft" | "ArrowDown") => step(-1),
            Some("ArrowRight" | "ArrowUp") => step(1),
            _ => return,
        }
        event.prevent_default();
    };
    let marks = move || {
        let marks = timeline.value.get().unwrap_or_default().marks;
        let busiest = marks.iter().map(|mark| mark.events).max().unwrap_or(1);
        let mark = |mark: goliash_shared::api::TimelineMark| {
            let height = 25.0 + 75.0 * (f64::from(mark.events) / f64::from(busiest)).sqrt();
            view! { <i style:grid-column=(mark.slot + 1).to_string() style:height=format!("{height:.0}%")></i> }
        };
        marks.into_iter().map(mark).collect_view()
    };
    let ticks = move || {
        let label = if length.get() > Span::hours(24) { clock::day_of_year } else { clock::minute_of_day };
        [0, 1, 2, 3].map(|quarter| view! { <span>{label(period.get().start_of(SLOTS * quarter / 4))}</span> })
    };
    let periods = move || {
        let options = PERIODS.iter().map(|(span, title)| (span.to_string(), (*title).to_owned()));
        option_views(options.collect(), &length.get().to_string())
    };
    view! {
        <div class="timeline">
            <div class="strip" style=("--slots", (SLOTS + 1).to_string())>
                <div class="marks" aria-hidden="true">{marks}</div>
                <input
                    type="range"
                    min="0"
                    max=SLOTS
                    aria-label="Timeline. The arrow keys step from change to change."
                    aria-valuetext=move || travel.moment().map_or_else(|| "Now".to_owned(), clock::in_full)
                    prop:value=move || slot().to_string()
                    on:pointerdown=move |_| drag_is_new.set_value(true)
                    on:input=move |event| dragged.set(event_target_value(&event).parse().ok())
                    on:keydown=keys
                />
                <div class="ticks" aria-hidden="true">{ticks}<span>"Now"</span></div>
            </div>
            <div class="steps" data-repeats>
                {icon_button(Icon::ChevronLeft, "Previous change".to_owned(), move || step(-1))}
                {icon_button(Icon::ChevronRight, "Next change".to_owned(), move || step(1))}
                <ChangesAtMoment travel />
                <a class="link" hidden=move || !travel.is_past.get() href=move || with_query("/compare", &[("from", &travel.at.read())])>
                    "Compare with now"
                </a>
                <select aria-label="Length of the timeline" on:change=move |event| length.set(event_target_value(&event).parse().unwrap_or(PERIODS[1].0))>
                    {periods}
                </select>
            </div>
            <ProblemNotice problem=timeline.problem retry=true />
        </div>
    }
}

/// Steps back or forth by one change. Steps that are asked for while one is under way follow it, so none is lost.
fn stepper(travel: TimeTravel) -> impl Fn(i32) + Copy {
    let (queued, overlay) = (RwSignal::new(0_i32), Overlay::of_page());
    let stepping = StoredValue::new(false);
    let walk = move || async move {
        let mut at = untrack(|| travel.moment());
        while let Some(direction) = queued.try_get_untracked().map(i32::signum).filter(|sign| *sign != 0) {
            let (any, moment) = (clock::now().to_string(), at.map(|at| at.to_string()).unwrap_or_default());
            let route = with_query(
                "timeline",
                &[("from", "1970-01-01"), ("to", &any), ("slots", "1"), ("at", &moment)],
            );
            let Timeline { previous, next, .. } = Call::get(route).read().await?;
            if queued.try_update(|queued| *queued -= direction).is_none() {
                break;
            }
            match (direction, previous) {
                (-1, None) => {
                    overlay.say("No earlier change is recorded.", Vec::new());
                    break;
                }
                (-1, _) => at = previous,
                _ => at = next,
            }
            travel.show(at, true);
        }
        Ok::<(), Problem>(())
    };
    move |direction| {
        *queued.write() += direction;
        if !std::mem::replace(&mut *stepping.write_value(), true) {
            leptos::task::spawn_local(async move {
                if let Err(problem) = walk().await {
                    overlay.fail(problem.detail);
                }
                queued.try_set(0);
                stepping.try_set_value(false);
            });
        }
    }
}

/// Names what changed at the very moment on show.
#[component]
fn ChangesAtMoment(travel: TimeTravel) -> impl IntoView {
    let events = Remote::<Vec<HistoryEvent>>::once(move || {
        let at = travel.moment()?;
        let (since, before) = (at.to_string(), Timestamp::from_micros(at.micros() + 1).to_string());
        Some(with_query("events", &[("type", CHANGES), ("since", &since), ("before", &before)]))
    });
    let describe = |event: &HistoryEvent| {
        let subject = match &event.service {
            Some(service) => line_title(service, event.component.as_deref(), None),
            None => event.workload.clone().unwrap_or_default(),
        };
        let change = match (&event.from, &event.to) {
            (Some(from), Some(to)) if from == to => format!("{to} retagged"),
            (Some(from), Some(to)) => format!("{from} → {to}"),
            (None, Some(to)) => format!("{to} deployed"),
            (_, None) => "removed".to_owned(),
        };
        format!("{subject} {change} in {}", event.environment.as_deref().unwrap_or_default())
    };
    let text = move || match events.value.read().as_deref() {
        None | Some([]) => "Each mark is a deploy. Drag, or step with the arrow keys.".to_owned(),
        Some(events) => {
            let named: Vec<String> = events.iter().take(CHANGES_NAMED).map(describe).collect();
            named.join("; ") + if events.len() > CHANGES_NAMED { "; and more" } else { "" }
        }
    };
    view! { <span class="clip happened" aria-live="polite">{text}</span> }
}
