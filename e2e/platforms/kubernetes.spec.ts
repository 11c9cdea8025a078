import { readFile, readdir } from "node:fs/promises";
import path from "node:path";
import { gunzipSync } from "node:zlib";

import { DIGEST, Namespace, controller, installChart, kubectl, template, writeAgentKubeconfig } from "./drivers/kubernetes";
import { expect, test } from "./estate";

interface Buffered {
  workloads: unknown[];
}

test("every kind and owner reaches the matrix, with the chart's cluster role", async ({ server, estate }) => {
  const shop = await Namespace.create("kinds");
  const initContainers = [
    { name: "migrate", image: "migrate:1.0" },
    { name: "envoy", image: "envoy:1.30", restartPolicy: "Always" },
  ];
  const batch = (image: string): object => ({ template: template(image, { restartPolicy: "Never" }) });
  const unlabelled = (image: string): object => ({ restartPolicy: "Never", containers: [{ name: "app", image }] });
  const ownerReferences = [{ apiVersion: "argoproj.io/v1alpha1", kind: "Rollout", name: "canary", uid: "1", controller: true }];
  await shop.apply(
    { apiVersion: "v1", kind: "Node", metadata: { name: "node" } },
    // A list comes in pages of 500.
    controller("Deployment", "fleet:1.0", { replicas: 510 }),
    controller("Deployment", "web:1.0", { replicas: 2 }, { initContainers }),
    controller("StatefulSet", "db:16.1", { replicas: 2 }),
    controller("DaemonSet", "logs:3.0", {}, { tolerations: [{ operator: "Exists" }] }),
    { ...controller("ReplicaSet", "canary:2.0"), metadata: { name: "canary-5d4f", ownerReferences } },
    ...["report", "backup"].map((name) => ({
      apiVersion: "batch/v1",
      kind: "CronJob",
      metadata: { name },
      spec: { schedule: "0 0 * * *", suspend: true, jobTemplate: { spec: batch(`${name}:1.0`) } },
    })),
    { apiVersion: "batch/v1", kind: "Job", metadata: { name: "import" }, spec: { template: { spec: unlabelled("import:1.0") } } },
    { apiVersion: "v1", kind: "Pod", metadata: { name: "debug" }, spec: unlabelled("debug:1.0") },
  );
  await shop.kubectl("create", "job", "by-hand", "--from=cronjob/backup");
  await shop.start("fleet:1.0", 510);
  await shop.start("db:16.1", 2);
  // The second replica of web stays pending.
  for (const image of ["web:1.0", "logs:3.0", "canary:2.0", "backup:1.0", "import:1.0", "debug:1.0"]) {
    await shop.start(image, 1);
  }

  await kubectl("label", "namespace", shop.name, "team=storefront");
  await installChart();
  const others = (await kubectl("get", "namespaces", "-o", "jsonpath={.items[*].metadata.name}")).split(" ");
  await estate.addTarget("cluster", "kubernetes", { exclude_namespaces: others.filter((name) => name !== shop.name) });
  const KUBECONFIG = await writeAgentKubeconfig(path.join(server.dir, "kubeconfig"));
  await estate.collect({ KUBECONFIG });

  expect(await estate.status("cluster")).toBe("ok");
  expect(await estate.cells()).toEqual({
    "backup prod": "1.0 x1",
    "canary prod": "2.0 x1",
    "db prod": "16.1 x2",
    "fleet prod": "1.0 x510",
    "logs prod": "3.0 x1",
    "report prod": "1.0 x0",
    "web prod": "1.0 x1",
  });
  expect(await estate.owners()).toMatchObject({ web: "storefront" });
  const inventory = await estate.inventory();
  expect(inventory.map((row) => `${row.kind} ${row.workload} ${row.container}`).sort()).toEqual([
    "cronjob backup app",
    "cronjob report app",
    "daemonset logs app",
    "deployment fleet app",
    "deployment web app",
    "deployment web envoy",
    "deployment web migrate",
    "job import app",
    "pod debug app",
    "rollout canary app",
    "statefulset db app",
  ]);
  expect(inventory.find((row) => row.workload === "db")?.digest).toBe(DIGEST);
  expect(await server.api("GET", "matrix")).toMatchObject({ unmapped: 0 });
  expect((await estate.history()).filter((event) => ["import", "debug"].includes(event.workload ?? ""))).toEqual([]);

  const { gitVersion } = JSON.parse(await kubectl("get", "--raw", "/version")) as { gitVersion: string };
  expect(await estate.platform("cluster")).toMatchObject({ product: "kubernetes", version: gitVersion });
  await kubectl("label", "node", "node", "kubernetes.azure.com/cluster=MC_shop");
  await estate.collect({ KUBECONFIG });
  await kubectl("label", "node", "node", "kubernetes.azure.com/cluster-");
  expect(await estate.platform("cluster")).toMatchObject({ product: "azure-kubernetes-service", version: gitVersion });
});

