//! The dialog that downloads a period's audit report.

use leptos::prelude::*;

use crate::browser::address::with_query;
use crate::components::{Choice, Field, Form, FormView, Icon, Overlay, icon, named};
use crate::server::{API, Call, Live};

pub fn report_button() -> AnyView {
    let (overlay, environments) = (Overlay::of_page(), Live::of_page().environments());
    let open = move |_| {
        overlay
            .open("Audit report", move || view! { <ReportForm environments=environments.get_untracked() /> })
    };
    view! { <button class="button" on:click=open>{icon(Icon::File)} "Audit report"</button> }.into_any()
}

#[component]
fn ReportForm(environments: Vec<String>) -> impl IntoView {
    let (form, overlay) = (Form::new(), Overlay::of_page());
    let [from, to, environment] = ["90d", "", ""].map(|text| RwSignal::new(text.to_owned()));
    let submit = move || {
        let query = with_query(
            "",
            &[("from", &from.read()), ("to", &to.read()), ("environment", &environment.read())],
        );
        form.submit(async move {
            // A download cannot show a refusal. This route takes the same period, and answers at once.
            Call::get(format!("gaps{query}")).send().await?;
            _ = window().location().assign(&format!("{API}/report{query}"));
            overlay.done("The report is being made. Its download starts by itself.");
            Ok(())
        });
    };
    let options = [vec![(String::new(), "Every environment".to_owned())], named(environments)].concat();
    view! {
        <FormView form action="Download" on_submit=submit cancel=true>
            <p class="muted">"A printable page and CSV files: the inventory at both ends, every change, time to fix, exceptions and gaps. goliash report verify checks them against the log."</p>
            <div class="pair">
                <Field form name="from" label="From" value=from hint="A date in UTC, such as 2026-07-01, or how long ago." />
                <Field form name="to" label="To" value=to placeholder="Now" hint="A date alone is that day's first moment." />
            </div>
            <Choice form name="environment" label="Environment" value=environment options />
        </FormView>
    }
}
