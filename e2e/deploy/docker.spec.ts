import { documented } from "../harness/manual";
import { docker, makeImages, startReplica } from "../platforms/drivers/docker";
import { type Matrix, cellsOf } from "../platforms/estate";
import { expect, health, shell, test } from "./fixture";

const socket = (): Record<string, string> => ({ DOCKER_SOCKET: process.env.DOCKER_HOST!.replace("unix://", "") });

test("the quick start shows this host's containers, and keeps its data when it is made anew", async () => {
  await makeImages("web:1.0");
  await startReplica("shop", "web:1.0");
  const link = /http:\S+setup\?token=\S+/.exec(await shell(documented("Compose quick start"), socket()))![0];
  expect(await (await fetch(link)).text()).toContain("<title>Goliash</title>");
  const container = "goliash-goliash-1";
  expect(await docker("inspect", "--format", "{{.Config.User}} {{.HostConfig.ReadonlyRootfs}}", container)).toBe("65532:65532 true");
  const goliash = (...args: string[]): Promise<string> => docker("exec", container, "goliash", ...args);
  await expect
    .poll(async () => cellsOf(JSON.parse(await goliash("matrix", "-json")) as Matrix))
    .toMatchObject({ "web local": "1.0 x1", "goliash local": "local x1" });
  expect(await goliash("target", "list")).toMatch(/this-host.* ok /);

  await goliash("env", "create", "-name", "kept");
  await shell(`docker compose -f deploy/compose/compose.yaml down\n${documented("Compose quick start")}`, socket());
  expect(await goliash("env", "list")).toContain("kept");
  await goliash("backup", "-out", "backup");
});

test("the Compose agent reads its host through the proxy, and stops cleanly", async ({ estate, startAgent }) => {
  await estate.addTarget("host", "docker", {});
  await startAgent("Docker Compose", socket());
  await expect.poll(() => estate.status("host")).toBe("ok");
  expect(await estate.cells()).toMatchObject({ "goliash-agent prod": "0.1.0 x1" });
  const container = "goliash-agent-agent-1";
  expect(await health(container)).toBe("healthy");
  await docker("stop", container);
  expect(await docker("inspect", "--format", "{{.State.ExitCode}}", container)).toBe("0");
});

test("the Swarm stack reads its swarm, and takes a rotated token", async ({ server, estate, startAgent }) => {
  await estate.addTarget("swarm", "swarm", {});
  try {
    await startAgent("Docker Swarm", socket());
    await expect.poll(() => estate.cells()).toEqual({ "goliash-agent prod": "0.1.0 x1", "socket-proxy prod": "0.3.0 x1" });
    await expect.poll(() => estate.status("swarm")).toBe("ok");

    await startAgent("Docker Swarm", { ...socket(), GOLIASH_AGENT_TOKEN: await server.cli("agent", "rotate", "-name", "site") });
    await expect.poll(() => server.call(estate.token, "GET", "/agent/v1/config").catch(String)).toEqual(expect.stringContaining("401"));
  } finally {
    await docker("stack", "rm", "goliash-swarm");
  }
});

test("one docker run line enrols a host, also after its volume is gone", async ({ server, estate, startAgent }) => {
  const GOLIASH_AGENT_TOKEN = await server.cli("enrolment", "create", "-name", "fleet", "-env", "prod");
  // This engine has no default bridge, so a shell function gives the manual's line the host's network.
  const network = { "BASH_FUNC_docker%%": '() { command docker "$1" --network=host "${@:2}"; }' };
  for (let start = 0; start < 2; start++) {
    await startAgent("Docker", { ...socket(), ...network, GOLIASH_AGENT_TOKEN, GOLIASH_AGENT_NAME: "edge-1" });
    await expect.poll(() => shell("docker logs goliash-agent 2>&1")).toContain("configured");
    await expect.poll(() => estate.status("edge-1")).toBe("ok");
    await shell("docker rm --force goliash-agent && docker volume rm goliash-agent");
  }
  expect(await server.api("GET", "enrolments")).toMatchObject([{ agents: 1 }]);
});