test("namespace-only rights are enough, and a forbidden namespace is named and removes nothing", async ({ server, estate }) => {
  const [ours, theirs] = [await Namespace.create("ours"), await Namespace.create("theirs")];
  for (const [namespace, image] of [[ours, "web:1.0"], [theirs, "vault:1.0"]] as const) {
    await namespace.apply(controller("Deployment", image));
    await namespace.start(image, 1);
  }
  await kubectl("label", "namespace", ours.name, "team=storefront");
  const both = `rbac.namespaces={${ours.name},${theirs.name}}`;
  await installChart(both, "rbac.readNamespaces=false");
  await estate.addTarget("cluster", "kubernetes", { include_namespaces: [ours.name, theirs.name] });
  const KUBECONFIG = await writeAgentKubeconfig(path.join(server.dir, "kubeconfig"));
  await estate.collect({ KUBECONFIG });
  expect(await estate.status("cluster")).toBe("ok");
  expect(await estate.owners()).toEqual({ web: null, vault: null });
  expect(await estate.platform("cluster")).toMatchObject({ support: null, detail: expect.stringContaining("grant list on nodes") });

  await installChart(both);
  await estate.collect({ KUBECONFIG });
  expect(await estate.owners()).toEqual({ web: "storefront", vault: null });

  await installChart(`rbac.namespaces={${ours.name}}`);
  await ours.kubectl("scale", "deployment/web", "--replicas=2");
  await ours.start("web:1.0", 1);
  await estate.collect({ KUBECONFIG });
  expect(await estate.status("cluster")).toMatch(new RegExp(`^degraded: .*namespace ${theirs.name}: forbidden`));
  expect(await estate.cells()).toEqual({ "web prod": "1.0 x2", "vault prod": "1.0 x1" });
});

test("an agent cut off during three deploys delivers all three, in order, with their true times", async ({ server, estate }) => {
  const shop = await Namespace.create("outage");
  await shop.apply(controller("Deployment", "web:1.0"));
  await shop.start("web:1.0", 1);
  await estate.addTarget("cluster", "kubernetes", { include_namespaces: [shop.name] });
  estate.startAgent();
  await expect.poll(() => estate.cells()).toEqual({ "web prod": "1.0 x1" });

  const folder = path.join(estate.dataDir, "snapshots");
  const buffered = async (): Promise<string[]> => (await readdir(folder)).filter((name) => name.endsWith(".gz")).sort();
  // All but the first hold only what changed.
  const lastBuffered = async (): Promise<unknown> => {
    const files = await Promise.all((await buffered()).map((name) => readFile(path.join(folder, name))));
    const parsed = files.map((file) => JSON.parse(gunzipSync(file).toString()) as Buffered & { changed?: Buffered });
    return parsed.map((one) => one.changed ?? one).filter((one) => one.workloads.length > 0).at(-1);
  };
  await server.process.stop();
  const deploys = [];
  for (const [from, to] of [["1.0", "1.1"], ["1.1", "1.2"], ["1.2", "1.3"]]) {
    const [image, began] = [`web:${to}`, Date.now()];
    await shop.kubectl("set", "image", "deployment/web", `app=${image}`);
    await shop.start(image, 1);
    const done = { workloads: [{ containers: [{ image, running: 1 }] }] };
    await expect(async () => expect(await lastBuffered()).toMatchObject(done)).toPass({ intervals: [100], timeout: 60_000 });
    deploys.push({ from, to, began, ended: Date.now() });
  }

  await server.serve();
  await expect.poll(buffered).toEqual([]);
  const changes = await estate.history("type=version_changed");
  expect(changes).toMatchObject(deploys.map(({ from, to }) => ({ service: "web", from, to })));
  for (const [index, { began, ended }] of deploys.entries()) {
    const at = Date.parse(changes[index]?.at ?? "");
    expect(at).toBeGreaterThanOrEqual(began);
    expect(at).toBeLessThanOrEqual(ended);
  }
  expect(await estate.cells()).toEqual({ "web prod": "1.3 x1" });
});
