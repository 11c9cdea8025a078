//! A form that changes something which a colleague may change too.
//!
//! The change carries the `etag` that the form was filled from. When the server refuses that, the fields that were
//! not touched take their new values, the others keep what was typed, and the form says what is different.

use std::rc::Rc;

use futures::future::LocalBoxFuture;
use goliash_shared::api::Problem;
use goliash_view_model::conflict::FieldChange;
use leptos::prelude::*;

use super::Form;
use crate::server::{Answer, Call, refusal};

type Reload<T> = Rc<dyn Fn(&T) -> LocalBoxFuture<'static, Result<T, Problem>>>;

pub struct Edit<T: 'static>(StoredValue<State<T>, LocalStorage>);

struct State<T> {
    form: Form,
    /// None while the form adds something new.
    saved: Option<T>,
    etag: fn(&T) -> &String,
    reload: Reload<T>,
    fields: Vec<EditedField<T>>,
    has_unseen_settings: bool,
}

struct EditedField<T> {
    label: &'static str,
    typed: RwSignal<String>,
    text: Box<dyn Fn(&T) -> String>,
}

impl<T> Clone for Edit<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Edit<T> {}

impl<T> Edit<T> {
    pub fn new<Fresh: Future<Output = Result<T, Problem>> + 'static>(
        form: Form,
        saved: Option<T>,
        etag: fn(&T) -> &String,
        reload: impl Fn(&T) -> Fresh + 'static,
    ) -> Self {
        let reload: Reload<T> = Rc::new(move |saved| Box::pin(reload(saved)));
        Self(StoredValue::new_local(State {
            form,
            saved,
            etag,
            reload,
            fields: Vec::new(),
            has_unseen_settings: false,
        }))
    }

    /// For a form that can replace more than its fields show, such as a secret. Any conflict then stops it.
    pub fn with_unseen_settings(self) -> Self {
        self.0.write_value().has_unseen_settings = true;
        self
    }

    pub fn field(self, label: &'static str, text: impl Fn(&T) -> String + 'static) -> RwSignal<String> {
        self.field_or(label, "", text)
    }

    /// `new` is its text in a form that adds something.
    pub fn field_or(
        self,
        label: &'static str,
        new: &str,
        text: impl Fn(&T) -> String + 'static,
    ) -> RwSignal<String> {
        self.add_field(label, new, Box::new(text))
    }

    fn add_field(self, label: &'static str, new: &str, text: Box<dyn Fn(&T) -> String>) -> RwSignal<String> {
        let mut state = self.0.write_value();
        let typed = RwSignal::new(state.saved.as_ref().map_or_else(|| new.to_owned(), &text));
        state.fields.push(EditedField { label, typed, text });
        typed
    }

    /// Reads what the server last had.
    pub fn saved<Part>(self, part: impl FnOnce(&T) -> Part) -> Option<Part> {
        self.0.read_value().saved.as_ref().map(part)
    }

    pub fn is_edited(self, field: RwSignal<String>) -> bool {
        let state = self.0.read_value();
        let own = state.fields.iter().find(|own| own.typed == field);
        own.zip(state.saved.as_ref())
            .is_none_or(|(own, saved)| (own.text)(saved) != field.read_untracked().trim())
    }

    /// For a form that stays on its page: takes up what the server has now, unless that would hide a conflict.
    pub fn follow(self, fresh: T) {
        if !self.changes(&fresh).iter().any(FieldChange::clashes) {
            self.take_up(fresh);
        }
    }

    /// Sends the call that `call` makes for an etag.
    pub async fn send(self, call: &dyn Fn(Option<String>) -> Call) -> Result<Answer, Problem> {
        // The dialog may have been closed since its button was pressed.
        let closed = || refusal("etag", "The dialog was closed before its change was saved.");
        loop {
            let etag = self.0.try_with_value(|state| state.saved.as_ref().map(state.etag).cloned());
            let etag = etag.ok_or_else(closed)?;
            let conflict = match call(etag.clone()).answer().await {
                Err(problem) if problem.is_edit_conflict() => problem,
                Err(problem) if problem.status == 404 && etag.is_some() => return Err(gone()),
                outcome => return outcome,
            };
            let reload = self.0.try_with_value(|state| state.saved.as_ref().map(&*state.reload)).flatten();
            let fresh = reload.ok_or_else(|| conflict.clone())?.await?;
            let Some((form, has_unseen_settings, is_newer)) = self.0.try_with_value(|state| {
                (state.form, state.has_unseen_settings, Some((state.etag)(&fresh)) != etag.as_ref())
            }) else {
                return Err(conflict);
            };
            let changes = self.changes(&fresh);
            self.take_up(fresh);
            // Otherwise the other edit was to settings that this form neither shows nor sends.
            if !changes.is_empty() || has_unseen_settings || !is_newer {
                return Err(form.show_conflict(changes.iter().map(FieldChange::sentence).collect()));
            }
        }
    }

    fn changes(self, fresh: &T) -> Vec<FieldChange> {
        let state = self.0.read_value();
        let change = |EditedField { label, typed, text }: &EditedField<T>| {
            FieldChange::between(label, text(state.saved.as_ref()?), text(fresh), typed.get_untracked())
        };
        state.fields.iter().filter_map(change).collect()
    }

    fn take_up(self, fresh: T) {
        for field in self.0.read_value().fields.iter().filter(|field| !self.is_edited(field.typed)) {
            let text = (field.text)(&fresh);
            if *field.typed.read_untracked() != text {
                field.typed.set(text);
            }
        }
        self.0.write_value().saved = Some(fresh);
    }
}

/// For a reload from a route that lists all of a kind.
pub async fn one_of<T: serde::de::DeserializeOwned>(
    route: &str,
    is_it: impl Fn(&T) -> bool,
) -> Result<T, Problem> {
    Call::get(route).read::<Vec<T>>().await?.into_iter().find(is_it).ok_or_else(gone)
}

fn gone() -> Problem {
    refusal("etag", "Someone else renamed or deleted this while you were editing, so nothing was saved.")
}
