import { execFile } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import path from "node:path";
import { buffer } from "node:stream/consumers";
import { promisify } from "node:util";
import { gunzipSync } from "node:zlib";

import { binary, offline } from "../harness/process";
import { run, setting } from "./drivers/tools";
import { expect, test } from "./estate";

const FIXTURES = path.join(import.meta.dirname, "compose");
const variables = { TAG: "1.3.0", EMPTY: "", COUNT: "3" };
const profiles = ["tools"];

type Labels = Record<string, string>;

interface Snapshot {
  errors?: string[];
  workloads: { name: string; namespace: string; labels: Labels; desired_replicas: number; containers: { image: string }[] }[];
}

interface Project {
  name: string;
  services: Record<string, { image?: string; labels?: Labels; scale?: number; deploy?: { replicas?: number; labels?: Labels } }>;
}

/** The agent's snapshot as sent, since the server keeps only the labels that it uses. */
async function snapshotOf(files: string[], dataDir: string): Promise<Snapshot | undefined> {
  const target = { id: "t", name: "t", platform: "compose", poll_interval_seconds: 30, compose: { files, variables, profiles } };
  const answers: Record<string, object> = {
    register: { agent_id: "a", workspace_id: "w", server_time: new Date() },
    config: { targets: [target], heartbeat_interval_seconds: 60 },
    snapshot: { snapshot_id: "s", status: "accepted" },
    heartbeat: { config_etag: "" },
  };
  let snapshot;
  const server = createServer((request, response) => {
    const route = path.basename(request.url ?? "");
    void buffer(request).then((body) => {
      if (route === "snapshot") snapshot = JSON.parse(gunzipSync(body).toString()) as Snapshot;
      response.end(JSON.stringify(answers[route]));
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const flags = ["-once", "-server", `http://127.0.0.1:${(server.address() as AddressInfo).port}`, "-data-dir", dataDir];
  const env = offline({ GOLIASH_AGENT_TOKEN: "any", GOLIASH_COMPOSE_DIRS: FIXTURES });
  await promisify(execFile)(binary("goliash-agent"), flags, { env }).finally(() => server.close());
  return snapshot;
}

// Each folder is a project, whose compose*.yaml files are merged in the order of their names.
for (const name of readdirSync(FIXTURES)) {
  test(`the reader agrees with docker-compose config on ${name}`, async ({}, testInfo) => {
    const names = readdirSync(path.join(FIXTURES, name)).filter((file) => /^compose.*\.yaml$/.test(file));
    const files = names.sort().map((file) => path.join(FIXTURES, name, file));
    const flags = [...files.flatMap((file) => ["--file", file]), ...profiles.flatMap((one) => ["--profile", one])];
    const env = { PATH: setting("PATH"), DOCKER_HOST: setting("DOCKER_HOST"), DOCKER_CONFIG: setting("DOCKER_CONFIG"), ...variables };
    const printed = await run("docker-compose", [...flags, "config", "--format", "json"], "", env);
    // It prints a file to be read again, in which a dollar sign is doubled.
    const project = JSON.parse(printed.replaceAll("$$", "$")) as Project;
    const expected = Object.entries(project.services)
      .filter(([, service]) => service.image)
      .map(([name, { image, labels, scale, deploy }]) => ({
        name,
        namespace: project.name,
        containers: [{ name, image, digest: image?.split("@")[1], running: 0 }],
        labels: { ...labels, ...deploy?.labels, "com.docker.compose.project": project.name },
        desired_replicas: scale ?? deploy?.replicas ?? 1,
        id: `compose_service/${project.name}/${name}`,
        kind: "compose_service",
      }));
    expect(expected.length).toBeGreaterThan(1);

    const snapshot = await snapshotOf(files, testInfo.outputPath("agent"));
    expect(snapshot?.errors).toBeUndefined();
    expect(snapshot?.workloads).toEqual(expected);
  });
}

test("declared versions reach the matrix and stay out of the inventory", async ({ estate }) => {
  await estate.addTarget("files", "compose", { files: ["anchors/compose.yaml"], variables });
  await estate.collect({ GOLIASH_COMPOSE_DIRS: FIXTURES });
  expect(await estate.status("files")).toBe("ok");
  expect(await estate.cells()).toMatchObject({ "shop prod": "1.3.0 x0 declared" });
  expect(await estate.inventory()).toEqual([]);
});
