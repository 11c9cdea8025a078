//! Seals targets' Compose variables and URL credentials, and opens them for collectors and admins.
//!
//! The state holds a target's settings with masks, and its secrets sealed beside them. So an edit that leaves the
//! secrets alone needs no key.

use goliash_core::decide::agents;
use goliash_core::privacy::{SecretProject, masked, restored};
use goliash_core::refusal::Refusal;
use goliash_core::state::{Latest, Row, SERVER, WorkspaceState, target_settings};
use goliash_core::views::configuration;
use goliash_host::known_secrets::KnownSecrets;
use goliash_shared::protocol::{CollectorHealth, CollectorStatus, MAX_LABEL_BYTES, Snapshot, Target};
use goliash_shared::settings::{Platform, Secrets, TargetSettings};
use goliash_store::StoreError;
use uuid::Uuid;

use crate::app::App;
use crate::vault::Vault;

const WRONG_KEY: &str = "its Compose variables or URL credentials were saved with a key that is not here; restore \
                         GOLIASH_SECRET_KEY or the key file, or enter them all again";

/// The row for a target's new `settings`, in which a mask keeps what is stored. None when nothing differs.
/// The caller holds the write lock.
pub(crate) fn row(
    app: &App,
    state: &WorkspaceState,
    id: Uuid,
    settings: TargetSettings,
) -> Result<Option<Row>, Refusal> {
    let before =
        state.latest.settings.contains_key(&id).then(|| target_settings(&state.estate, &state.latest, id));
    let (held, sent) = (before.as_ref().map(Secrets::of).unwrap_or_default(), Secrets::of(&settings));
    if sent != masked(&held) {
        let stored = whole(app, &state.latest, id).map(|stored| Secrets::of(&stored));
        let wanted = restored(sent, stored.as_ref().unwrap_or(&Secrets::default()));
        let wanted = wanted.map_err(|(key, reason)| match &stored {
            Ok(_) => Refusal::invalid(&settings.field_of_secrets(key), reason),
            Err(locked) => Refusal::conflict(locked).about("settings"),
        })?;
        if stored.as_ref() != Ok(&wanted) {
            let row = sealed(app, id, wanted.put_into(settings));
            return row.map(Some).map_err(|reason| Refusal::conflict(reason).about("settings"));
        }
    }
    let settings = Some(held.put_into(settings)).filter(|settings| Some(settings) != before.as_ref());
    Ok(settings.map(|settings| match state.latest.sealed.get(&id) {
        Some(secrets) => Row::SealedSettings { public: Box::new(settings), secrets: secrets.clone() },
        None => Row::Settings(Box::new(settings)),
    }))
}

/// A target's settings as they were saved, secrets included.
pub(crate) fn whole(app: &App, latest: &Latest, id: Uuid) -> Result<TargetSettings, String> {
    let settings = latest.settings.get(&id).cloned().unwrap_or_default();
    let Some(sealed) = latest.sealed.get(&id) else { return Ok(settings) };
    let text = Vault::for_opening(app)?.open(&place(id), sealed).map_err(|_| WRONG_KEY)?;
    Ok(serde_json::from_str::<Secrets>(&text).map_err(|_| WRONG_KEY)?.put_into(settings))
}

/// What `collector` is to collect. A target whose secrets do not open is left out, since masks would give wrong versions.
pub(crate) fn assignments(app: &App, state: &WorkspaceState, collector: Uuid) -> Vec<Target> {
    let open = |target: Target| {
        Some(Target { settings: whole(app, &state.latest, target.id.parse().ok()?).ok()?, ..target })
    };
    configuration::assignments(state, collector).into_iter().filter_map(open).collect()
}

