//! One workload's unbroken periods with the images that are searched for.

use std::collections::HashMap;

use goliash_shared::api::{Certainty, ExposureRow};
use goliash_shared::time::Timestamp;

use super::search::Search;
use crate::estate::{Estate, ImageId, Name, PRESENT, WorkloadId};
use crate::scans::uses::is_in_use;

/// What is known of each image so far, since many workloads share one.
pub type Verdicts = HashMap<ImageId, Option<Certainty>>;

struct Period {
    container: Name,
    image: ImageId,
    certainty: Certainty,
    from: Timestamp,
    until: Timestamp,
}

pub fn of_workload(
    estate: &Estate,
    search: &Search<'_>,
    verdicts: &mut Verdicts,
    id: WorkloadId,
) -> Vec<ExposureRow> {
    let (workload, mut periods) = (estate.workload(id), Vec::<Period>::new());
    let (mut open, mut kept): (Vec<usize>, Vec<usize>) = Default::default();
    for revision in workload.revisions.iter() {
        let searched = revision
            .runs
            .iter()
            .filter(|run| search.repositories.contains(&estate.catalog.repository(run.image)));
        for run in searched.filter(|run| is_in_use(estate, workload, revision, run)) {
            let image = estate.catalog.image(run.image);
            let Some(certainty) = *verdicts.entry(run.image).or_insert_with(|| search.certainty(image))
            else {
                continue;
            };
            // A digest that is learnt late, or lost for a while, is the same image.
            let continues = |index: &usize| {
                let own = estate.catalog.image(periods[*index].image);
                (periods[*index].container, own.repository, own.tag)
                    == (run.container, image.repository, image.tag)
                    && (periods[*index].certainty == certainty || run.running == 0 || own.digest.is_none())
                    && own.digest.zip(image.digest).is_none_or(|(one, other)| one == other)
            };
            let index = open.iter().chain(&kept).copied().find(continues).unwrap_or(periods.len());
            match periods.get_mut(index) {
                Some(period) if image.digest.is_some() => {
                    (period.image, period.certainty) = (run.image, certainty)
                }
                Some(_) => {}
                None => periods.push(Period {
                    container: run.container,
                    image: run.image,
                    certainty,
                    from: revision.at,
                    until: PRESENT,
                }),
            }
            kept.push(index);
        }
        open.drain(..)
            .filter(|index| !kept.contains(index))
            .for_each(|index| periods[index].until = revision.at);
        std::mem::swap(&mut open, &mut kept);
    }
    periods.iter().flat_map(|period| rows(estate, id, period)).collect()
}

/// One for each environment that the workload was in meanwhile.
fn rows(estate: &Estate, id: WorkloadId, period: &Period) -> Vec<ExposureRow> {
    let workload = estate.workload(id);
    let until = period.until.min(estate.targets[workload.target].deleted_at.unwrap_or(PRESENT));
    let moves = workload
        .placements
        .windows(2)
        .filter(|pair| pair[0].environment != pair[1].environment)
        .map(|pair| pair[1].at);
    let edges: Vec<Timestamp> = [period.from]
        .into_iter()
        .chain(moves.filter(|at| period.from < *at && *at < until))
        .chain([until])
        .collect();
    let image = estate.catalog.image(period.image);
    let row = |edges: &[Timestamp]| {
        let seen = estate.reported_workload_at(id, edges[0])?;
        Some(ExposureRow {
            environment: seen.environment().map(str::to_owned),
            target: seen.target.name.clone(),
            service: seen.service_name().map(str::to_owned),
            namespace: seen.namespace().map(str::to_owned),
            workload: seen.name().to_owned(),
            container: estate.catalog.text(period.container).to_owned(),
            image: image.repository.to_owned(),
            tag: image.tag.map(str::to_owned),
            digest: image.digest.map(ToString::to_string),
            from: edges[0],
            to: Some(edges[1]).filter(|to| *to != PRESENT),
            certainty: period.certainty,
        })
    };
    edges.windows(2).filter_map(row).collect()
}
