import { execFile } from "node:child_process";
import path from "node:path";
import { promisify } from "node:util";

import { expect, test } from "@playwright/test";

import { binary, startDemo } from "../harness";
import { offline } from "../harness/process";

interface Learnt {
  version: string;
  tools: Record<string, boolean>;
  answers: [{ events: { at: string; environment: string; type: string }[] }, ...unknown[]];
}

const CALLS = [
  ["what_changed", { environment: "prod", since: "1h" }],
  ["what_runs", { state: "attention" }],
  ["what_to_upgrade", {}],
  ["vulnerabilities", {}],
  ["exposure", { image: "postgres" }],
];

async function output(program: string, ...args: string[]): Promise<string> {
  return (await promisify(execFile)(program, args, { env: offline({}) })).stdout.trim();
}

test("the official client asks the demo what changed in prod in the last hour, in both revisions and both ways", async () => {
  const python = process.env.GOLIASH_MCP_PYTHON;
  if (!python) throw new Error("Run this test with scripts/test, which installs the client.");
  test.slow();
  const demo = await startDemo();
  try {
    const database = ["-database", await demo.process.waitFor(/-database (\S+)\n/)];
    const token = await output(binary("goliash"), "token", "create", "-name", "assistant", ...database);
    const client = path.join(import.meta.dirname, "../harness/mcp_client.py");
    for (const server of [[`${new URL(demo.link).origin}/mcp`, token], [binary("goliash"), "mcp", ...database]]) {
      for (const [mode, version] of [["auto", "2026-07-28"], ["legacy", "2025-11-25"]] as const) {
        const said = await output(python, client, mode, JSON.stringify(CALLS), ...server);
        const { answers: [{ events }, ...others], ...rest } = JSON.parse(said) as Learnt;
        expect(rest).toMatchObject({ version, tools: { what_changed: true, commits_between: true } });
        expect(events.map((event) => event.type)).toContain("version_changed");
        for (const { at, environment } of events) {
          expect([environment, Date.now() - Date.parse(at) < 3_700_000]).toEqual(["prod", true]);
        }
        for (const answer of others) {
          expect((answer as { total: number }).total, JSON.stringify(answer)).toBeGreaterThan(0);
          expect(JSON.stringify(answer).length).toBeLessThan(25_000);
        }
      }
    }
  } finally {
    await demo.process.stop();
  }
});
