//! One workload's unbroken periods with the images that are searched for.

use goliash_shared::api::{Certainty, ExposureRow};
use goliash_shared::time::Timestamp;

use super::search::Search;
use crate::collections::FastMap;
use crate::estate::{Estate, ImageId, Name, PRESENT, WorkloadId};
use crate::scans::uses::is_in_use;

/// What is known of each image so far, since many workloads share one.
pub type Verdicts = FastMap<ImageId, Option<Certainty>>;

struct Period {
    container: Name,
    image: ImageId,
    certainty: Certainty,
    from: Timestamp,
    until: Timestamp,
}

/// A row before its text is copied, since an answer can have hundreds of thousands and a page shows a hundred.
pub struct Occurrence<'a> {
    pub workload: WorkloadId,
    /// Its target's name and its own.
    pub names: [&'a str; 2],
    pub environment: Option<&'a str>,
    pub container: Name,
    pub image: ImageId,
    pub certainty: Certainty,
    pub from: Timestamp,
    pub to: Option<Timestamp>,
}

pub fn of_workload<'a>(
    estate: &'a Estate,
    search: &Search<'_>,
    verdicts: &mut Verdicts,
    id: WorkloadId,
) -> Vec<Occurrence<'a>> {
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
    let moves = workload.placements.windows(2).filter(|pair| pair[0].environment != pair[1].environment);
    let moves: Vec<Timestamp> = moves.map(|pair| pair[1].at).collect();
    periods.iter().flat_map(|period| occurrences(estate, id, period, &moves)).collect()
}

/// One for each environment that the workload was in meanwhile. `moves` are when that changed.
fn occurrences<'a>(
    estate: &'a Estate,
    id: WorkloadId,
    period: &Period,
    moves: &[Timestamp],
) -> impl Iterator<Item = Occurrence<'a>> {
    let until = period.until.min(estate.targets[estate.workload(id).target].deleted_at.unwrap_or(PRESENT));
    let moves = moves.iter().copied().filter(move |at| period.from < *at && *at < until);
    let edges = [period.from].into_iter().chain(moves.clone()).zip(moves.chain([until]));
    edges.filter_map(move |(from, to)| {
        let seen = estate.reported_workload_at(id, from)?;
        Some(Occurrence {
            workload: id,
            names: [&seen.target.name, seen.name()],
            environment: seen.environment(),
            container: period.container,
            image: period.image,
            certainty: period.certainty,
            from,
            to: Some(to).filter(|to| *to != PRESENT),
        })
    })
}

impl Occurrence<'_> {
    pub fn row(&self, estate: &Estate) -> ExposureRow {
        let (seen, image) =
            (estate.reported_workload_at(self.workload, self.from), estate.catalog.image(self.image));
        ExposureRow {
            environment: self.environment.map(str::to_owned),
            target: self.names[0].to_owned(),
            service: seen.and_then(|seen| seen.service_name()).map(str::to_owned),
            namespace: seen.and_then(|seen| seen.namespace()).map(str::to_owned),
            workload: self.names[1].to_owned(),
            container: estate.catalog.text(self.container).to_owned(),
            image: image.repository.to_owned(),
            tag: image.tag.map(str::to_owned),
            digest: image.digest.map(ToString::to_string),
            from: self.from,
            to: self.to,
            certainty: self.certainty,
        }
    }
}
