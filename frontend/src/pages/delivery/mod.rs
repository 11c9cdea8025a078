//! How versions move through the environments: what waits, how often things ship, and how long that takes.

use goliash_shared::api::{
    Delivery, DeliveryWeek, LeadTime, Promotion, ServiceDelivery, State, rough_duration,
};
use goliash_shared::matrix::{Filter, STALE_BADGE};
use goliash_shared::names::comparable;
use goliash_shared::time::Span;
use goliash_view_model::text::{count, digits};
use leptos::prelude::*;

use crate::browser::address::typed_param;
use crate::browser::clock;
use crate::components::{
    Empty, Icon, Loaded, Page, SearchBox, Section, badge, clipped, code, deploy_bars, find_commit_button,
    icon, line_link, or_dash, page_offset, paged, promotion_commits, row, table, version_warnings,
};
use crate::server::{Live, Remote};

/// The longest waits are the ones to act on, and a filter finds any other.
const PROMOTIONS_SHOWN: usize = 50;

#[component]
pub fn DeliveryPage() -> impl IntoView {
    let (promotions, delivery) =
        (Remote::<Vec<Promotion>>::at("promotions"), Remote::<Delivery>::at("delivery"));
    let (words, offset) = (typed_param("q"), page_offset());
    let is_shown = move |service: &str, others: [&Option<String>; 3]| {
        let texts: Vec<&str> = others.into_iter().flatten().map(String::as_str).chain([service]).collect();
        Filter::new(&words.read()).accepts(&comparable(&texts.join("\n")))
    };
    let no_match = || {
        view! { <Empty symbol=Icon::Search title="No match" text="No service here fits the filter." /> }
            .into_any()
    };

    let waiting = move |mut promotions: Vec<Promotion>| {
        if promotions.is_empty() {
            let text = "No environment is known to run an older version than the one before it.";
            return view! { <Empty symbol=Icon::CheckCircle title="Nothing is waiting" text /> }.into_any();
        }
        promotions.retain(|one| is_shown(&one.service, [&one.component, &one.app, &one.owner]));
        if promotions.is_empty() {
            return no_match();
        }
        let more = promotions.len().checked_sub(PROMOTIONS_SHOWN).filter(|more| *more > 0);
        let columns = [
            ("Service", "grow more"),
            ("Version", "grow"),
            ("Promotion", "grow"),
            ("Replaces", "grow muted"),
            ("Owner", "grow muted"),
            ("Waiting", "fit number"),
            ("", "buttons"),
        ];
        view! {
            {table("Waiting for promotion", &columns, promotions.into_iter().take(PROMOTIONS_SHOWN).map(promotion))}
            {more.map(|more| view! { <p class="note">{format!("And {} with a shorter wait. Filter to find them.", digits(more))}</p> })}
        }
        .into_any()
    };
    let services = move |Delivery { environments, mut services, .. }: Delivery| {
        if services.is_empty() {
            let text = "Figures appear once a target reports a mapped service.";
            return view! { <Empty symbol=Icon::Table title="No services yet" text /> }.into_any();
        }
        let slowest = services
            .iter()
            .flat_map(|one| &one.lead_times)
            .map(|lead| lead.median_seconds)
            .max()
            .unwrap_or(0);
        services.retain(|one| is_shown(&one.service, [&one.component, &one.app, &one.owner]));
        if services.is_empty() {
            return no_match();
        }
        let counts = environments.iter().map(|name| (name.as_str(), "tally number"));
        let columns: Vec<(&str, &str)> = [("Service", "grow more")]
            .into_iter()
            .chain(counts)
            .chain([("Median lead time", "leads stacked")])
            .collect();
        paged(services, offset.get(), |page| {
            table("Deploys by service", &columns, page.into_iter().map(|one| service(one, slowest)))
        })
    };
    view! {
        <Page title="Delivery" lead="A deploy is a version arriving in an environment, however many targets it reaches there." actions=|| find_commit_button("")>
            {version_warnings(String::new())}
            <Loaded remote=delivery children=charts />
            <div class="toolbar"><SearchBox label="Filter by service, application or owner" value=words main=true /></div>
            <Section title="Waiting for promotion" lead="The longest wait first.">
                <Loaded remote=promotions children=waiting />
            </Section>
            <Section title="The last 30 days" lead="Deploys per environment, and how long a version takes to reach the next one.">
                {move || delivery.value.get().map(services)}
            </Section>
        </Page>
    }
}

