import { rm, writeFile } from "node:fs/promises";
import path from "node:path";

import type { Server } from "../harness";
import { docker, makeImageWith } from "./drivers/docker";
import { OPERATOR, installDefinitions, removeDefinitions } from "./drivers/gitops";
import { DIGEST, Namespace, installChart, writeAgentKubeconfig } from "./drivers/kubernetes";
import { SCANNERS, SILENT, alpineWith } from "./drivers/scanners";
import { run, setting } from "./drivers/tools";
import { expect, test } from "./estate";

const [KNOWN, LATER] = ["CVE-2019-1549", "CVE-2019-1551"];

interface Exposure {
  summary: string;
  still_runs: boolean;
  rows: { tag: string; digest: string; from: string; to: string | null }[];
}

function exposure(server: Server, id: string): Promise<Exposure> {
  return server.api("GET", `exposure?vulnerability=${id}`);
}

/** Gives the image's digest in the registry. */
async function push(image: string, libssl: string): Promise<string | undefined> {
  await makeImageWith(image, alpineWith(libssl));
  return /digest: (\S+)/.exec(await docker("push", image))?.[1];
}

function start(project: string, image: string): Promise<string> {
  const labels = [`com.docker.compose.project=${project}`, "com.docker.compose.service=api", "goliash.service=api"];
  return docker("run", "--detach", "--network", "none", "--env", "PASSWORD=hunter2", ...labels.flatMap((label) => ["--label", label]), image);
}

for (const [name, scanner] of Object.entries(SCANNERS)) {
  test(`${name} gives the period of a replaced image, also for an advisory that comes after it is gone`, async ({ server, estate }) => {
    const [repository, database] = [`${setting("GOLIASH_TEST_REGISTRY")}/${name}/api`, path.join(server.dir, "advisories")];
    const digest = await push(`${repository}:1.0`, "1.1.1c-r0");
    await push(`${repository}:1.1`, "1.1.1d-r2");
    const env = { GOLIASH_SCANNER: name, ...(await scanner.publish(database, { [KNOWN]: "1.1.1d-r0" })) };
    await estate.addTarget("host", "docker", { docker_host: setting("DOCKER_HOST"), projects: [name] });

    const [started, old] = [new Date(), await start(name, `${repository}:1.0`)];
    await estate.collect(env);
    expect(await server.api("GET", "scans")).toMatchObject({ summary: "1 of 1 image scanned.", unscanned: [] });
    expect(await server.api("GET", "vulnerabilities")).toMatchObject([
      { id: KNOWN, severity: "high", packages: ["libssl1.1"], fixed_in: ["1.1.1d-r0"], services: ["api"], environments: ["prod"] },
    ]);
    await expect(server.cli("exposure", "-vulnerability", KNOWN, "-fail")).rejects.toMatchObject({ code: 1 });

    // The scanner's report, as a pipeline would upload it, is about the same image.
    const report = path.join(server.dir, "report.json");
    await writeFile(report, await run(name, scanner.report(`${repository}:1.0`), "", { ...process.env, ...env, ...SILENT }));
    expect(await server.cli("scan", "import", report)).toBe(`Imported a report of 1 vulnerability for ${digest}.`);

    await docker("rm", "--force", old);
    const [replaced, current] = [new Date(), await start(name, `${repository}:1.1`)];
    await estate.collect(env);
    const period = await exposure(server, KNOWN);
    expect(period).toMatchObject({ still_runs: false, summary: expect.stringContaining("2 of 2 images scanned."), rows: [{ tag: "1.0", digest }] });
    const moments = [started, new Date(period.rows[0]!.from), replaced, new Date(period.rows[0]!.to!), new Date()].map(Number);
    expect(moments).toEqual([...moments].sort());
    expect(await server.api("GET", "vulnerabilities")).toEqual([]);
    expect((await exposure(server, LATER)).rows).toEqual([]);

    // With the registry unable to serve either image, only the kept SBOM can tell.
    const stored = path.join(setting("GOLIASH_PLATFORMS"), "registry");
    await docker("run", "--rm", "--network", "none", "--volume", `${stored}:/stored`, `${repository}:1.1`, "/bin/busybox", "rm", "-r", "/stored/docker");
    await rm(database, { recursive: true });
    await scanner.publish(database, { [KNOWN]: "1.1.1d-r0", [LATER]: "1.1.1d-r2" });
    await estate.collect(env);
    expect((await exposure(server, LATER)).rows).toEqual(period.rows);
    expect(await server.cli("log", "export")).not.toContain("hunter2");
    await docker("rm", "--force", current);
  });
}

test("Trivy Operator's reports are read with the chart's rights, and their absence is no fix", async ({ server, estate }) => {
  const shop = await Namespace.create("operator");
  const spec = { containers: [{ name: "app", image: "api:1.0" }] };
  await shop.apply({ apiVersion: "v1", kind: "Pod", metadata: { name: "api", labels: { "goliash.service": "api" } }, spec });
  await shop.start("api:1.0", 1);
  await installDefinitions();
  const report = (name: string, vulnerabilityID: string, digest?: string): object => {
    const vulnerabilities = [{ vulnerabilityID, resource: "libssl1.1", installedVersion: "1.1.1c-r0", fixedVersion: "", severity: "HIGH" }];
    const content = { artifact: { repository: "api", tag: "1.0", digest }, updateTimestamp: new Date(), vulnerabilities };
    return { apiVersion: OPERATOR, kind: "VulnerabilityReport", metadata: { name }, report: content };
  };
  // The tag has pointed at other images than the one that runs.
  await shop.apply(report("own", KNOWN, DIGEST), report("moved", LATER, `sha256:${"b".repeat(64)}`), report("old", LATER));
  await installChart(`rbac.namespaces={${shop.name}}`);
  await estate.addTarget("cluster", "kubernetes", { include_namespaces: [shop.name] });
  const env = { KUBECONFIG: await writeAgentKubeconfig(path.join(server.dir, "kubeconfig")) };
  await estate.collect(env);
  expect(await server.api("GET", "vulnerabilities")).toMatchObject([{ id: KNOWN, fixed_in: [], services: ["api"] }]);

  await removeDefinitions();
  await estate.collect(env);
  expect(await estate.status("cluster")).toBe("ok");
  expect(await server.api("GET", "vulnerabilities")).toMatchObject([{ id: KNOWN }]);
});
