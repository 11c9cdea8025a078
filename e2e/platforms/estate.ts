import { execFile } from "node:child_process";
import path from "node:path";
import { promisify } from "node:util";

import { Process, type Server, binary, test as base } from "../harness";
import { type Env, offline } from "../harness/process";

export { expect } from "../harness";

export interface Matrix {
  services: {
    service: string;
    component: string | null;
    app: string | null;
    owner: string | null;
    cells: {
      environment: string;
      versions: { tag: string | null; running: number }[];
      drifts: { kind: string }[];
      from_declared: boolean;
    }[];
  }[];
}

export interface InventoryRow {
  environment: string | null;
  target: string;
  namespace: string;
  workload: string;
  kind: string;
  container: string;
  image: string;
  tag: string | null;
  digest: string | null;
  running: number;
}

export interface HistoryEvent {
  type: string;
  service: string | null;
  workload: string | null;
  from: string | null;
  to: string | null;
  at: string;
}

export interface PlatformVersion {
  product: string | null;
  version: string | null;
  stale: boolean;
  detail: string;
}

/** Each cell as text, like `{"web prod": "1.0 x2, 1.1 x1"}`. */
export function cellsOf(matrix: Matrix): Record<string, string> {
  const cells = matrix.services.flatMap((line) =>
    line.cells.map((cell) => {
      const versions = cell.versions.map((version) => `${version.tag} x${version.running}`).join(", ");
      return [`${line.service} ${cell.environment}`, versions + (cell.from_declared ? " declared" : "")] as const;
    }),
  );
  return Object.fromEntries(cells);
}

/** A server with the environments dev and prod, and an agent called `site`. */
export class Estate {
  readonly agents: Process[] = [];
  readonly dataDir: string;

  constructor(
    private readonly server: Server,
    readonly token: string,
  ) {
    this.dataDir = path.join(server.dir, "agent");
  }

  /** Adds a target to prod, for the agent or else for the server to collect. */
  async addTarget(name: string, platform: string, settings: object, by: "agent" | "server" = "agent"): Promise<void> {
    const flags = ["-env", "prod", "-platform", platform, "-name", name, "-poll", "30"];
    if (by === "agent") flags.push("-agent", "site");
    await this.server.cli("target", "create", ...flags, "-settings", JSON.stringify({ [platform]: settings }));
  }

  async removeTarget(name: string): Promise<void> {
    await this.server.api("DELETE", `targets/${name}`);
  }

  startAgent(env: Env = {}): Process {
    const agent = new Process(binary("goliash-agent"), [], this.agentEnv(env));
    this.agents.push(agent);
    return agent;
  }

  /** Runs `goliash-agent -once`, and throws its log if any target fails. */
  async collect(env: Env = {}): Promise<void> {
    await promisify(execFile)(binary("goliash-agent"), ["-once"], { env: offline(this.agentEnv(env)) });
  }

  async cells(): Promise<Record<string, string>> {
    return cellsOf(await this.server.api<Matrix>("GET", "matrix"));
  }

  /** Each line's owner, by service. */
  async owners(): Promise<Record<string, string | null>> {
    const { services } = await this.server.api<Matrix>("GET", "matrix");
    return Object.fromEntries(services.map((line) => [line.service, line.owner]));
  }

  inventory(): Promise<InventoryRow[]> {
    return this.server.api("GET", "inventory");
  }

  /** Oldest first. */
  async history(query = ""): Promise<HistoryEvent[]> {
    return (await this.server.api<HistoryEvent[]>("GET", `events?limit=1000&${query}`)).reverse();
  }

  /** Like `ok`, or `degraded: the cause`. */
  async status(name: string): Promise<string> {
    const target = await this.server.api<{ status: string; last_error: string | null }>("GET", `targets/${name}`);
    return target.last_error ? `${target.status}: ${target.last_error}` : target.status;
  }

  async platform(name: string): Promise<PlatformVersion> {
    return (await this.server.api<{ platform_version: PlatformVersion }>("GET", `targets/${name}`)).platform_version;
  }

  private agentEnv(env: Env): Env {
    return { GOLIASH_SERVER_URL: this.server.url, GOLIASH_AGENT_TOKEN: this.token, GOLIASH_DATA_DIR: this.dataDir, ...env };
  }
}

export const test = base.extend<{ estate: Estate }>({
  estate: async ({ server }, use, testInfo) => {
    for (const name of ["dev", "prod"]) await server.cli("env", "create", "-name", name);
    const estate = new Estate(server, await server.cli("agent", "create", "-name", "site"));
    await use(estate);
    for (const agent of estate.agents) {
      await agent.stop("SIGKILL");
      if (testInfo.status !== "passed") await testInfo.attach("agent log", { body: agent.output });
    }
  },
});
