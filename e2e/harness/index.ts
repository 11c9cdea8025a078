import { test as base, expect } from "@playwright/test";

import { Server } from "./server";

export { expect };
export { cell, line, versions } from "./matrix";
export { Process, binary } from "./process";
export { OWNER, Server, startDemo } from "./server";

/** Playwright's `test` with a fresh `server`, and a `page` that fails the test on a console error. */
export const test = base.extend<{ server: Server; expectedErrors: RegExp[] }>({
  server: async ({ page }, use, testInfo) => {
    const server = await Server.start();
    await use(server);
    if (testInfo.status !== "passed") await testInfo.attach("server log", { body: server.process.output });
    // First, or the page would report the lost connection.
    await page.close();
    await server.stop();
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
