//! The names in a rule that match nothing. They are allowed, since a rule may be there before the first snapshot.

use goliash_core::estate::{Estate, PRESENT, same_name};
use goliash_core::lines::applications;
use goliash_core::views::Board;
use goliash_shared::application::names_application;
use goliash_shared::redact;

use super::stored_rule::Terms;

pub fn of_rule(terms: &Terms, estate: &Estate, board: &Board) -> Vec<String> {
    let services = || estate.services.iter().filter(|service| !service.deleted);
    let is_service =
        |name: &str| estate.service_id_by_any_name(name).is_some_and(|id| !estate.service(id).deleted);
    let is_owner = |name: &str| {
        let owners = board.lines().map(|line| &line.owner).chain(services().map(|service| &service.owner));
        owners.flatten().any(|owner| same_name(owner, &redact::mail(name)))
    };
    let is_application = |name: &str| {
        let of_lines = board.lines().any(|line| {
            let is_named =
                |app| line.cells.iter().any(|cell| names_application(name, app, &cell.environment));
            line.app.as_deref().is_some_and(is_named)
        });
        // A line shows one name, though its application may have another in each environment.
        let members = services().flat_map(|service| &service.members);
        let mut others =
            members.filter_map(|id| applications::of_workload(&estate.workload_at(*id, PRESENT)?));
        of_lines || others.any(|app| same_name(app.name, name))
    };
    let unknown = |what: &str, names: &[String], exists: &dyn Fn(&str) -> bool| -> Vec<String> {
        let unknown = names.iter().filter(|name| !exists(name));
        unknown.map(|name| format!("there is no {what} {name:?} at present")).collect()
    };
    let environments = terms.environments.iter().map(|id| &estate.config.environments[id]);
    let deleted = environments.filter(|environment| !environment.is_live());
    [
        unknown("service", &terms.services, &is_service),
        unknown("owner", &terms.owners, &is_owner),
        unknown("application", &terms.applications, &is_application),
        deleted.map(|environment| format!("the environment {:?} was deleted", environment.name)).collect(),
    ]
    .concat()
}
