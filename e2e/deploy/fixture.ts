import { mkdir, symlink } from "node:fs/promises";
import path from "node:path";

import which from "which";

import { ROOT, documented } from "../harness/manual";
import type { Env } from "../harness/process";
import { docker } from "../platforms/drivers/docker";
import { run, setting } from "../platforms/drivers/tools";
import { test as base } from "../platforms/estate";
import { AGENT_IMAGE, buildImages } from "./images";

export { expect } from "../harness";

/** Runs commands from the checkout's root, as someone who has pasted them into a shell. */
export function shell(commands: string, env: Env = {}): Promise<string> {
  return run("bash", ["-euo", "pipefail", "-c", `cd "$0"\n${commands}`, ROOT], "", { ...process.env, ...env });
}

interface Fixtures {
  /** What the commands for an agent expect to be exported. */
  agentEnv: Env;
  /** Runs the commands that the manual gives for an agent. */
  startAgent: (heading: string, env?: Env) => Promise<string>;
  containerLogs: void;
}

export const test = base.extend<Fixtures, { images: void }>({
  images: [
    async ({}, use) => {
      const plugins = path.join(setting("DOCKER_CONFIG"), "cli-plugins");
      // A worker that follows a failed one finds all this done.
      if (await mkdir(plugins, { recursive: true })) {
        await symlink(await which("docker-compose"), path.join(plugins, "docker-compose"));
        await buildImages();
      }
      await use();
    },
    { scope: "worker", auto: true, timeout: 600_000 },
  ],
  // On the address that scripts/check-deploy adds, which containers can reach.
  server: async ({ server }, use) => {
    await server.process.stop("SIGKILL");
    server.url = "http://198.18.0.1:9080";
    await server.serve();
    await use(server);
  },
  agentEnv: ({ server, estate }, use) =>
    use({ GOLIASH_SERVER_URL: server.url, GOLIASH_AGENT_TOKEN: estate.token, GOLIASH_AGENT_IMAGE: AGENT_IMAGE }),
  startAgent: ({ agentEnv }, use) => use((heading, env) => shell(documented(heading), { ...agentEnv, ...env })),
  containerLogs: [
    async ({}, use, testInfo) => {
      await use();
      for (const id of (await docker("ps", "--all", "--format", "{{.Names}}")).split("\n").filter(Boolean)) {
        const log = await shell(`docker logs --tail 20 ${id} 2>&1; docker rm --force --volumes ${id}`).catch(String);
        if (testInfo.status !== "passed") await testInfo.attach(id, { body: log });
      }
    },
    { auto: true },
  ],
});

export function health(container: string): Promise<string> {
  return docker("inspect", "--format", "{{.State.Health.Status}}", container);
}
