import { randomUUID } from "node:crypto";

import type { Server } from "./server";

export interface Container {
  name: string;
  image: string;
  running: number;
  digest?: string;
}

export interface Workload {
  id: string;
  kind: string;
  name: string;
  namespace?: string;
  labels: Record<string, string>;
  containers: Container[];
}

interface Details {
  app?: string;
  team?: string;
  namespace?: string;
  /** `null` leaves the workload to the inbox. */
  service?: string | null;
  repository?: string;
  sidecar?: Container;
}

/** A deployment that runs `1.2.0`, or replicas by tag such as `{ "1.2.0": 3, "1.3.0": 1 }`. */
export function workload(name: string, tags: string | Record<string, number>, details: Details = {}): Workload {
  const { app, team, namespace, service = name, repository = `ghcr.io/acme/${name}`, sidecar } = details;
  const labels = Object.entries({ "goliash.service": service, "goliash.app": app, "goliash.team": team });
  const main = Object.entries(typeof tags === "string" ? { [tags]: 2 } : tags).map(([tag, running]) => {
    return { name: "main", image: `${repository}:${tag}`, running };
  });
  return {
    id: `${namespace}/${app}/${name}`,
    kind: "deployment",
    name,
    namespace,
    labels: Object.fromEntries(labels.filter((label): label is [string, string] => typeof label[1] === "string")),
    containers: sidecar ? [...main, sidecar] : main,
  };
}

/** A whole second, this many minutes back. */
export function minutesAgo(minutes: number): Date {
  return new Date(Math.floor(Date.now() / 1000 - minutes * 60) * 1000);
}

/** Compares services only across environments, so that they can be up to date with no registry to ask. */
export async function withoutUpstream(server: Server, ...services: string[]): Promise<void> {
  for (const name of services) await server.api("PATCH", `services/${encodeURIComponent(name)}`, { upstream: "none" });
}

/** Targets whose snapshots the test sends itself, over the agent protocol. */
export class Fleet {
  private constructor(
    private readonly server: Server,
    private readonly token: string,
    readonly ids: Record<string, string>,
  ) {}

  /** Takes the names of the targets by environment, in promotion order. */
  static async create(server: Server, targets: Record<string, string[]>, agent = "fleet", platform = "kubernetes"): Promise<Fleet> {
    const { token } = await server.api<{ token: string }>("POST", "agents", { name: agent });
    const ids: Record<string, string> = {};
    for (const [environment, names] of Object.entries(targets)) {
      await server.api("POST", "environments", { name: environment });
      for (const name of names) {
        const target = { name, environment, platform, agent };
        ids[name] = (await server.api<{ id: string }>("POST", "targets", target)).id;
      }
    }
    return new Fleet(server, token, ids);
  }

  async report(target: string, workloads: Workload[], at = new Date(), platform?: object): Promise<void> {
    const snapshot = { snapshot_id: randomUUID(), target_id: this.ids[target], collected_at: at, complete: true, workloads, platform };
    await this.server.call(this.token, "POST", "/agent/v1/snapshot", snapshot);
  }

  async reportFailure(target: string, cause: string): Promise<void> {
    const collectors = [{ target_id: this.ids[target], status: "failing", last_error: cause }];
    await this.server.call(this.token, "POST", "/agent/v1/heartbeat", { sent_at: new Date(), collectors });
  }
}
