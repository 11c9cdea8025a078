//! What lies over a page: one dialog and one toast.
//!
//! They belong to the shell, so that fresh data on the page behind never disturbs a form.

use std::sync::Arc;

use leptos::prelude::*;

use crate::server::Call;

#[derive(Clone, Copy, Default)]
pub struct Overlay {
    pub(super) dialog: RwSignal<Option<Dialog>>,
    pub(super) toast: RwSignal<Option<Toast>>,
}

#[derive(Clone)]
pub(super) struct Dialog {
    pub(super) title: String,
    pub(super) body: Arc<dyn Fn() -> AnyView + Send + Sync>,
}

#[derive(Clone)]
pub(super) struct Toast {
    pub(super) text: String,
    pub(super) failed: bool,
    pub(super) undo: Vec<Call>,
}

impl Overlay {
    pub fn of_page() -> Self {
        expect_context()
    }

    pub fn open<V: IntoView + 'static>(
        self,
        title: impl Into<String>,
        body: impl Fn() -> V + Send + Sync + 'static,
    ) {
        self.dialog.set(Some(Dialog { title: title.into(), body: Arc::new(move || body().into_any()) }));
    }

    pub fn close(self) {
        self.dialog.set(None);
    }

    /// Closes the dialog, and says what was done.
    pub fn done(self, text: impl Into<String>) {
        self.close();
        self.say(text, Vec::new());
    }

    /// Says what was done, and offers the calls that undo it, if there are any.
    pub fn say(self, text: impl Into<String>, undo: Vec<Call>) {
        self.toast.set(Some(Toast { text: text.into(), failed: false, undo }));
    }

    pub fn fail(self, text: String) {
        self.toast.set(Some(Toast { text, failed: true, undo: Vec::new() }));
    }
}
