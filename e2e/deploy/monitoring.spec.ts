import { cp, mkdtemp, readFile, writeFile } from "node:fs/promises";
import path from "node:path";

import { expect, test } from "@playwright/test";

import { Process, binary } from "../harness";
import { deployFile, run, setting } from "../platforms/drivers/tools";

interface Dashboard {
  panels: { title: string; targets: { expr: string }[] }[];
}

interface Rules {
  groups: { rules: { name: string; query: string; health: string }[] }[];
}

const PROMETHEUS = "127.0.0.1:9090";

async function ask<T>(route: string): Promise<T> {
  return ((await (await fetch(`http://${PROMETHEUS}/api/v1/${route}`)).json()) as { data: T }).data;
}

async function series(query: string): Promise<number> {
  return (await ask<{ result: unknown[] }>(`query?query=${encodeURIComponent(query)}`)).result.length;
}

test("each alert fires when it should, and not before", async () => {
  expect(await run("promtool", ["test", "rules", path.join(import.meta.dirname, "alert-cases.yaml")])).toContain("SUCCESS");
});

test("Prometheus scrapes the demo, and every alert and panel finds its metrics", async () => {
  const folder = await mkdtemp(path.join(setting("GOLIASH_PLATFORMS"), "prometheus-"));
  await cp(deployFile("prometheus"), folder, { recursive: true });
  const running = [new Process(binary("goliash"), ["demo", "-listen", "127.0.0.1:8080"])];
  try {
    const database = await running[0]!.waitFor(/-database (\S+)\n.*listening on/s);
    const token = await run(binary("goliash"), ["token", "create", "-name", "prometheus", "-database", database]);
    await writeFile(path.join(folder, "goliash.token"), `${token}\n`);
    const flags = [`--config.file=${folder}/prometheus.yaml`, `--storage.tsdb.path=${folder}/data`];
    running.push(new Process("prometheus", [...flags, `--web.listen-address=${PROMETHEUS}`]));
    await expect.poll(() => series('up{job="goliash"} == 1').catch(() => 0), { timeout: 120_000 }).toBe(1);

    const { panels } = JSON.parse(await readFile(deployFile("grafana/dashboard.json"), "utf8")) as Dashboard;
    const rules = (await ask<Rules>("rules")).groups.flatMap((group) => group.rules);
    expect([panels.length, rules.length]).not.toContain(0);
    for (const { title, targets } of panels) {
      for (const { expr } of targets) expect(await series(expr.replace(/\$\w+/g, ".*")), title).toBeGreaterThan(0);
    }
    for (const { name, query } of rules) {
      expect(await series(/(up|goliash_\w+)(\{.*?\})?/.exec(query)![0]), name).toBeGreaterThan(0);
    }
  } finally {
    await Promise.all(running.map((process) => process.stop()));
  }
});
