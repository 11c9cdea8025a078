import path from "node:path";

import { test } from "@playwright/test";

import { Process, binary } from "../harness";
import { asReader, guideCommands } from "../harness/manual";
import { Namespace, emptyCluster, kubectl, startAllPods } from "./drivers/kubernetes";
import { each, run } from "./drivers/tools";
import { type InventoryRow, type Matrix, expect } from "./estate";

// `goliash try` reads the whole cluster, which the other tests share.
test.beforeEach(emptyCluster);
test.afterEach(emptyCluster);

const NODES = ["cp-1", "cp-2"];
const PODS = 37;

async function install(chart: string, release: string, namespace: Namespace, ...flags: string[]): Promise<void> {
  await run("helm", ["install", release, path.join(import.meta.dirname, "charts", chart), "-n", namespace.name, ...flags]);
}

function app(name: string, tag: string, labels: object): object {
  const matchLabels = { run: name };
  const containers = [{ name: "app", image: `registry.example.com/shop/${name}:${tag}` }];
  return {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name, labels },
    spec: { selector: { matchLabels }, template: { metadata: { labels: matchLabels }, spec: { containers } } },
  };
}

async function deployShop(name: string, tag: string, postgres?: string): Promise<void> {
  const shop = await Namespace.named(name, { team: "storefront" });
  await shop.apply(
    app("web", tag, { "app.kubernetes.io/name": "web" }),
    app("checkout", "2.0.0", { "app.kubernetes.io/name": "checkout", team: "payments" }),
    app("mailer", "0.9.0", {}),
  );
  if (postgres) await install("postgresql", "orders", shop, "--set", `tag=${postgres}`);
}

async function deployInfrastructure(chart: string, name: string, labels: object): Promise<void> {
  await install(chart, chart, await Namespace.named(name, labels));
}

/** A node, with the mirror pods that its kubelet would make. */
async function addNode(name: string): Promise<void> {
  const system = await Namespace.named("kube-system");
  await system.apply({ apiVersion: "v1", kind: "Node", metadata: { name } });
  const uid = await kubectl("get", "node", name, "-o", "jsonpath={.metadata.uid}");
  const pods = Object.entries({ etcd: "3.6.4-0", "kube-apiserver": "v1.34.1" }).map(([program, tag]) => ({
    apiVersion: "v1",
    kind: "Pod",
    metadata: {
      name: `${program}-${name}`,
      labels: { component: program, tier: "control-plane" },
      annotations: { "kubernetes.io/config.mirror": "1" },
      ownerReferences: [{ apiVersion: "v1", kind: "Node", name, uid, controller: true }],
    },
    spec: { nodeName: name, containers: [{ name: program, image: `registry.k8s.io/${program}:${tag}` }] },
  }));
  await system.apply(...pods);
}

async function startBuild(): Promise<void> {
  const ownerReferences = [{ apiVersion: "tekton.dev/v1", kind: "TaskRun", name: "build-x7k2p", uid: "1", controller: true }];
  const spec = { restartPolicy: "Never", containers: [{ name: "step-test", image: "golang:1.25.1" }] };
  await (await Namespace.named("ci")).apply({ apiVersion: "v1", kind: "Pod", metadata: { name: "build-x7k2p-pod", ownerReferences }, spec });
}

/** Each line as text, like `loki/loki (observability): prod 3.5.3 x4`. A drift follows its cell in brackets. */
function linesOf(matrix: Matrix): string[] {
  const lines = matrix.services.map((line) => {
    const cells = line.cells.map((cell) => {
      const versions = cell.versions.map((version) => `${version.tag} x${version.running}`).join(" + ");
      return `${cell.environment} ${versions}${cell.drifts.map((drift) => ` [${drift.kind}]`).join("")}`;
    });
    return `${[line.service, line.component].filter(Boolean).join("/")} (${line.owner ?? "nobody"}): ${cells.join(", ")}`;
  });
  return lines.sort();
}

