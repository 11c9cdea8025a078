import { defineConfig } from "@playwright/test";
import which from "which";

const chromium =
  process.env.GOLIASH_CHROMIUM ??
  ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"]
    .map((name) => which.sync(name, { nothrow: true }))
    .find(Boolean);
if (!chromium) throw new Error("No chromium on PATH. Install it, or set GOLIASH_CHROMIUM to its path.");

const firefox = which.sync("firefox-esr", { nothrow: true }) ?? undefined;

export default defineConfig({
  forbidOnly: true,
  reporter: "list",
  timeout: 90_000,
  expect: { timeout: 15_000 },
  workers: 2,
  use: {
    // Away from UTC, and not by whole hours, so that a time read in the wrong zone shows.
    timezoneId: "Asia/Kolkata",
    locale: "en-GB",
    viewport: { width: 1360, height: 850 },
    actionTimeout: 15_000,
    screenshot: "only-on-failure",
    launchOptions: {
      executablePath: chromium,
      args: ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"],
    },
  },
  projects: [
    { name: "browser", testDir: "browser", fullyParallel: true },
    {
      // The system's own Firefox, over WebDriver BiDi. Playwright stays at 1.64, since later ones send a command that it lacks.
      name: "firefox",
      testDir: "browser",
      testMatch: /\/(matrix|keeping-place|tiles|sign-in|exposure|inbox|search)\.spec\.ts/,
      fullyParallel: true,
      use: { browserName: "firefox", channel: "moz-firefox", launchOptions: { executablePath: firefox } },
    },
    { name: "platforms", testDir: "platforms", workers: 1, timeout: 300_000, expect: { timeout: 60_000 } },
    { name: "deploy", testDir: "deploy", workers: 1, timeout: 300_000, expect: { timeout: 45_000 } },
    { name: "install", testDir: "install", timeout: 300_000 },
    { name: "renovate", testDir: "renovate", timeout: 900_000 },
    { name: "pictures", testDir: "pictures", use: { deviceScaleFactor: 1.25 } },
    { name: "bench", testDir: "bench", workers: 1, timeout: 600_000 },
  ],
});
