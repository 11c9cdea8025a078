import { mkdir, mkdtemp, readFile, writeFile } from "node:fs/promises";
import path from "node:path";

import { expect } from "@playwright/test";

import type { Env } from "../harness/process";
import { docker } from "../platforms/drivers/docker";
import { kubectl } from "../platforms/drivers/kubernetes";
import { setting } from "../platforms/drivers/tools";

interface Source {
  secret?: { name?: string; secretName?: string };
  configMap?: { name: string };
  serviceAccountToken?: object;
  projected?: { sources: Source[] };
}

interface Container {
  image: string;
  env: { name: string; value?: string; valueFrom?: { secretKeyRef: { name: string; key: string } } }[];
  volumeMounts: { name: string; mountPath: string; readOnly?: boolean }[];
  livenessProbe: { exec: { command: string[] } };
  readinessProbe: { httpGet: { path: string } };
}

export interface Pod {
  metadata: { name: string };
  spec: { serviceAccountName: string; containers: [Container]; volumes: (Source & { name: string })[] };
}

export const NAMESPACE = ["--namespace", "goliash"];

/** The pods that a release's Deployment has made, once there are `count` that `wanted` accepts. */
export async function podsOf(release: string, count: number, wanted = /./): Promise<Pod[]> {
  let pods: Pod[] = [];
  const find = async (): Promise<Pod[]> => {
    const listed = await kubectl(...NAMESPACE, "get", "pods", "-l", `app.kubernetes.io/instance=${release}`, "-o", "json");
    return (pods = (JSON.parse(listed) as { items: Pod[] }).items.filter((pod) => wanted.test(JSON.stringify(pod))));
  };
  await expect.poll(find).toHaveLength(count);
  return pods;
}

/** Does a kubelet's work: runs the pod's container with its variables and volumes. Gives the container's id. */
export async function runPod(pod: Pod, more: Env = {}): Promise<string> {
  const [container] = pod.spec.containers;
  const api = new URL(await kubectl("config", "view", "-o", "jsonpath={.clusters[0].cluster.server}"));
  const env: Env = { KUBERNETES_SERVICE_HOST: api.hostname, KUBERNETES_SERVICE_PORT: api.port, ...more };
  for (const { name, value, valueFrom } of container.env) {
    env[name] = value ?? (await filesOf({ secret: valueFrom!.secretKeyRef }, pod))[valueFrom!.secretKeyRef.key]!;
  }
  const flags = Object.entries(env).map(([name, value]) => `--env=${name}=${value}`);
  const folder = await mkdtemp(path.join(setting("GOLIASH_PLATFORMS"), "pod-"));
  // A writable mount is left to the image's own volume.
  for (const { name, mountPath } of container.volumeMounts.filter((mount) => mount.readOnly)) {
    await mkdir(path.join(folder, name));
    const files = await filesOf(pod.spec.volumes.find((volume) => volume.name === name)!, pod);
    for (const [file, text] of Object.entries(files)) await writeFile(path.join(folder, name, file), text);
    flags.push(`--volume=${path.join(folder, name)}:${mountPath}:ro`);
  }
  return docker("run", "--detach", "--network=host", "--read-only", "--cap-drop=ALL", ...flags, container.image);
}

async function filesOf(source: Source, pod: Pod): Promise<Env> {
  const data = async (object: string): Promise<Env> =>
    JSON.parse(await kubectl(...NAMESPACE, "get", object, "-o", "jsonpath={.data}")) as Env;
  if (source.projected) {
    return Object.assign({}, ...(await Promise.all(source.projected.sources.map((part) => filesOf(part, pod))))) as Env;
  }
  if (source.secret) {
    const encoded = await data(`secret/${source.secret.secretName ?? source.secret.name}`);
    return Object.fromEntries(Object.entries(encoded).map(([key, value]) => [key, atob(value)]));
  }
  if (source.serviceAccountToken) {
    const authority = await kubectl("config", "view", "-o", "jsonpath={.clusters[0].cluster.certificate-authority}");
    const token = await kubectl(...NAMESPACE, "create", "token", pod.spec.serviceAccountName);
    const file = path.resolve(path.dirname(setting("KUBECONFIG")), authority);
    return { token, namespace: "goliash", "ca.crt": await readFile(file, "utf8") };
  }
  return source.configMap && source.configMap.name !== "kube-root-ca.crt" ? data(`configmap/${source.configMap.name}`) : {};
}
