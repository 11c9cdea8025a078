import { test as base, expect } from "@playwright/test";

import { settled } from "./page";
import { Server } from "./server";

export { expect };
export { Fleet, type Workload, minutesAgo, withoutUpstream, workload } from "./fleet";
export { cell, line, versions } from "./matrix";
export * from "./page";
export { PASSWORD, accept, invite } from "./people";
export { Process, binary } from "./process";
export { OWNER, Server, startDemo } from "./server";
export { SHOP_WORKLOADS, openShop, prodWithApi } from "./shop";

/** Opens a path as the owner, and waits for the page to load. */
type Visit = (path: string) => Promise<void>;

/** Playwright's `test` with a fresh `server`, and a `page` that fails the test on a console error. */
export const test = base.extend<{ server: Server; expectedErrors: RegExp[]; visit: Visit }>({
  server: async ({ page }, use, testInfo) => {
    const server = await Server.start();
    await use(server);
    if (testInfo.status !== "passed") await testInfo.attach("server log", { body: server.process.output });
    // First, or the page would report the lost connection.
    await page.close();
    await server.stop();
  },
  visit: async ({ page, server }, use) => {
    let signedIn: Promise<void> | undefined;
    await use(async (path) => {
      await (signedIn ??= server.signIn(page));
      await page.goto(server.url + path);
      await settled(page);
    });
  },
  /** Chromium logs every refused request, so a test that provokes one adds its pattern here. */
  expectedErrors: async ({}, use) => use([]),
  page: async ({ page, expectedErrors }, use) => {
    const errors: string[] = [];
    page.on("pageerror", (error) => errors.push(error.message));
    page.on("console", (message) => {
      if (["error", "warning"].includes(message.type())) errors.push(message.text());
    });
    await use(page);
    expect(errors.filter((error) => !expectedErrors.some((pattern) => pattern.test(error)))).toEqual([]);
  },
});
