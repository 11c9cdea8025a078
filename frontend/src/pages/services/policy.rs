//! The version policy's form, which shows its effect on the real tags before it is saved.

use gloo_timers::future::sleep;
use goliash_shared::api::{Problem, Service, ServiceChange, Upstream, VersionPolicy};
use goliash_view_model::selection::Selection;
use goliash_view_model::text::{count, sentence};
use leptos::prelude::*;

use super::route::{edit_of, program_route};
use super::standings::standings;
use crate::browser::address::{TYPING_DEBOUNCE, child};
use crate::browser::spawn_owned;
use crate::components::{Choice, Field, Form, FormView, Overlay, filled, whole_number};
use crate::server::Call;

const TRACKS: [(&str, &str); 3] =
    [("patch", "Any newer release"), ("minor", "A minor or major release"), ("major", "A major release")];
const PRERELEASES: [(&str, &str); 2] = [("false", "Only if one runs"), ("true", "Accept them")];

#[component]
pub fn PolicyForm(service: Service, selection: Selection) -> impl IntoView {
    let (form, overlay) = (Form::new(), Overlay::of_page());
    let running = service.upstream.clone().filter(|_| !service.upstream_set_by_hand).unwrap_or_default();
    let route = StoredValue::new(child("services", &service.name));
    let edit = edit_of(form, service, selection.clone());
    let field = |label, text: fn(&VersionPolicy) -> Option<String>| {
        edit.field(label, move |service| text(&service.version_policy).unwrap_or_default())
    };
    let fields = [
        edit.field("Repository", |service| {
            service.upstream.clone().filter(|_| service.upstream_set_by_hand).unwrap_or_default()
        }),
        field("Open drift for", |policy| policy.track.map(|track| track.to_string())),
        field("Pinned major", |policy| policy.pin_major.flatten().map(|pin| pin.to_string())),
        field("Tag filter", |policy| policy.tag_filter.clone().flatten()),
        field("Pre-releases", |policy| policy.prerelease.map(|accepts| accepts.to_string())),
        field("Product on endoflife.date", |policy| policy.eol.clone().flatten()),
        field("Git repository", |policy| policy.github.clone().flatten()),
        field("Changelog", |policy| policy.changelog.clone().flatten()),
    ];
    let [upstream, track, pin_major, tag_filter, prerelease, eol, github, changelog] = fields;
    // Only what was edited is sent, or a program would get its own copy of all that it inherits.
    let edited = move |field: RwSignal<String>| edit.is_edited(field).then(|| filled(field));
    let scope = match (&selection.component, &selection.leading) {
        (Some(_), _) => {
            "For this program only. A field that you empty goes back to the service's setting.".to_owned()
        }
        (None, Some(leading)) => {
            format!("For every program that has no setting of its own. The preview is of {leading}.")
        }
        (None, None) => String::new(),
    };
    let selection = StoredValue::new(selection);
    let draft = move || -> Result<ServiceChange, Problem> {
        let version_policy = VersionPolicy {
            track: edited(track).flatten().and_then(|word| word.parse().ok()),
            pin_major: edited(pin_major).map(|text| whole_number("pin_major", text)).transpose()?,
            tag_filter: edited(tag_filter),
            prerelease: edited(prerelease).flatten().map(|word| word == "true"),
            drift_alert_after: None,
            eol: edited(eol),
            github: edited(github),
            changelog: edited(changelog),
        };
        Ok(ServiceChange {
            component: selection.get_value().component,
            upstream: edited(upstream).map(Option::unwrap_or_default),
            version_policy: Some(version_policy),
            ..ServiceChange::default()
        })
    };

    let effect = RwSignal::new(None::<Upstream>);
    Effect::new(move || {
        fields.iter().for_each(Track::track);
        let (change, route) = (draft(), program_route(&selection.read_value(), "/upstream/preview", ""));
        spawn_owned(async move {
            sleep(TYPING_DEBOUNCE).await;
            let preview = async { Call::post(route).json(&change?).read().await }.await;
            form.problem.set(preview.as_ref().err().cloned());
            effect.set(preview.ok());
        });
    });
    let submit = move || {
        let (change, call) = (draft(), Call::patch(route.get_value()));
        form.submit(async move {
            let change = change?;
            edit.send(&|etag| call.clone().json(&ServiceChange { etag, ..change.clone() })).await?;
            overlay.done("Saved the version policy.");
            Ok(())
        });
    };
    let options = |pairs: &[(&str, &str)]| -> Vec<(String, String)> {
        pairs.iter().map(|&(value, label)| (value.into(), label.into())).collect()
    };
    let (tracks, prereleases) = (options(&TRACKS), options(&PRERELEASES));
    view! {
        <FormView form action="Save" on_submit=submit cancel=true>
            <p class="note">{scope}</p>
            <div class="pair">
                <Choice form name="track" label="Open drift for" value=track options=tracks />
                <Field form name="pin_major" label="Pinned major" value=pin_major placeholder="None" />
                <Field form name="tag_filter" label="Tag filter" value=tag_filter mono=true placeholder="Same flavour" hint="A regular expression. Rarely needed." />
                <Choice form name="prerelease" label="Pre-releases" value=prerelease options=prereleases />
            </div>
            <div class="preview policy-effect" role="region" aria-label="What the policy would offer" tabindex="0">
                {move || match upstream.read().trim().eq_ignore_ascii_case("none") {
                    true => view! { <p class="note">"No registry is asked. A line is up to date when all its environments, and at least two, run the same image."</p> }.into_any(),
                    false => effect.get().map(preview).into_any(),
                }}
            </div>
            <fieldset>
                <legend>"Sources"</legend>
                <Field form name="upstream" label="Repository" value=upstream mono=true placeholder=running hint="Left empty, each image's own. Or none, to compare only across environments." />
                <div class="pair">
                    <Field form name="eol" label="Product on endoflife.date" value=eol placeholder="Looked up" hint="Or none, to turn it off." />
                    <Field form name="github" label="Git repository" value=github placeholder="The image's source" hint="For commits and release notes: owner/repo on GitHub, or an address." />
                </div>
                <Field form name="changelog" label="Changelog" value=changelog mono=true placeholder="https://example.com/releases/{version}" />
            </fieldset>
        </FormView>
    }
}

fn preview(upstream: Upstream) -> AnyView {
    let basis = match (upstream.checked_at, upstream.error) {
        (Some(_), _) => format!("With the repository's {}:", count(upstream.tags, "tag")),
        (None, Some(error)) => sentence(&error) + ".",
        (None, None) => "The repository's tags are not known yet.".to_owned(),
    };
    let known = upstream.checked_at.map(|_| standings(upstream.versions, false));
    view! { <p class="note">{basis}</p> {known} }.into_any()
}
