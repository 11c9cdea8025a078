use goliash_shared::api::{MIN_PASSWORD_LENGTH, Problem};
use leptos::prelude::*;

use crate::components::{Field, Form};
use crate::server::refusal;

/// A password that is typed twice.
#[derive(Clone, Copy, Default)]
pub struct NewPassword {
    first: RwSignal<String>,
    again: RwSignal<String>,
}

impl NewPassword {
    pub fn fields(self, form: Form, labels: [&'static str; 2]) -> AnyView {
        let hint = format!("At least {MIN_PASSWORD_LENGTH} characters.");
        view! {
            <Field form name="password" label=labels[0] value=self.first kind="password" autocomplete="new-password" hint />
            <Field form name="again" label=labels[1] value=self.again kind="password" autocomplete="new-password" />
        }
        .into_any()
    }

    pub fn confirmed(self) -> Result<String, Problem> {
        let password = self.first.get_untracked();
        if password == self.again.get_untracked() {
            Ok(password)
        } else {
            Err(refusal("again", "The two passwords differ."))
        }
    }
}
