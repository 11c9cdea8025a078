//! The names in a rule that match nothing. They are allowed, since a rule may be there before the first snapshot.

use goliash_core::estate::Estate;
use goliash_core::views::Board;
use goliash_core::views::known_names::{is_application, is_owner};

use super::stored_rule::Terms;

pub fn of_rule(terms: &Terms, estate: &Estate, board: &Board) -> Vec<String> {
    let is_service =
        |name: &str| estate.service_id_by_any_name(name).is_some_and(|id| !estate.service(id).deleted);
    let unknown = |what: &str, names: &[String], exists: &dyn Fn(&str) -> bool| -> Vec<String> {
        let unknown = names.iter().filter(|name| !exists(name));
        unknown.map(|name| format!("there is no {what} {name:?} at present")).collect()
    };
    let environments = terms.environments.iter().map(|id| &estate.config.environments[id]);
    let deleted = environments.filter(|environment| !environment.is_live());
    [
        unknown("service", &terms.services, &is_service),
        unknown("owner", &terms.owners, &|name| is_owner(estate, board, name)),
        unknown("application", &terms.applications, &|name| is_application(estate, board, name)),
        deleted.map(|environment| format!("the environment {:?} was deleted", environment.name)).collect(),
    ]
    .concat()
}
