//! What is known against each sidecar and init container.

use std::collections::BTreeMap;
use std::rc::Rc;

use goliash_shared::api::{ChangePart, DriftDetail, Line, Unchecked, UncheckedKind, Urgency};

use super::draft::Draft;
use crate::drift::{self, verdict};
use crate::estate::WorkloadId;
use crate::lines::sidecars::{self, Sidecar};
use crate::state::EstateAt;
use crate::views::updates;

pub(super) struct JudgedSidecar<'a> {
    pub sidecar: Sidecar<'a>,
    /// None when nothing is known against it.
    pub finding: Option<Rc<SidecarFinding>>,
}

pub(super) struct SidecarFinding {
    pub urgency: Urgency,
    pub detail: DriftDetail,
}

/// Every sidecar, by its workload. Each image is judged once.
pub(super) fn judge<'a>(
    view: &EstateAt<'a>,
    unchecked: &mut Vec<Unchecked>,
) -> BTreeMap<WorkloadId, Vec<JudgedSidecar<'a>>> {
    let mut judged: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (repository, all) in sidecars::by_repository(view.estate) {
        let (comparison, mut findings) = (sidecars::comparison(view.estate, &all, view.now), BTreeMap::new());
        for sidecar in all {
            let finding = findings.entry(sidecar.run.image).or_insert_with(|| {
                if let Some(reason) = verdict::doubt(view, &comparison, sidecar.image()) {
                    unchecked.push(Unchecked {
                        kind: UncheckedKind::Sidecar,
                        name: repository.to_owned(),
                        reason,
                    });
                }
                let (kind, found) = drift::of_image(&comparison, sidecar.image())?;
                let urgency = updates::urgency(kind, &found.detail, view.now)?;
                Some(Rc::new(SidecarFinding { urgency, detail: found.detail }))
            });
            judged
                .entry(sidecar.seen.id)
                .or_default()
                .push(JudgedSidecar { sidecar, finding: finding.clone() });
        }
    }
    judged
}

impl JudgedSidecar<'_> {
    /// Makes it a part of the entry, if it is behind. `line` is its workload's.
    pub fn add_to(&self, draft: &mut Draft, line: Option<&Line>) {
        let (Some(finding), Some(line)) = (&self.finding, line) else { return };
        draft.raise(finding.urgency);
        draft.change.parts.push(ChangePart {
            name: if draft.change.sidecar {
                line.title()
            } else {
                format!("{} of {}", self.sidecar.container(), line.title())
            },
            service: Some(line.service.clone()),
            component: line.component.clone(),
            app: line.app.clone(),
            owner: line.owner.clone(),
            environments: self.sidecar.seen.environment().map(str::to_owned).into_iter().collect(),
            running: finding.detail.running.clone(),
            to: finding.detail.other.clone(),
            urgency: Some(finding.urgency),
            eol: finding.detail.eol.clone(),
        });
    }
}
