import { createHash } from "node:crypto";
import { readFile, writeFile } from "node:fs/promises";

import { type APIRequestContext, expect, request } from "@playwright/test";

import { deployFile, each, run, setting } from "./tools";

export const DIGEST = `sha256:${"a".repeat(64)}`;

interface Kubeconfig {
  users: [{ user: { token: string } }];
  clusters: [{ cluster: { server: string } }];
}

interface Pod {
  metadata: { name: string; namespace: string };
  spec: { containers: { name: string; image: string }[] };
  status: { phase: string };
}

export function kubectl(...args: string[]): Promise<string> {
  return run("kubectl", args);
}

async function kubeconfig(): Promise<Kubeconfig> {
  return JSON.parse(await readFile(setting("KUBECONFIG"), "utf8")) as Kubeconfig;
}

async function connect(): Promise<APIRequestContext> {
  const { users, clusters } = await kubeconfig();
  return request.newContext({
    baseURL: clusters[0].cluster.server,
    ignoreHTTPSErrors: true,
    extraHTTPHeaders: { authorization: `Bearer ${users[0].user.token}` },
  });
}

/** Sets the status that a kubelet would. */
async function markRunning(api: APIRequestContext, pod: Pod, digestOf: (image: string) => string, reason?: string): Promise<void> {
  const [ready, state] = [!reason, reason ? { waiting: { reason } } : undefined];
  const containerStatuses = pod.spec.containers.map(({ name, image }) => {
    return { name, image, imageID: `${image}@${digestOf(image)}`, ready, state, restartCount: 0 };
  });
  const status = { phase: "Running", conditions: [{ type: "Ready", status: ready ? "True" : "False" }], containerStatuses };
  const route = `/api/v1/namespaces/${pod.metadata.namespace}/pods/${pod.metadata.name}/status`;
  await expect(await api.patch(route, { headers: { "content-type": "application/merge-patch+json" }, data: { status } })).toBeOK();
}

/** Starts every pod of the cluster as it appears, until `count` run. Each image has a digest of its own. */
export async function startAllPods(count: number): Promise<void> {
  const api = await connect();
  const digestOf = (image: string): string => `sha256:${createHash("sha256").update(image).digest("hex")}`;
  const startPending = async (): Promise<number> => {
    const { items } = (await (await api.get("/api/v1/pods")).json()) as { items: Pod[] };
    await each(items.filter((pod) => pod.status.phase === "Pending"), (pod) => markRunning(api, pod, digestOf));
    return items.length;
  };
  await expect.poll(startPending, { message: "running pods", intervals: [100] }).toBe(count);
}

/** Removes every node, every pod, and every namespace but the cluster's own. */
export async function emptyCluster(): Promise<void> {
  const others = "kubernetes.io/metadata.name notin (default, kube-system, kube-public, kube-node-lease)";
  await kubectl("delete", "namespaces", "--selector", others);
  await kubectl("delete", "nodes,pods", "--all", "--namespace", "kube-system", "--force");
}

/** Installs the agent's chart, or replaces its values. Its pod never starts, but its rights hold. */
export async function installChart(...values: string[]): Promise<void> {
  const flags = ["image=agent:1.0", "serverUrl=http://127.0.0.1", "token=unused", ...values].flatMap((value) => ["--set", value]);
  const chart = deployFile("helm/goliash-agent");
  await run("helm", ["upgrade", "--install", "goliash-agent", chart, "-n", "goliash", "--create-namespace", ...flags]);
}

/** Writes a kubeconfig that signs in as the chart's service account. */
export async function writeAgentKubeconfig(file: string): Promise<string> {
  const config = await kubeconfig();
  config.users[0].user.token = await kubectl("create", "token", "-n", "goliash", "goliash-agent");
  await writeFile(file, JSON.stringify(config));
  return file;
}

/** A pod template for `image`, which maps to the service that its repository is named after. */
export function template(image: string, spec: object = {}): { metadata: { labels: object }; spec: object } {
  const labels = { "goliash.service": image.split(":")[0] };
  return { metadata: { labels }, spec: { containers: [{ name: "app", image }], ...spec } };
}

/** A Deployment, StatefulSet, DaemonSet or ReplicaSet that is named after its image. */
export function controller(kind: string, image: string, spec: object = {}, podSpec: object = {}): object {
  const pods = template(image, podSpec);
  return {
    apiVersion: "apps/v1",
    kind,
    metadata: { name: image.split(":")[0] },
    spec: { selector: { matchLabels: pods.metadata.labels }, template: pods, ...spec },
  };
}

/** A fresh namespace, in which the test plays the kubelet. */
export class Namespace {
  private constructor(
    readonly name: string,
    private readonly api: APIRequestContext,
  ) {}

  static async create(prefix: string): Promise<Namespace> {
    return Namespace.named(`${prefix}-${Date.now()}`);
  }

  static async named(name: string, labels: object = {}): Promise<Namespace> {
    const namespace = new Namespace(name, await connect());
    await namespace.apply({ apiVersion: "v1", kind: "Namespace", metadata: { name, labels } });
    // No pod is admitted before the controller has made this.
    await namespace.kubectl("wait", "--for=create", "--timeout=60s", "serviceaccount/default");
    return namespace;
  }

  kubectl(...args: string[]): Promise<string> {
    return kubectl("-n", this.name, ...args);
  }

  async apply(...items: object[]): Promise<void> {
    const list = JSON.stringify({ apiVersion: "v1", kind: "List", items });
    await run("kubectl", ["-n", this.name, "apply", "--validate=false", "-f", "-"], list);
  }

  /** Starts `count` pods of `image`, each as soon as its controller has made it. With a `reason` they crash. */
  async start(image: string, count: number, reason?: string): Promise<void> {
    const route = `/api/v1/namespaces/${this.name}/pods`;
    let left = count;
    const startPending = async (): Promise<number> => {
      const listed = await this.api.get(route, { params: { fieldSelector: "status.phase=Pending" } });
      const { items } = (await listed.json()) as { items: Pod[] };
      const pods = items.filter((pod) => pod.spec.containers[0]?.image === image).slice(0, left);
      await each(pods, (pod) => markRunning(this.api, pod, () => DIGEST, reason));
      return (left -= pods.length);
    };
    await expect.poll(startPending, { message: `pods of ${image} yet to start`, intervals: [100], timeout: 120_000 }).toBe(0);
  }
}
