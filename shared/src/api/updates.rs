use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{CellDrift, Change, ChangePart, DriftKind, Jump};
use crate::application::names_application;
use crate::names::same_name;
use crate::time::{Span, Timestamp};

/// `GET updates`: a service, application and environment with `eol`, `upstream` or `env` drift.
/// Most urgent first, and the acknowledged ones last.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Update {
    pub service: String,
    /// Which of the service's programs, when it has several.
    pub component: Option<String>,
    pub app: Option<String>,
    /// Whether the service has a line per application.
    pub split: bool,
    pub owner: Option<String>,
    pub environment: String,
    /// The fields from here to `since` describe the most urgent drift that is not acknowledged.
    pub urgency: Urgency,
    pub kind: DriftKind,
    pub running: String,
    /// The version to move to. Absent when a cycle ends and no supported tag is known.
    pub to: Option<String>,
    pub jump: Option<Jump>,
    pub eol: Option<String>,
    pub since: Timestamp,
    /// The highest version that any of the drifts points to, which "put off this version" must reach.
    pub newest: Option<String>,
    /// Most urgent first.
    pub drifts: Vec<CellDrift>,
    pub stale: bool,
    /// Whether every drift is acknowledged.
    pub acknowledged: bool,
    /// Those that cover any of the drifts.
    pub acknowledgements: Vec<Acknowledgement>,
}

vocabulary! {
    /// Most urgent first.
    Urgency {
        /// Only an entry of `group=change` has it.
        Exploited = "exploited",
        Eol = "eol",
        EolSoon = "eol_soon",
        Major = "major",
        Minor = "minor",
        Behind = "behind",
        Patch = "patch",
    }
}

impl Urgency {
    pub const fn is_end_of_life(self) -> bool {
        matches!(self, Self::Eol | Self::EolSoon)
    }

    pub const fn title(self) -> &'static str {
        match self {
            Self::Exploited => "Known exploited",
            Self::Eol => "End of life",
            Self::EolSoon => "End of life soon",
            Self::Major => "Major",
            Self::Minor => "Minor",
            Self::Behind => "Behind previous environment",
            Self::Patch => "Patch",
        }
    }
}

/// The query of `GET updates`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct UpdateQuery {
    pub service: Option<String>,
    /// Only this one of the service's programs.
    pub component: Option<String>,
    pub app: Option<String>,
    pub owner: Option<String>,
    pub environment: Option<String>,
    pub urgency: Option<Urgency>,
    /// With `change`, the answer is a list of [`Change`], and the filters choose whole entries.
    pub group: Option<UpdateGrouping>,
}

vocabulary! {
    UpdateGrouping {
        /// An entry for each thing that a person would edit.
        Change = "change",
        None = "none",
    }
}

/// The answer of `GET updates` holds only the one or the other.
#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum UpdateOrChange {
    Update(Box<Update>),
    Change(Box<Change>),
}

impl UpdateQuery {
    pub fn accepts(&self, update: &Update) -> bool {
        is(&self.service, Some(&update.service))
            && is(&self.component, update.component.as_ref())
            && self.accepts_place(update.app.as_deref(), update.owner.as_ref(), &update.environment)
            && self.urgency.is_none_or(|urgency| urgency == update.urgency)
    }

    /// An entry is taken whole if it, or one of its parts, is behind in a place that the filters name.
    pub fn accepts_change(&self, change: &Change) -> bool {
        let accepts = |(part, environment): (Option<&ChangePart>, &str)| {
            is(&self.service, part.and_then(|part| part.service.as_ref()))
                && is(&self.component, part.and_then(|part| part.component.as_ref()))
                && self.accepts_place(
                    part.and_then(|part| part.app.as_deref()),
                    change.owner_of(part),
                    environment,
                )
        };
        self.urgency.is_none_or(|urgency| urgency == change.urgency)
            && change.places().into_iter().any(accepts)
    }

    fn accepts_place(&self, app: Option<&str>, owner: Option<&String>, environment: &str) -> bool {
        self.app
            .as_deref()
            .is_none_or(|typed| app.is_some_and(|app| names_application(typed, app, environment)))
            && is(&self.owner.as_deref().map(|owner| crate::redact::mail(owner).into_owned()), owner)
            && self.environment.as_ref().is_none_or(|wanted| same_name(environment, wanted))
    }
}

fn is(wanted: &Option<String>, own: Option<&String>) -> bool {
    wanted.as_ref().is_none_or(|wanted| own.is_some_and(|own| same_name(own, wanted)))
}

/// `GET acknowledgements`: those whose time has not run out. `DELETE acknowledgements/{id}` withdraws one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Acknowledgement {
    pub id: u32,
    pub service: String,
    /// Which of the service's programs, when it has several.
    pub component: Option<String>,
    pub kind: AcknowledgementKind,
    /// The advisory's id, for the kind `vulnerability`.
    pub vulnerability: Option<String>,
    pub reason: Option<String>,
    pub app: Option<String>,
    pub environment: Option<String>,
    /// It holds up to and including this version, and lapses when a newer one is the version to move to.
    pub until_version: Option<String>,
    pub until: Option<Timestamp>,
    pub created_at: Timestamp,
    /// Why it holds nothing back, such as that a newer release has overtaken it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub idle: Option<String>,
}

/// The query of `GET acknowledgements`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AcknowledgementQuery {
    pub service: Option<String>,
}

vocabulary! {
    AcknowledgementKind {
        /// New releases, and `upstream` drift.
        Release = "release",
        /// Drift of every kind.
        Drift = "drift",
        /// One advisory.
        Vulnerability = "vulnerability",
    }
}

/// `POST acknowledgements`. It needs a version or a time; with both, it ends at whichever comes first.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewAcknowledgement {
    pub service: String,
    /// Only this one of the service's programs.
    pub component: Option<String>,
    pub kind: AcknowledgementKind,
    /// The advisory's id, for the kind `vulnerability`. That kind ends at a time, never at a version.
    pub vulnerability: Option<String>,
    /// Why, for the audit report. It stays in the log for good.
    pub reason: Option<String>,
    pub app: Option<String>,
    pub environment: Option<String>,
    pub until_version: Option<String>,
    pub until: Option<Timestamp>,
    /// In place of `until`, counted from now.
    #[serde(rename = "for")]
    pub duration: Option<Span>,
}
