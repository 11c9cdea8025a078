//! What lies over a page: one dialog and one toast.
//!
//! They belong to the shell, so that fresh data on the page behind never disturbs a form. A request can end after
//! its dialog has gone, so a handle closes or replaces only the dialog that it was taken in.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use goliash_shared::api::Problem;
use goliash_view_model::text::sentence;
use leptos::prelude::*;

use crate::server::Call;

static NEXT_DIALOG: AtomicUsize = AtomicUsize::new(0);

#[derive(Clone, Copy, Default)]
pub struct Overlay {
    /// The first shows, and the others wait for it to close.
    pub(super) dialogs: RwSignal<Vec<Dialog>>,
    pub(super) toast: RwSignal<Option<Toast>>,
    /// The dialog that this handle was taken in.
    pub(super) own: Option<usize>,
}

#[derive(Clone)]
pub(super) struct Dialog {
    pub(super) id: usize,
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

    /// Takes the place of this handle's own dialog, or else waits behind any other.
    pub fn open<V: IntoView + 'static>(
        self,
        title: impl Into<String>,
        body: impl Fn() -> V + Send + Sync + 'static,
    ) {
        self.add(title.into(), Arc::new(move || body().into_any()));
    }

    fn add(self, title: String, body: Arc<dyn Fn() -> AnyView + Send + Sync>) {
        let dialog = Dialog { id: NEXT_DIALOG.fetch_add(1, Ordering::Relaxed), title, body };
        let mut dialogs = self.dialogs.write();
        match dialogs.iter_mut().find(|open| Some(open.id) == self.own) {
            Some(own) => *own = dialog,
            None => dialogs.push(dialog),
        }
    }

    /// Opens a dialog once its data has come, unless another has been opened meanwhile.
    pub fn open_with<Data: Clone + Send + Sync + 'static, V: IntoView + 'static>(
        self,
        title: impl Into<String>,
        data: impl Future<Output = Result<Data, Problem>> + 'static,
        body: impl Fn(Data) -> V + Send + Sync + 'static,
    ) {
        let title = title.into();
        leptos::task::spawn_local(async move {
            match data.await {
                Ok(_) if !self.dialogs.read_untracked().is_empty() => {}
                Ok(data) => self.open(title, move || body(data.clone())),
                Err(problem) => self.fail(sentence(&problem.detail)),
            }
        });
    }

    /// Whether this handle's own dialog is still there.
    pub fn is_open(self) -> bool {
        self.dialogs.read_untracked().iter().any(|open| Some(open.id) == self.own)
    }

    pub fn close(self) {
        self.dialogs.write().retain(|open| Some(open.id) != self.own);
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
