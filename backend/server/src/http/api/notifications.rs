//! Channels, notification rules and deliveries.

use axum::Json;
use axum::http::StatusCode;
use goliash_shared::api::{
    Channel, ChannelChange, NewChannel, NotificationDelivery, NotificationDeliveryQuery, NotificationRule,
    NotificationRuleChange, ResendRequest, Resent, Role,
};

use super::{Created, Who, created};
use crate::http::extract::{Named, Payload, Query};
use crate::http::{Answer, Shared};
use crate::notify::{self, channels, deliveries, rules};

pub async fn list_channels(app: Shared, who: Who) -> Answer<Json<Vec<Channel>>> {
    channels::list(&app, who.role >= Role::Admin).await.map(Json)
}

pub async fn channel(app: Shared, who: Who, Named(name): Named) -> Answer<Json<Channel>> {
    channels::one(&app, &name, who.role >= Role::Admin).await.map(Json)
}

pub async fn create_channel(
    app: Shared,
    who: Who,
    Payload(new): Payload<NewChannel>,
) -> Answer<Created<Channel>> {
    channels::create(&app, &who.actor, new).await.map(created)
}

pub async fn change_channel(
    app: Shared,
    who: Who,
    Named(name): Named,
    Payload(change): Payload<ChannelChange>,
) -> Answer<Json<Channel>> {
    channels::change(&app, &who.actor, &name, &change).await.map(Json)
}

pub async fn delete_channel(app: Shared, who: Who, Named(name): Named) -> Answer<StatusCode> {
    channels::delete(&app, &who.actor, &name).await?;
    Ok(StatusCode::NO_CONTENT)
}

pub async fn test_channel(app: Shared, Named(name): Named) -> Answer<Json<NotificationDelivery>> {
    match app.settings.server_url {
        Some(_) => notify::relayed_tests::ask(&app, &name).await.map(Json),
        None => notify::test(&app, &name).await.map(Json),
    }
}

pub async fn list_rules(app: Shared) -> Answer<Json<Vec<NotificationRule>>> {
    rules::list(&app).await.map(Json)
}

pub async fn rule(app: Shared, Named(id): Named) -> Answer<Json<NotificationRule>> {
    rules::one(&app, &id).await.map(Json)
}

pub async fn create_rule(
    app: Shared,
    who: Who,
    Payload(new): Payload<NotificationRuleChange>,
) -> Answer<Created<NotificationRule>> {
    rules::create(&app, &who.actor, &new).await.map(created)
}

pub async fn change_rule(
    app: Shared,
    who: Who,
    Named(id): Named,
    Payload(change): Payload<NotificationRuleChange>,
) -> Answer<Json<NotificationRule>> {
    rules::change(&app, &who.actor, &id, &change).await.map(Json)
}

pub async fn delete_rule(app: Shared, who: Who, Named(id): Named) -> Answer<StatusCode> {
    rules::delete(&app, &who.actor, &id).await?;
    Ok(StatusCode::NO_CONTENT)
}

pub async fn deliveries(
    app: Shared,
    who: Who,
    Query(query): Query<NotificationDeliveryQuery>,
) -> Answer<Json<Vec<NotificationDelivery>>> {
    deliveries::list(&app, &query, who.role >= Role::Admin).await.map(Json)
}

pub async fn resend_delivery(app: Shared, who: Who, Named(id): Named) -> Answer<Json<NotificationDelivery>> {
    deliveries::resend(&app, &who.actor, &id, who.role >= Role::Admin).await.map(Json)
}

pub async fn resend_deliveries(
    app: Shared,
    who: Who,
    Payload(request): Payload<ResendRequest>,
) -> Answer<Json<Resent>> {
    deliveries::resend_all(&app, &who.actor, &request.channel).await.map(Json)
}
