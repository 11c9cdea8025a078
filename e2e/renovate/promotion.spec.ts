import { execFile } from "node:child_process";
import { appendFile } from "node:fs/promises";
import path from "node:path";
import { promisify } from "node:util";

import { test } from "@playwright/test";

import { Fleet, Server, type Workload, expect, workload } from "../harness";
import { documented } from "../harness/manual";
import { Gitea } from "./gitea";

const [OLD, NEW] = ["a", "b"].map((digit) => `sha256:${digit.repeat(64)}`);

const MANIFEST = `containers:
  - image: ghcr.io/acme/cart:1.0.0 # goliash: cart/staging
  - image: "postgres:16.1" # goliash: db/staging
  - image: acme/pgbouncer:1.23.0 # goliash: db/staging
  - image: ghcr.io/acme/pay:2.0.0@${OLD} # goliash: pay/staging
  - image: redis:7.2.4 # goliash: cache/staging app=shop
`;

function others(postgres: string, pay: string, redis: string): Workload[] {
  return [
    workload("db", postgres, { repository: "postgres" }),
    workload("pool", "1.23.0", { service: "db", repository: "acme/pgbouncer" }),
    workload("pay", pay),
    workload("cache", redis, { app: "shop", repository: "redis" }),
    workload("cache", "7.9.9", { app: "billing", repository: "redis" }),
  ];
}

test("Renovate opens pull requests for what staging has proven, with the manual's configuration", async () => {
  const server = await Server.start();
  const gitea = await Gitea.start(path.join(server.dir, "gitea"));
  try {
    const recipe = (index: number): string =>
      documented("Setting it up", index, "renovate.md").replaceAll("https://goliash.example.com", server.url);
    await gitea.createRepository("deploy", { "renovate.json": recipe(0), "prod/shop.yaml": MANIFEST });
    const token = await server.cli("token", "create", "-name", "renovate");
    const renovate = async (): Promise<string[]> => {
      const env = {
        PATH: process.env.PATH,
        HOME: server.dir,
        LOG_LEVEL: "debug",
        RENOVATE_BASE_DIR: path.join(server.dir, "renovate"),
        RENOVATE_CONFIG: recipe(1).replace("glsh_api_…", token),
        RENOVATE_TOKEN: gitea.token,
        RENOVATE_PR_HOURLY_LIMIT: "0",
      };
      const flags = ["--platform=gitea", `--endpoint=${gitea.url}`, "--git-author=Bot <bot@example.com>", "bot/deploy"];
      const { stdout } = await promisify(execFile)("renovate", flags, { env, maxBuffer: 1 << 26 });
      await appendFile(test.info().outputPath("renovate.log"), stdout);
      return gitea.proposedLines("deploy");
    };

    const fleet = await Fleet.create(server, { staging: ["staging"], prod: ["prod"] });
    const promoted = others("16.1", `2.0.0@${OLD}`, "7.2.4");
    await fleet.report("prod", [workload("cart", "1.0.0"), ...promoted]);
    const failing = workload("cart", "1.1.0");
    Object.assign(failing.containers[0] ?? {}, { ready: 0, reason: "CrashLoopBackOff" });
    await fleet.report("staging", [failing, ...others("16.2", `2.0.0@${OLD}`, "7.2.4")]);
    expect(await renovate()).toEqual(['- image: "postgres:16.2" # goliash: db/staging']);

    await fleet.report("staging", [workload("cart", { "1.1.0": 3, "1.2.0": 1 }), ...others("16.4", `2.1.0@${NEW}`, "7.4.2")]);
    expect(await renovate()).toEqual([
      '- image: "postgres:16.4" # goliash: db/staging',
      "- image: ghcr.io/acme/cart:1.1.0 # goliash: cart/staging",
      `- image: ghcr.io/acme/pay:2.1.0@${NEW} # goliash: pay/staging`,
      "- image: redis:7.4.2 # goliash: cache/staging app=shop",
    ]);

    await fleet.report("staging", [workload("cart", "1.2.0"), ...promoted]);
    expect(await renovate()).toEqual(["- image: ghcr.io/acme/cart:1.2.0 # goliash: cart/staging"]);
  } finally {
    await gitea.process.stop();
    await server.stop();
  }
});