/// The statuses of `collector`'s own targets without their secrets, and why any was kept from it.
pub(crate) fn statuses(
    app: &App,
    state: &WorkspaceState,
    collector: Uuid,
    mut sent: Vec<CollectorStatus>,
) -> Vec<CollectorStatus> {
    let own = state.estate.live_targets().filter(|(_, target)| target.agent.unwrap_or(SERVER) == collector);
    for (id, _) in own {
        match whole(app, &state.latest, id) {
            Ok(settings) => {
                let of_target = sent.iter_mut().filter(|status| status.target_id.parse() == Ok(id));
                for error in of_target.filter_map(|status| status.last_error.as_mut()) {
                    *error = KnownSecrets::in_settings(&settings).hidden_in(error);
                }
            }
            Err(reason) => {
                let (target_id, status) = (id.to_string(), CollectorHealth::Failing);
                sent.insert(
                    0,
                    CollectorStatus { target_id, status, last_success_at: None, last_error: Some(reason) },
                );
            }
        }
    }
    agents::own_statuses(&state.estate, collector, sent)
}

/// Takes a target's own secrets out of its snapshot. Not every agent has done so.
pub(crate) async fn hide_in(app: &App, snapshot: &mut Snapshot) -> Result<(), StoreError> {
    let Ok(id) = snapshot.target_id.trim().parse::<Uuid>() else { return Ok(()) };
    let platform = app.store.state().estate.targets.get(&id).map(|target| target.platform);
    let reason = snapshot.platform.as_mut().and_then(|platform| platform.reason.as_mut());
    if snapshot.errors.is_empty()
        && reason.is_none()
        && platform.is_some_and(|platform| platform != Platform::Compose)
    {
        return Ok(());
    }
    // The agent may have had newer settings from another server.
    app.store.catch_up().await?;
    let state = app.store.state();
    let Ok(settings) = whole(app, &state.latest, id) else { return Ok(()) };
    let (known, project) = (KnownSecrets::in_settings(&settings), SecretProject::of(&settings));
    let hide =
        |text: &mut String| *text = known.hidden_in(&text[..text.floor_char_boundary(2 * MAX_LABEL_BYTES)]);
    snapshot.errors.iter_mut().chain(reason).for_each(hide);
    let read = state.estate.config.read_label_keys();
    for workload in snapshot.workloads.iter_mut().filter(|_| settings.compose.is_some()) {
        project.iter().for_each(|project| project.hide_in(workload));
        // A variable can be put into a label, and labels are stored for rule previews.
        let unread = workload
            .labels
            .iter_mut()
            .filter(|(key, _)| !read.iter().any(|own| own.eq_ignore_ascii_case(key)));
        unread.for_each(|(_, value)| hide(value));
    }
    Ok(())
}

/// Seals what an earlier release stored as plain text, and logs what is wrong with the key.
pub async fn seal_stored(app: &App) -> Result<(), StoreError> {
    let (mut write, mut has_sealed) = (app.store.write().await?, false);
    let targets: Vec<_> = {
        let state = app.store.state();
        let with_secrets = |(id, target): (Uuid, &goliash_core::estate::Target)| {
            (id, target.name.clone(), state.latest.sealed.contains_key(&id), whole(app, &state.latest, id))
        };
        state.estate.live_targets().map(with_secrets).collect()
    };
    for (id, name, is_sealed, settings) in targets {
        match settings.map(|settings| (!is_sealed).then(|| sealed(app, id, settings))) {
            Err(reason) => tracing::error!("the target {name} is not collected: {reason}"),
            Ok(Some(Err(reason))) => {
                tracing::warn!("the target {name} still has secrets in plain text: {reason}")
            }
            Ok(Some(Ok(row @ Row::SealedSettings { .. }))) => {
                write.put(id, row);
                has_sealed = true;
            }
            Ok(_) => {}
        }
    }
    write.commit().await?;
    if has_sealed && let Err(error) = app.store.database.erase_old_rows().await {
        tracing::warn!("the database's files may hold targets' secrets until it is vacuumed: {error}");
    }
    Ok(())
}

/// Settings with no secret need no key.
fn sealed(app: &App, id: Uuid, settings: TargetSettings) -> Result<Row, String> {
    let secrets = Secrets::of(&settings);
    let masks = masked(&secrets);
    if masks == secrets {
        return Ok(Row::Settings(Box::new(settings)));
    }
    let secrets = Vault::for_sealing(app)?.seal(&place(id), &serde_json::json!(secrets).to_string());
    Ok(Row::SealedSettings { public: Box::new(masks.put_into(settings)), secrets })
}

fn place(id: Uuid) -> String {
    format!("{id}/settings")
}
