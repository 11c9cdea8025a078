//! Whether anything has an owner's or an application's name, since neither is declared anywhere.

use goliash_shared::application::names_application;
use goliash_shared::redact;

use super::Board;
use crate::estate::{Estate, PRESENT, same_name};
use crate::lines::applications;

pub fn is_owner(estate: &Estate, board: &Board, name: &str) -> bool {
    let services = estate.services.iter().filter(|service| !service.deleted);
    let owners = board.lines().map(|line| &line.owner).chain(services.map(|service| &service.owner));
    owners.flatten().any(|owner| same_name(owner, &redact::mail(name)))
}

pub fn is_application(estate: &Estate, board: &Board, name: &str) -> bool {
    let of_lines = board.lines().any(|line| {
        let is_named = |app| line.cells.iter().any(|cell| names_application(name, app, &cell.environment));
        line.app.as_deref().is_some_and(is_named)
    });
    // A line shows one name, though its application may have another in each environment.
    let members =
        estate.services.iter().filter(|service| !service.deleted).flat_map(|service| &service.members);
    let mut others = members.filter_map(|id| applications::of_workload(&estate.workload_at(*id, PRESENT)?));
    of_lines || others.any(|app| same_name(app.name, name))
}
