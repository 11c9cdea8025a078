import path from "node:path";

import { ARGO, type CustomObject, FLUX_HELM, FLUX_KUSTOMIZE, FLUX_SOURCE, applyWithStatus, installDefinitions, removeDefinitions } from "./drivers/gitops";
import { ChartRepositories } from "./drivers/helm";
import { Namespace, emptyCluster, installChart, startAllPods, writeAgentKubeconfig } from "./drivers/kubernetes";
import { run } from "./drivers/tools";
import { expect, test } from "./estate";

test.beforeEach(emptyCluster);
test.afterEach(async () => {
  await removeDefinitions();
  await emptyCluster();
});

const SECRET = "hunter2-s3cr3t";
const INFRA = "https://github.com/acme/infra";
const AT = "2026-01-01T00:00:00Z";
const PARTS = ["redis", "web", "worker"];

interface Change {
  kind: string;
  parts: { name: string }[];
}

function application(repoURL: string): CustomObject {
  const sources = [
    { repoURL, chart: "web-shop", targetRevision: "1.*", helm: { values: `password: ${SECRET}` } },
    { repoURL: INFRA.replace("//", `//bot:${SECRET}@`), path: "prod/shop", targetRevision: "main" },
  ];
  return {
    apiVersion: ARGO,
    kind: "Application",
    metadata: { namespace: "argocd", name: "shop" },
    spec: { project: "default", destination: { server: "https://kubernetes.default.svc", namespace: "shop-prod" }, sources },
    status: {
      sync: { status: "OutOfSync", revisions: ["1.10.0", "b".repeat(40)] },
      history: [{ id: 1, deployedAt: AT, sources, revisions: ["1.2.0", "a".repeat(40)] }],
      resources: PARTS.map((name) => ({ group: "apps", kind: "Deployment", namespace: "shop-prod", name: `shop-${name}` })),
    },
  };
}

function flux(registry: string, suspend: boolean): CustomObject[] {
  const metadata = { namespace: "flux-system", name: "shop" };
  const labels = { "kustomize.toolkit.fluxcd.io/namespace": "flux-system", "kustomize.toolkit.fluxcd.io/name": "shop" };
  const conditions = [{ type: "Ready", status: "True", reason: "Succeeded", message: "", lastTransitionTime: AT }];
  const deployed = { name: "shop", namespace: "shop-staging", version: 1, digest: "sha256:0", configDigest: "sha256:0", firstDeployed: AT, lastDeployed: AT };
  return [
    { apiVersion: FLUX_SOURCE, kind: "GitRepository", metadata, spec: { interval: "1m", url: INFRA, ref: { branch: "main" } } },
    { apiVersion: FLUX_SOURCE, kind: "OCIRepository", metadata, spec: { interval: "1m", url: `${registry}/web-shop` } },
    {
      apiVersion: FLUX_KUSTOMIZE,
      kind: "Kustomization",
      metadata,
      spec: { interval: "1m", prune: true, path: "./staging", sourceRef: { kind: "GitRepository", name: "shop" } },
      status: { conditions, lastAppliedRevision: `main@sha1:${"c".repeat(40)}` },
    },
    {
      apiVersion: FLUX_HELM,
      kind: "HelmRelease",
      metadata: { ...metadata, labels },
      spec: { interval: "1m", suspend, chartRef: { kind: "OCIRepository", name: "shop" }, values: { password: SECRET } },
      status: { conditions, history: [{ ...deployed, status: "deployed", chartName: "web-shop", chartVersion: "1.2.0+0cc9a8446c95" }] },
    },
  ];
}

