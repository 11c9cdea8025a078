import path from "node:path";

import { expect, settled, startDemo, test } from "../harness";

const PICTURES = [
  { name: "matrix", address: "/?group=application", colorScheme: "light" },
  { name: "tiles", address: "/tiles", colorScheme: "dark" },
  { name: "exposure", address: "/exposure?vulnerability=CVE-2025-24813&from=90d", colorScheme: "light" },
] as const;

test("the pictures of the README, from the demo", async ({ page }) => {
  const demo = await startDemo();
  try {
    await page.goto(demo.link);
    for (const { name, address, colorScheme } of PICTURES) {
      await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
      await page.goto(new URL(address, demo.link).href);
      await settled(page);
      await expect(page.locator(".pulse")).toHaveCount(0);
      await page.screenshot({ path: path.join(import.meta.dirname, `../../docs/pictures/${name}.png`) });
    }
    await page.close();
  } finally {
    await demo.process.stop();
  }
});
