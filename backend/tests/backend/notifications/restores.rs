//! A database that is put back to an earlier moment, and so gives out its positions and ids again.

use super::*;

#[tokio::test(flavor = "multi_thread")]
async fn a_message_keeps_its_delivery_id_and_no_other_gets_it() {
    let (world, receiver) = (world().await, Receiver::start().await);
    receiver.subscribe(&world, "ops", "webhook", json!({})).await;
    let moment = world.report("prod", &[service("api", "1", 1)]).await;
    succeed(&mut goliash(&world.scratch, "backup -out saved")).await;
    deliver(&world).await;
    deploy(&world, "2").await;

    let (scratch, backup) = (Scratch::new().await, world.scratch.folder.path().join("saved/goliash.db"));
    succeed(goliash(&scratch, "restore -from").arg(backup)).await;
    let restored = World::on(scratch, world.app.settings.clone(), &world.admin, &world.agent).await;
    restored.set_clock(moment);
    deliver(&restored).await;
    deploy(&restored, "3").await;

    assert_eq!(restored.rows("notification-deliveries", "id").await, ["2", "1"]);
    assert_eq!(receiver.heard("ops", "to"), ["1", "2", "1", "3"]);
    let calls = receiver.calls("ops");
    let ids: Vec<&str> = calls.iter().map(|call| call.header("x-goliash-delivery")).collect();
    assert!(ids[0] == ids[2] && ids[0] != ids[3] && ids[1] != ids[3], "{ids:?}");
}

#[tokio::test]
async fn a_running_leader_queues_again_what_a_restore_took_out_of_the_outbox() {
    let (world, receiver) = (world().await, Receiver::start().await);
    receiver.subscribe(&world, "ops", "webhook", json!({})).await;
    world.report("prod", &[service("api", "1", 1)]).await;
    let mut enqueuer = goliash_server::notify::Enqueuer::default();
    for _ in 0..2 {
        enqueuer.run(&world.app).await.unwrap();
    }
    let rewind = "DELETE FROM notification_deliveries; UPDATE notification_rules SET position = position - 1";
    world.sql(rewind).await.unwrap();
    enqueuer.run(&world.app).await.unwrap();
    assert_eq!(deliveries(&world).await, ["ops waiting 0"]);
}