test("goliash try alone shows a cluster of Helm charts with the right columns, owners and lines", async ({ page }, testInfo) => {
  const platform = { team: "platform" };
  await each(
    [
      ...NODES.map((name) => () => addNode(name)),
      () => deployShop("shop-dev", "1.3.0"),
      () => deployShop("shop-staging", "1.2.0", "17.6.0"),
      () => deployShop("shop-prod", "1.2.0", "16.4.0"),
      () => deployShop("shop-pr-42", "1.4.0-pr42"),
      () => deployInfrastructure("ingress-nginx", "ingress-nginx", platform),
      () => deployInfrastructure("metallb", "metallb-system", platform),
      () => deployInfrastructure("csi-driver-nfs", "storage", platform),
      () => deployInfrastructure("loki", "logging", { owner: "observability" }),
      startBuild,
    ],
    (step) => step(),
  );
  await startAllPods(PODS);

  const flags = ["-listen", "127.0.0.1:0", "-database", testInfo.outputPath("goliash.db")];
  const goliash = new Process(binary("goliash"), ["try", ...flags], { DOCKER_HOST: `unix://${testInfo.outputPath("none")}` });
  try {
    const link = await goliash.waitFor(/^(http:\/\/\S+)\n/m);
    await page.goto(link);
    const api = (route: string): string => new URL(`/api/v1/${route}`, link).href;
    await expect.poll(async () => (await page.request.get(api("matrix"))).status(), { message: "the sign-in" }).toBe(200);

    const matrix = (await (await page.request.get(api("matrix"))).json()) as Matrix;
    expect.soft(matrix).toMatchObject({ environments: ["dev", "staging", "prod"], unmapped: 0 });
    expect.soft(linesOf(matrix)).toEqual([
      "checkout (payments): dev 2.0.0 x1, staging 2.0.0 x1, prod 2.0.0 x1",
      "csi-driver-nfs (platform): prod v4.11.0 x3",
      "etcd (nobody): prod 3.6.4-0 x2",
      "ingress-nginx/controller (platform): prod v1.4.0 x1",
      "ingress-nginx/defaultbackend (platform): prod 1.5 x2",
      "kube-apiserver (nobody): prod v1.34.1 x2",
      "loki/loki (observability): prod 3.5.3 x4",
      "loki/nginx-unprivileged (observability): prod 1.29-alpine x1",
      "mailer (storefront): dev 0.9.0 x1, staging 0.9.0 x1, prod 0.9.0 x1",
      "metallb/controller (platform): prod v0.15.2 x1",
      "metallb/speaker (platform): prod v0.15.2 x2",
      "postgresql/pgbouncer (storefront): staging 1.24.1 x2, prod 1.24.1 x2",
      "postgresql/postgresql (storefront): staging 17.6.0 x1, prod 16.4.0 x1 [env]",
      "web (storefront): dev 1.3.0 x1, staging 1.2.0 x1 [env], prod 1.2.0 x1",
    ]);
    const appsOf = (service: string): unknown[] => matrix.services.filter((line) => line.service === service).map((line) => line.app);
    expect.soft(["web", "checkout", "mailer", "loki"].map(appsOf)).toEqual([["shop"], ["shop"], ["shop"], ["loki", "loki"]]);

    const inventory = (await (await page.request.get(api("inventory"))).json()) as InventoryRow[];
    const rowsIn = (namespace: string): InventoryRow[] => inventory.filter((row) => row.namespace === namespace);
    expect.soft(rowsIn("shop-pr-42").map((row) => row.environment)).toEqual([null, null, null]);
    expect.soft(rowsIn("ci")).toMatchObject([{ kind: "pod", workload: "build-x7k2p-pod" }]);

    const guide = guideCommands("one-cluster").filter((block) => !/^goliash (try|serve)$/.test(block));
    expect.soft(await asReader(guide.join("\n"), testInfo.outputPath())).toMatch(/checkout[^]*glsh_display_/);
  } finally {
    await page.close();
    await goliash.stop();
    await testInfo.attach("goliash try", { body: goliash.output });
  }
});
