import { docker, makeImages, startReplica } from "./drivers/docker";
import { setting } from "./drivers/tools";
import { expect, test } from "./estate";

/** With no doubt about it, only the calendar is missing. */
async function engine(): Promise<Record<string, unknown>> {
  const version = await docker("version", "--format", "{{.Server.Version}}");
  return { product: "docker-engine", version, detail: expect.stringMatching(/^The calendar of Docker Engine is not known/) };
}

test("containers group into Compose services, and keep their tag when it moves on", async ({ estate }) => {
  await makeImages("cart:1.0", "cache:7.2", "other:1.0");
  await Promise.all(["cart:1.0", "cart:1.0", "cache:7.2"].map((image) => startReplica("store", image)));
  await startReplica("elsewhere", "other:1.0");
  await docker("run", "--detach", "--network", "none", "--name", "loner", "--label", "goliash.service=loner", "other:1.0");
  await makeImages("cache:7.2");
  expect(await docker("ps", "--filter", "label=goliash.service=cache", "--format", "{{.Image}}")).not.toContain("cache");

  await estate.addTarget("store", "docker", { docker_host: setting("DOCKER_HOST"), projects: ["store"] });
  await estate.collect();
  expect(await estate.status("store")).toBe("ok");
  expect(await estate.cells()).toEqual({ "cart prod": "1.0 x2", "cache prod": "7.2 x1" });
  expect(await estate.platform("store")).toMatchObject(await engine());

  await estate.addTarget("host", "docker", { docker_host: setting("DOCKER_HOST") });
  await estate.collect();
  expect(await estate.cells()).toMatchObject({ "loner prod": "1.0 x1", "other prod": "1.0 x1" });
});

test("a Swarm update shows both versions, and its tasks are not counted again as containers", async ({ estate }) => {
  await makeImages("queue:1.0", "queue:2.0", "probe:1.0");
  const offline = ["--detach", "--no-resolve-image"];
  const create = (name: string, ...flags: string[]): Promise<string> =>
    docker("service", "create", ...offline, "--name", name, "--container-label", `goliash.service=${name}`, ...flags, `${name}:1.0`);
  const running = async (): Promise<string[]> => {
    const format = ["--format", "{{.Image}} {{.CurrentState}}"];
    const tasks = await docker("service", "ps", "--filter", "desired-state=running", ...format, "queue", "probe");
    return tasks.split("\n").flatMap((task) => /^\S+(?= Running)/.exec(task) ?? []).sort();
  };
  // The delay holds the update after its first task.
  await create("queue", "--replicas", "3", "--update-delay", "1h");
  await create("probe", "--mode", "global");
  await expect.poll(running).toEqual(["probe:1.0", "queue:1.0", "queue:1.0", "queue:1.0"]);
  await docker("service", "update", ...offline, "--image", "queue:2.0", "queue");
  await expect.poll(running).toEqual(["probe:1.0", "queue:1.0", "queue:1.0", "queue:2.0"]);

  for (const platform of ["swarm", "docker"]) {
    await estate.addTarget(platform, platform, { docker_host: setting("DOCKER_HOST") });
  }
  await estate.collect();
  expect(await estate.status("swarm")).toBe("ok");
  expect(await estate.cells()).toMatchObject({ "queue prod": "1.0 x2, 2.0 x1", "probe prod": "1.0 x1" });
  expect(await estate.platform("swarm")).toMatchObject(await engine());
  await docker("service", "rm", "queue", "probe");
});
