//! `upstream` drift: a newer release exists, by as large a jump as the policy tracks.

use super::cell::{CellInput, Finding};
use super::comparison::UpstreamComparison;
use crate::estate::{ImageView, Version};

pub fn find<'a>(comparison: &UpstreamComparison<'a>, cell: &CellInput<'a>) -> Option<Finding> {
    Finding::oldest(cell.images().filter_map(|image| of_image(comparison, image)))
}

pub fn of_image<'a>(comparison: &UpstreamComparison<'a>, image: ImageView<'a>) -> Option<Finding> {
    let (running, offer) = (comparison.tag(image)?, comparison.offer(image)?);
    let found = Finding::moving_to(Version::Tag(running), Some(Version::Tag(offer.survey.newest()?)), None);
    let not_before = comparison.source(image)?.repository?.changed_at;
    comparison.tracks(found.detail.jump).then_some(Finding { not_before, ..found })
}
