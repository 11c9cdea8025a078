import { cell, rows } from "../harness";
import { Receiver } from "../harness/receiver";
import { docker, makeCrashingImage, makeImages } from "./drivers/docker";
import { Namespace, controller } from "./drivers/kubernetes";
import { nomad, register } from "./drivers/nomad";
import { setting } from "./drivers/tools";
import { expect, test } from "./estate";

/** A platform that runs `shop:1.0` twice. Its `shop:2.0` crashes. */
interface Platform {
  settings: object;
  breakRollout(): Promise<unknown>;
  rollBack(): Promise<unknown>;
  clear?(): Promise<unknown>;
}

async function makeBothImages(): Promise<void> {
  await makeImages("shop:1.0");
  await makeCrashingImage("shop:2.0");
}

const PLATFORMS: Record<string, () => Promise<Platform>> = {
  async kubernetes() {
    const namespace = await Namespace.create("incident");
    await namespace.apply(controller("Deployment", "shop:1.0", { replicas: 2 }));
    await namespace.start("shop:1.0", 2);
    return {
      settings: { include_namespaces: [namespace.name] },
      async breakRollout() {
        await namespace.kubectl("set", "image", "deployment/shop", "app=shop:2.0");
        await namespace.start("shop:2.0", 1, "CrashLoopBackOff");
      },
      rollBack: () => namespace.kubectl("rollout", "undo", "deployment/shop"),
    };
  },
  async swarm() {
    await makeBothImages();
    const service = (command: string, ...flags: string[]): Promise<string> => docker("service", command, "--detach", ...flags);
    const flags = ["--no-resolve-image", "--name", "shop", "--container-label", "goliash.service=shop", "--replicas", "2"];
    await service("create", ...flags, "shop:1.0");
    return {
      settings: { docker_host: setting("DOCKER_HOST") },
      breakRollout: () => service("update", "--no-resolve-image", "--image", "shop:2.0", "shop"),
      rollBack: () => service("rollback", "shop"),
      clear: () => docker("service", "rm", "shop"),
    };
  },
  async nomad() {
    await makeBothImages();
    await nomad("namespace/incident", { Name: "incident" });
    const group = { Count: 2, Update: { MaxParallel: 1, MinHealthyTime: 2e9, HealthCheck: "task_states" }, RestartPolicy: { Attempts: 0, Mode: "fail" } };
    const submit = (image: string): Promise<unknown> => register(image, { Namespace: "incident" }, group);
    await submit("shop:1.0");
    return {
      settings: { address: setting("NOMAD_ADDR"), namespaces: ["incident"] },
      breakRollout: () => submit("shop:2.0"),
      rollBack: () => submit("shop:1.0"),
      clear: () => nomad("job/shop?namespace=incident&purge=true", undefined, "DELETE"),
    };
  },
};

for (const [name, start] of Object.entries(PLATFORMS)) {
  test(`a broken rollout on ${name} turns red, fails verify, sends a message, and is told in Compare`, async ({ page, server, estate, visit }) => {
    const [platform, receiver] = [await start(), await Receiver.start()];
    const verify = (version: string): Promise<string> => server.cli("verify", "-service", "shop", "-env", "prod", "-version", version);
    const collectUntil = (check: () => Promise<unknown>): Promise<void> =>
      expect(async () => {
        await estate.collect();
        await check();
      }).toPass({ intervals: [500], timeout: 120_000 });
    const isWell = async (): Promise<void> => expect(await verify("1.0")).toContain("×2");
    await estate.addTarget(name, name, platform.settings);
    await collectUntil(isWell);
    await server.cli("service", "set", "-name", "shop", "-drift-alert-after", "rollout=1s");
    await server.api("POST", "channels", { name: "ops", type: "webhook", url: `http://${receiver.host}/` });
    await server.api("POST", "notification-rules", { channel: "ops" });
    const began = new Date().toISOString();
    await visit("/");

    await platform.breakRollout();
    const badge = cell(page, "shop", "prod").locator(".badge[data-state=attention]");
    await collectUntil(() => expect(badge).toHaveText(/CrashLoopBackOff|TaskFailed|AllocationFailed/, { timeout: 1000 }));
    for (const version of ["1.0", "2.0"]) await expect(verify(version)).rejects.toThrow(/2\.0 is failing on/);
    await expect.poll(() => receiver.calls.map((call) => call.body).join()).toMatch(/The rollout of shop .*2\.0 in prod is in trouble/);

    await platform.rollBack();
    await collectUntil(isWell);
    await expect(badge).toHaveCount(0);
    await expect.poll(() => estate.history("type=drift_resolved")).toHaveLength(1);
    await visit(`/compare?from=${began}`);
    await expect(page.getByText("Both ends are the same, but there were changes in between.")).toBeVisible();
    const told = (await rows(page, "Events").allTextContents()).join("\n");
    for (const part of [/Failing or stuck.*2\.0/, /Rollout abandoned.*2\.0.*1\.0 stays/, /Recovered/]) expect(told).toMatch(part);
    expect(await estate.history(`type=deployed,version_changed,config_changed&since=${began}`)).toEqual([]);
    await platform.clear?.();
  });
}
