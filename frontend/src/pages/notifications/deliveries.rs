use goliash_shared::api::{NotificationDelivery, NotificationStatus, State};
use goliash_view_model::text::sentence;
use leptos::prelude::*;

use crate::browser::address::{param, with_query};
use crate::browser::clock;
use crate::browser::repeats::spawn_once;
use crate::components::{
    Empty, FilterSelect, Icon, Loaded, Overlay, Section, ago, clipped, icon, named, row, status, table,
};
use crate::server::{Call, Live, Remote};

const SHOWN: &str = "50";

#[component]
pub fn Deliveries(channels: Memo<Vec<String>>, member: bool) -> impl IntoView {
    let (overlay, live) = (Overlay::of_page(), Live::of_page());
    let channel = param("channel");
    let remote = Remote::<Vec<NotificationDelivery>>::following(move || {
        with_query("notification-deliveries", &[("channel", &channel.get()), ("limit", SHOWN)])
    });
    let cells = move |delivery: NotificationDelivery| {
        let resend = (member && delivery.can_resend).then(|| {
            let id = delivery.id;
            let text = if delivery.status == NotificationStatus::Failed { "Send again" } else { "Try now" };
            view! {
                <button type="button" class="button quiet" aria-label=format!("{text}: delivery {id}") on:click=move |_| resend(overlay, live, id)>
                    {icon(Icon::Rotate)} {text}
                </button>
            }
        });
        let error = delivery.error.map(|error| view! { <span class="note">{sentence(&error)}</span> });
        let next = delivery
            .next_attempt_at
            .map(|at| view! { <span class="below">{format!("Next attempt: {}", clock::in_full(at))}</span> });
        row![
            ago(delivery.created_at),
            clipped(delivery.channel),
            clipped(delivery.summary),
            view! { {delivery_status(delivery.status)} {error} {next} },
            delivery.attempts,
            resend,
        ]
    };
    let list = move |deliveries: Vec<NotificationDelivery>| {
        if deliveries.is_empty() {
            return view! { <Empty symbol=Icon::History title="Nothing sent yet" text="Each message shows here, with the reason if it fails." /> }.into_any();
        }
        let columns = [
            ("Queued", "fit muted"),
            ("Channel", "grow"),
            ("Message", "grow most"),
            ("Status", "grow most stacked"),
            ("Attempts", "fit number"),
            ("", "buttons"),
        ];
        table("Recent deliveries", &columns, deliveries.into_iter().map(cells))
    };
    let actions = move || {
        view! {
            <Show when=move || { channels.read().len() > 1 || !channel.read().is_empty() }>
                <FilterSelect name="channel" label="Channel" any="All channels" options=Signal::derive(move || named(channels.get())) />
            </Show>
        }
    };
    view! {
        <Section title="Recent deliveries" lead="A message that fails is tried again for four days, and holds up no message that can get through." actions>
            <Loaded remote children=list />
        </Section>
    }
}

fn resend(overlay: Overlay, live: Live, id: u64) {
    spawn_once(format!("resend {id}"), async move {
        match Call::post(format!("notification-deliveries/{id}/resend")).send().await {
            Ok(()) => overlay.say("Queued the message again.", Vec::new()),
            Err(problem) => overlay.fail(problem.detail),
        }
        live.refresh();
    });
}

pub fn delivery_status(own: NotificationStatus) -> AnyView {
    match own {
        NotificationStatus::Waiting => status(State::Unknown, "Waiting"),
        NotificationStatus::Retrying => {
            view! { <span class="status" data-state=State::Behind.as_str()>{icon(Icon::Rotate)} "Retrying"</span> }.into_any()
        }
        NotificationStatus::Sent => status(State::Current, "Sent"),
        NotificationStatus::Failed => status(State::Attention, "Failed"),
        NotificationStatus::Simulated => status(State::Unknown, "Simulated"),
    }
}