fn charts(Delivery { environments, weeks, stability, .. }: Delivery) -> AnyView {
    let busiest = weeks.iter().flat_map(|week| &week.deploys).max().map_or(0, |most| *most as usize);
    // Weeks start at midnight UTC, and their noon falls on that Monday nearly everywhere.
    let name = |week: &DeliveryWeek| clock::day_of_year(week.start + Span::hours(12));
    let chart = |(column, environment): (usize, String)| {
        let periods: Vec<(String, usize)> = weeks
            .iter()
            .map(|week| (format!("Week of {}", name(week)), week.deploys[column] as usize))
            .collect();
        let total = count(periods.iter().map(|(_, deploys)| deploys).sum(), "deploy");
        view! {
            <div class="panel deploys">
                <header><strong class="clip">{environment.clone()}</strong><span class="muted">{format!("{total} in {} weeks", weeks.len())}</span></header>
                {deploy_bars(format!("Deploys per week in {environment}"), periods, busiest)}
                <footer class="note"><span>{weeks.first().map(name)}</span><span>"This week"</span></footer>
                <dl class="stability">
                    <div><dt data-tip="Of the versions that were new here in 30 days, those that were rolled back, abandoned, or failing or stuck within a day.">"Change failure rate"</dt><dd>{stability[column].failure_rate()}</dd></div>
                    <div><dt data-tip="The median time from a failed version's arrival until it was gone or well.">"Time to recover"</dt><dd>{stability[column].time_to_recover().unwrap_or("–".to_owned())}</dd></div>
                </dl>
            </div>
        }
    };
    view! { <div class="weeks">{environments.into_iter().enumerate().map(chart).collect_view()}</div> }
        .into_any()
}

fn promotion(one: Promotion) -> Vec<AnyView> {
    let (now, commits) = (Live::of_page().now, promotion_commits(&one));
    let stale = one.stale.then(|| badge(State::Unknown, Icon::Clock, STALE_BADGE.to_owned(), None));
    row![
        line_link(&one.service, one.component.as_deref(), one.app.as_deref().filter(|_| one.split)),
        view! { {code(one.version)} <span class="note">{one.jump.map(|jump| jump.as_str())}</span> },
        view! { {clipped(one.from)} {icon(Icon::ArrowRight)} <span class="unseen">"to"</span> {clipped(one.to)} },
        code(one.running),
        or_dash(one.owner.map(clipped)),
        view! { {stale} <span data-tip=format!("Since {}", clock::in_full(one.since))>{move || rough_duration((now.get() - one.since).as_seconds())}</span> },
        commits,
    ]
}

fn service(one: ServiceDelivery, slowest: i64) -> Vec<AnyView> {
    let lead = |lead: LeadTime| {
        view! {
            <div class="lead" data-tip=format!("The median of {}", count(lead.promotions, "promotion"))>
                <span class="clip muted">{format!("{} → {}", lead.from, lead.to)}</span>
                <span class="track"><i style:width=format!("{}%", 100 * lead.median_seconds / slowest.max(1))></i></span>
                <span>{rough_duration(lead.median_seconds)}</span>
            </div>
        }
    };
    let leads =
        (!one.lead_times.is_empty()).then(|| one.lead_times.into_iter().map(lead).collect_view().into_any());
    let counts = one.deploys.into_iter().zip(one.stability).map(|(deploys, stability)| {
        let failed = stability.and_then(|one| {
            let explanation = format!(
                "Change failure rate: {}. Time to recover: {}.",
                one.failure_rate(),
                one.time_to_recover()?
            );
            Some(badge(State::Behind, Icon::Warning, format!("{} failed", one.failed), Some(explanation)))
        });
        or_dash(deploys.map(|deploys| view! { {failed} {digits(deploys as usize)} }.into_any()))
    });
    [line_link(&one.service, one.component.as_deref(), one.app.as_deref().filter(|_| one.split))]
        .into_iter()
        .chain(counts)
        .chain([or_dash(leads)])
        .collect()
}