test("a chart that Helm, Flux and Argo CD deploy is one entry, with its newer chart, sources and owner", async ({ server, estate }) => {
  const repositories = new ChartRepositories(path.join(server.dir, "charts"));
  const helm = repositories.helm.bind(repositories);
  try {
    await repositories.start();
    const versions = { "1.2.0": "3.0.0", "1.2.3": "3.0.1", "1.9.0": "3.1.0", "1.10.0": "3.2.0", "2.0.0-rc.1": "4.0.0" };
    await repositories.publish(path.join(import.meta.dirname, "charts/shop"), versions);
    const names = ["shop-dev", "shop-staging", "shop-prod", "argocd", "flux-system"];
    const [, staging] = await Promise.all(names.map((name) => Namespace.named(name, { team: "storefront" })));

    await helm("install", "shop", "web-shop", "--repo", repositories.http, "--version", "1.2.3", "-n", "shop-dev");
    await helm("install", "shop", `${repositories.oci}/web-shop`, "--plain-http", "--version", "1.2.0", "-n", "shop-staging");
    await staging!.kubectl("label", "deployments", "--all", "helm.toolkit.fluxcd.io/namespace=flux-system", "helm.toolkit.fluxcd.io/name=shop");
    // Argo CD only renders a chart.
    const rendered = await helm("template", "shop", "web-shop", "--repo", repositories.http, "--version", "1.2.0");
    await run("kubectl", ["apply", "-n", "shop-prod", "-f", "-"], rendered);
    await startAllPods(9);

    await server.cli("env", "create", "-name", "staging");
    await server.cli("env", "order", "-names", "dev,staging,prod");
    const namespace_environments = { "shop-dev": "dev", "shop-staging": "staging" };
    await estate.addTarget("cluster", "kubernetes", { include_namespaces: names.slice(0, 3), namespace_environments });
    await installChart();
    const KUBECONFIG = await writeAgentKubeconfig(path.join(server.dir, "kubeconfig"));
    const changes = (): Promise<Change[]> => server.api("GET", "updates?group=change");

    await estate.collect({ KUBECONFIG });
    expect(await estate.status("cluster"), "with no CRDs").toBe("ok");
    expect(await server.cli("chart", "list")).toContain("goliash chart set -name web-shop -repository URL");

    await installDefinitions();
    await applyWithStatus(application(repositories.http), ...flux(repositories.oci, false));
    await installChart("rbac.readGitOps=false");
    await estate.collect({ KUBECONFIG });
    expect(await estate.status("cluster"), "with no rights").toBe("ok");
    expect(await server.cli("chart", "list")).not.toMatch(/argocd|flux/);

    await installChart(`rbac.namespaces={${names.slice(0, 3).join()}}`, "rbac.gitOpsNamespaces={argocd,flux-system}");
    await estate.collect({ KUBECONFIG });
    expect(await server.cli("chart", "list"), "with rights in some namespaces").toMatch(/flux flux-system\/shop[^]*argocd argocd\/shop/);

    await installChart();
    const agent = estate.startAgent({ KUBECONFIG, GOLIASH_LOG_LEVEL: "debug" });
    const latest = async (): Promise<unknown[]> => {
      const [shop] = await server.api<{ installations: { latest: string | null }[] }[]>("GET", "charts");
      return shop!.installations.map((one) => one.latest);
    };
    await expect.poll(latest, { message: "the agent's checks of both repositories" }).toEqual([null, "1.10.0", "1.10.0"]);
    await server.cli("chart", "set", "-name", "web-shop", "-repository", repositories.http);
    await applyWithStatus(...flux(repositories.oci, true));

    const argo = { tool: "argocd", name: "argocd/shop", sync: "out_of_sync", revision: "a".repeat(40), url: `${INFRA}/tree/main/prod/shop` };
    await expect.poll(changes).toMatchObject([
      {
        kind: "chart",
        name: "web-shop",
        title: "shop",
        owner: "storefront",
        running: "1.2.0",
        safe: "1.2.3",
        latest: "1.10.0",
        source: argo,
        environments: [
          { environment: "dev", versions: ["1.2.3"], source: { tool: "helm", repository: repositories.http } },
          { environment: "staging", versions: ["1.2.0"], source: { tool: "flux", sync: "suspended", url: `${INFRA}/tree/main/staging` } },
          { environment: "prod", versions: ["1.2.0"], source: argo },
        ],
      },
    ]);
    expect([...new Set((await changes())[0]!.parts.map((part) => part.name))].sort()).toEqual(PARTS);
    const first = await server.api("GET", "charts/web-shop/versions?app_version=3.1.0");
    expect(first).toMatchObject([repositories.http, repositories.oci].map((repository) => ({ repository, version: "1.9.0" })));
    expect(agent.output + server.process.output + (await server.cli("log", "export"))).not.toContain(SECRET);
  } finally {
    await repositories.stop();
  }
});
