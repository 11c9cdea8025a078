//! What a service's page is about: the whole service, or one of its programs.

use goliash_shared::api::{Line, Service, line_title};

#[derive(Clone, PartialEq)]
pub struct Selection {
    pub service: String,
    pub component: Option<String>,
    /// The program that the server answers for when none is chosen, if there are several.
    pub leading: Option<String>,
    /// The repositories of the programs that are not chosen.
    other_repositories: Vec<String>,
}

impl Selection {
    /// A link may name a program that is gone, and then shows the whole service.
    pub fn of(service: &Service, wanted: &str) -> Self {
        let mut names = service.components.iter().map(|program| program.name.clone());
        let leading = names.clone().next();
        let programs =
            service.components.iter().map(|program| (program.name.as_str(), program.upstream.as_deref()));
        let selection = match names.find(|name| name == wanted) {
            Some(name) => Self::of_program(&service.name, &name, programs),
            None => Self::whole(&service.name),
        };
        Self { leading, ..selection }
    }

    pub fn whole(service: &str) -> Self {
        Self { service: service.to_owned(), component: None, leading: None, other_repositories: Vec::new() }
    }

    /// `programs` are the names and repositories of all that the service has.
    pub fn of_program<'a>(
        service: &str,
        name: &str,
        programs: impl Iterator<Item = (&'a str, Option<&'a str>)>,
    ) -> Self {
        let (own, others): (Vec<_>, Vec<_>) = programs.partition(|(program, _)| *program == name);
        let others = others.into_iter().filter_map(|(_, repository)| repository);
        let others = others.filter(|repository| !own.contains(&(name, Some(repository))));
        Self {
            component: Some(name.to_owned()),
            other_repositories: others.map(str::to_owned).collect(),
            ..Self::whole(service)
        }
    }

    /// A line names no program where its application runs only one. It is then left out only if its repository is
    /// another program's, since showing one line too many hides no problem.
    pub fn covers_line(&self, line: &Line) -> bool {
        let is_other = || line.upstream.as_ref().is_some_and(|own| self.other_repositories.contains(own));
        self.covers(&line.component) && (line.component.is_some() || !is_other())
    }

    pub fn title(&self) -> String {
        line_title(&self.service, self.component.as_deref(), None)
    }

    /// Whether something about this program belongs on the page. What names no program is about all of them.
    pub fn covers(&self, component: &Option<String>) -> bool {
        self.component.is_none() || component.is_none() || self.component == *component
    }

    /// The lead of a section that can show only one program.
    pub fn leading_note(&self) -> String {
        let leading = self.leading.as_ref().filter(|_| self.component.is_none());
        leading
            .map(|name| format!("Of {name}, the leading program. Choose another at the top."))
            .unwrap_or_default()
    }

    /// The service, with the chosen program's state and settings in place of its own.
    pub fn narrow(&self, mut service: Service) -> Service {
        let chosen = service.components.iter().find(|program| Some(&program.name) == self.component.as_ref());
        if let Some(program) = chosen.cloned() {
            (service.owner, service.owner_set_by_hand) = (program.owner, program.owner_set_by_hand);
            (service.upstream, service.upstream_set_by_hand) =
                (program.upstream, program.upstream_set_by_hand);
            (service.state, service.state_reason) = (program.state, program.state_reason);
            service.version_policy = program.version_policy;
        }
        service
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::line;

    #[test]
    fn a_line_that_names_no_program_goes_by_its_repository() {
        let programs = [("postgres", Some("library/postgres")), ("pooler", Some("acme/pooler"))];
        let covers = |name: &str, title: &str, repository: &str| {
            let line = Line { upstream: Some(repository.to_owned()), ..line(title, &[]) };
            Selection::of_program("db", name, programs.into_iter()).covers_line(&line)
        };
        assert!(
            covers("postgres", "db@chat", "library/postgres")
                && covers("postgres", "db@chat", "mirror/postgres")
        );
        assert!(
            !covers("pooler", "db@chat", "library/postgres")
                && !covers("pooler", "db/postgres@shop", "acme/pooler")
        );
    }
}
