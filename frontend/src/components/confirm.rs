//! Asking before a destructive action.

use leptos::prelude::*;

use super::form::{Form, FormView};
use super::overlay::Overlay;
use crate::server::Call;

/// A destructive action, and the words that say what it removes.
#[derive(Clone)]
pub struct Confirmation {
    pub title: String,
    pub consequence: String,
    pub action: &'static str,
    pub call: Call,
    pub done: String,
    /// Where to go afterwards, when the action removes what the page shows.
    pub then: Option<&'static str>,
}

impl Overlay {
    pub fn confirm(self, confirmation: Confirmation) {
        self.open(confirmation.title.clone(), move || {
            let Confirmation { consequence, action, call, done, then, .. } = confirmation.clone();
            let (form, navigate) = (Form::new(), leptos_router::hooks::use_navigate());
            let overlay = Self::of_page();
            let submit = move || {
                let (call, done, navigate) = (call.clone(), done.clone(), navigate.clone());
                form.submit(async move {
                    call.send().await?;
                    // Someone who has closed the dialog and moved on stays where they are.
                    let then = then.filter(|_| overlay.is_open());
                    overlay.done(done);
                    then.into_iter().for_each(|path| navigate(path, Default::default()));
                    Ok(())
                });
            };
            view! { <FormView form action on_submit=submit cancel=true danger=true><p>{consequence}</p></FormView> }
        });
    }
}
