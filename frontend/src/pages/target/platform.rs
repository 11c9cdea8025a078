//! The version of the cluster or engine itself.

use goliash_shared::api::{PlatformPeriod, PlatformVersion, State};
use leptos::prelude::*;

use crate::browser::address::child;
use crate::browser::clock;
use crate::components::{Section, clipped, code, or_dash, row, state_shape, status, table};
use crate::server::Remote;

/// What to know about its support, unless all is well.
pub fn notice(platform: &PlatformVersion) -> Option<AnyView> {
    let (state, detail) = (platform.standing().0, platform.detail.clone());
    (state != State::Current).then(|| {
        view! { <div class="notice" data-state=state.as_str()>{state_shape(state)} <p>{detail}</p></div> }
            .into_any()
    })
}

/// Nothing, for a target that has never reported a version.
pub fn history(id: String) -> AnyView {
    let periods = Remote::<Vec<PlatformPeriod>>::following(move || child("targets", &id) + "/platforms");
    let cells = |PlatformPeriod { until, platform_version: platform }: PlatformPeriod| {
        let (state, word) = platform.standing();
        row![
            clipped(platform.title.unwrap_or_default()),
            code(platform.version.unwrap_or_default()),
            platform.since.map(clock::day).unwrap_or_default(),
            until.map_or("Now".to_owned(), clock::day),
            or_dash(platform.eol.map(clipped)),
            view! { <span data-tip=platform.detail>{status(state, word)}</span> },
        ]
    };
    let columns = [
        ("Platform", "grow"),
        ("Build", "grow muted"),
        ("From", "fit"),
        ("Until", "fit"),
        ("Support ends", "fit"),
        ("Support then", "fit"),
    ];
    let section = move || {
        let periods = periods.value.get().filter(|periods| !periods.is_empty())?;
        let list = table("Platform versions", &columns, periods.into_iter().map(cells));
        Some(view! { <Section title="Platform versions">{list}</Section> }.into_any())
    };
    section.into_any()
}
