//! A new rule, with the workloads that it would catch.

use gloo_timers::future::sleep;
use goliash_shared::api::{DEFAULT_RULE_PRIORITY, MatchKind, NewRule, Problem, Rule, RuleMatch};
use goliash_view_model::text::{count, digits};
use leptos::prelude::*;

use super::effect::match_list;
use crate::browser::address::TYPING_DEBOUNCE;
use crate::browser::spawn_owned;
use crate::components::{Choice, Field, Form, FormView, Overlay, filled, whole_number};
use crate::server::Call;

const MATCHES_SHOWN: usize = 50;

pub fn open_rule_form(overlay: Overlay) {
    overlay.open_with("New rule", Call::get("rules").read(), |rules| view! { <RuleForm rules /> });
}

#[component]
fn RuleForm(rules: Vec<Rule>) -> impl IntoView {
    let (form, overlay) = (Form::new(), Overlay::of_page());
    let newest_seen = RwSignal::new(rules.iter().map(|rule| rule.id).max());
    let [chosen, pattern, service, priority] =
        [MatchKind::ImageRepo.as_str(), "", "", ""].map(|text| RwSignal::new(text.to_owned()));
    let kind = Memo::new(move |_| chosen.read().parse().unwrap_or(MatchKind::ImageRepo));
    let maps = move || kind.get() != MatchKind::Ignore;
    let draft = move || -> Result<NewRule, Problem> {
        Ok(NewRule {
            kind: kind.get(),
            pattern: pattern.get().trim().to_owned(),
            service: filled(service).filter(|_| maps()),
            priority: whole_number("priority", filled(priority).filter(|_| maps()))?,
        })
    };

    let matches = RwSignal::new(None::<Vec<RuleMatch>>);
    Effect::new(move || {
        priority.track();
        newest_seen.track();
        let (rule, blank) = (draft(), pattern.read().trim().is_empty());
        spawn_owned(async move {
            sleep(TYPING_DEBOUNCE).await;
            let preview = match rule {
                Ok(_) if blank => return matches.set(None),
                Ok(rule) => Call::post("rule-preview").json(&NewRule { service: None, ..rule }).read().await,
                Err(problem) => Err(problem),
            };
            // A refusal of the service comes from saving, and a preview says nothing about that.
            if form
                .problem
                .read_untracked()
                .as_ref()
                .is_none_or(|problem| problem.field.as_deref() != Some("service"))
            {
                form.problem.set(preview.as_ref().err().cloned());
            }
            matches.set(preview.ok());
        });
    });
    let submit = move || {
        let (rule, seen) = (draft(), newest_seen.get());
        form.submit(async move {
            let rule = rule?;
            let rivals = rivals(&rule, seen).await?;
            if !rivals.is_empty() {
                newest_seen.try_set(rivals.iter().map(|rival| rival.id).max());
                return Err(form.show_conflict(rivals.iter().map(rival_sentence).collect()));
            }
            Call::post("rules").json(&rule).send().await?;
            overlay.done("Added the rule.");
            Ok(())
        });
    };
    let example = move || match kind.get() {
        MatchKind::ImageRepo => {
            (r"ghcr\.io/acme/pay.*", "A regular expression for the whole repository, with its registry.")
        }
        MatchKind::WorkloadName => ("worker-.*", "A regular expression for the whole name."),
        MatchKind::Label => {
            ("team=payments", "A key, an equals sign and a regular expression for the whole value.")
        }
        MatchKind::Ignore => {
            (r"docker\.io/library/busybox", "A regular expression for a whole repository or container name.")
        }
    };
    let kinds: Vec<(String, String)> =
        MatchKind::ALL.iter().map(|kind| (kind.to_string(), kind_title(*kind).to_owned())).collect();
    view! {
        <FormView form action="Add rule" on_submit=submit cancel=true>
            <Choice form name="match" label="Match" value=chosen options=kinds />
            <Field
                form
                name="pattern"
                label="Pattern"
                value=pattern
                mono=true
                placeholder=Signal::derive(move || example().0.to_owned())
                hint=Signal::derive(move || example().1.to_owned())
            />
            <Show when=maps>
                <div class="pair">
                    <Field form name="service" label="Service" value=service hint="Created if it is new." />
                    <Field form name="priority" label="Priority" value=priority placeholder=DEFAULT_RULE_PRIORITY.to_string() hint="Lower is tried first." />
                </div>
            </Show>
            <div class="preview" role="region" aria-label="What the rule would catch" tabindex="0">
                {move || preview(matches.get())}
            </div>
        </FormView>
    }
}

/// A rule replaces no other, so it has no etag. But it can compete with one that was added while its form was open.
async fn rivals(rule: &NewRule, newest_seen: Option<u32>) -> Result<Vec<Rule>, Problem> {
    let mut added: Vec<Rule> = Call::get("rules").read().await?;
    added.retain(|other| Some(other.id) > newest_seen);
    if !added.is_empty() {
        let caught: Vec<RuleMatch> = Call::post("rule-preview").json(rule).read().await?;
        added.retain(|other| {
            other.pattern == rule.pattern || caught.iter().any(|one| one.service == other.service)
        });
    }
    Ok(added)
}

fn rival_sentence(rule: &Rule) -> String {
    let effect =
        rule.service.as_ref().map_or("ignores it".to_owned(), |service| format!("maps it to {service}"));
    format!("A new rule for “{}” {effect}, with priority {}.", rule.pattern, rule.priority)
}

pub fn kind_title(kind: MatchKind) -> &'static str {
    match kind {
        MatchKind::ImageRepo => "Image repository",
        MatchKind::WorkloadName => "Workload name",
        MatchKind::Label => "Label",
        MatchKind::Ignore => "Ignore",
    }
}

fn preview(matches: Option<Vec<RuleMatch>>) -> AnyView {
    let Some(matches) = matches else {
        return view! { <p class="note">"The workloads that the pattern catches show here."</p> }.into_any();
    };
    let overridden = matches.iter().filter(|found| found.overridden_by.is_some()).count();
    let mut summary = format!("Would catch {}", count(matches.len() - overridden, "workload"));
    if overridden > 0 {
        summary += &format!("; a label or another rule decides {} more", digits(overridden));
    }
    view! { <strong aria-live="polite">{summary}</strong> {match_list(&matches, MATCHES_SHOWN)} }.into_any()
}
