//! Why a request was turned down. A refusal changes nothing.

use std::fmt::Display;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{}{reason}", field.as_ref().map(|field| format!("{field}: ")).unwrap_or_default())]
pub struct Refusal {
    pub kind: RefusalKind,
    pub field: Option<String>,
    pub reason: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RefusalKind {
    Invalid,
    Unauthenticated,
    Forbidden,
    NotFound,
    Conflict,
    TooLarge,
    TooSlow,
    Overloaded,
}

impl Refusal {
    pub fn new(kind: RefusalKind, reason: impl Display) -> Self {
        Self { kind, field: None, reason: reason.to_string() }
    }

    pub fn invalid(field: &str, reason: impl Display) -> Self {
        Self::new(RefusalKind::Invalid, reason).about(field)
    }

    /// Bad input that is no one field's fault.
    pub fn unreadable(reason: impl Display) -> Self {
        Self::new(RefusalKind::Invalid, reason)
    }

    pub fn conflict(reason: impl Display) -> Self {
        Self::new(RefusalKind::Conflict, reason)
    }

    pub fn no_such(what: &str, name: &str) -> Self {
        Self::new(RefusalKind::NotFound, format!("there is no {what} {name:?}"))
    }

    pub fn duplicate(what: &str, name: &str) -> Self {
        Self::conflict(format!("the {what} {name:?} already exists; choose another name")).about("name")
    }

    pub fn about(self, field: &str) -> Self {
        Self { field: Some(field.to_owned()), ..self }
    }

    /// For a thing that a field names: its absence is the field's fault, not the address's.
    pub fn in_field(self, field: &str) -> Self {
        Self::invalid(field, self.reason)
    }
}
