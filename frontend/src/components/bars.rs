//! The bars of a deploy chart.

use goliash_view_model::text::count;
use leptos::prelude::*;

/// Each period's name and deploys. Charts that stand side by side share `busiest`, and so one scale.
pub fn deploy_bars(label: String, periods: Vec<(String, usize)>, busiest: usize) -> AnyView {
    let bar = |(name, deploys): (String, usize)| {
        let words = format!("{name}: {}", count(deploys, "deploy"));
        view! {
            <li aria-label=words.clone() data-tip=words>
                <i class:none=deploys == 0 style:height=format!("{}%", 100 * deploys / busiest.max(1))></i>
            </li>
        }
    };
    view! { <ul aria-label=label>{periods.into_iter().map(bar).collect_view()}</ul> }.into_any()
}
