import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

import { expect, test } from "@playwright/test";

import { startDemo } from "../harness";
import { asReader, guideCommands } from "../harness/manual";

/** Some of what each guide tells its reader to expect. */
const GUIDES = {
  upgrades: [/argocd/, /- \[ \] /, /37\.1\.2/],
  release: [/CrashLoopBackOff/, /Not there, or not healthy/, /rollback/],
  cve: [/was last seen at/, /CVE-2025-24813 still runs in/, /Not fixed yet/],
  audit: [/The log is whole/],
};

test("the guides run on the demo as they are written", async ({}, testInfo) => {
  test.slow();
  const [demo, folder] = [await startDemo(), testInfo.outputPath("reader")];
  mkdirSync(folder);
  try {
    const database = { GOLIASH_DATABASE_URL: await demo.process.waitFor(/-database (\S+)\n/) };
    await asReader("goliash token create -name guides -role admin > token", folder, database);
    const env = { GOLIASH_URL: new URL(demo.link).origin, GOLIASH_TOKEN: readFileSync(join(folder, "token"), "utf8").trim() };
    for (const [guide, expected] of Object.entries(GUIDES)) {
      const said = await asReader(guideCommands(guide).join("\n"), folder, env);
      for (const pattern of expected) expect.soft(said, guide).toMatch(pattern);
    }
  } finally {
    await demo.process.stop();
  }
});
