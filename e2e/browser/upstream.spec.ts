import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";

import AxeBuilder from "@axe-core/playwright";
import type { Locator, Page } from "@playwright/test";

import { Fleet, REFUSED, Server, button, cell, line, tile, test as base, expect, field, link, minutesAgo, overflow, rows, workload } from "../harness";

/** By path, what ghcr.io, endoflife.date and GitHub answer. A number is a status. */
type Published = Record<string, object | number>;

const TAGS = "/v2/acme/api/tags/list";
const API_TAGS = ["1.0.0", "1.0.1", "1.1.0", "1.2.0-alpine", "2.0.0", "3.0.0-rc1"];

const test = base.extend<{ published: Published }>({
  published: async ({}, use) => {
    const body = "## Fixes\n- **Faster** [docs](https://docs.test/)\n\n<img src=x onerror=alert(1)> [x](javascript:alert(1))";
    await use({
      [TAGS]: { tags: API_TAGS },
      "/v2/acme/db/tags/list": { tags: ["13.2", "17.1"] },
      "/eol/products/postgresql": { result: { releases: [{ name: "13", eolFrom: "2020-11-13" }] } },
      "/repos/acme/api/releases": [{ tag_name: "v2.0.0", body, published_at: "2026-03-04T12:00:00Z" }],
    });
  },
  server: async ({ page, published }, use) => {
    const outside = createServer((request, response) => {
      const answer = published[request.url?.split("?")[0] ?? ""] ?? 404;
      response.writeHead(typeof answer === "number" ? answer : 200).end(JSON.stringify(answer));
    });
    await once(outside.listen(0, "127.0.0.1"), "listening");
    const url = `http://127.0.0.1:${(outside.address() as AddressInfo).port}`;
    const server = await Server.start({ GOLIASH_REGISTRY_MIRRORS: `ghcr.io=${url}`, GOLIASH_EOL_URL: `${url}/eol`, GOLIASH_GITHUB_API_URL: url });
    const fleet = await Fleet.create(server, { staging: ["test"], prod: ["live"] });
    await fleet.report("test", [workload("api", "1.0.0", { team: "shop" })], minutesAgo(5));
    await fleet.report("test", [workload("api", "1.1.0", { team: "shop" })]);
    await fleet.report("live", [workload("api", "1.0.0", { team: "shop" }), workload("db", "13.2", { team: "data" })]);
    await server.api("PATCH", "services/db", { version_policy: { eol: "postgresql" } });
    await server.api("PATCH", "services/api", { version_policy: { github: "acme/api" } });
    await server.api("POST", "check", {});
    await use(server);
    await page.close();
    await server.stop();
    outside.close();
  },
});

function section(page: Page, name: string): Locator {
  return page.getByRole("region", { name, exact: true });
}

test("a service's page explains its offer, shows notes as text, and checks on request", async ({ page, visit, published }) => {
  await visit("/services/api");
  const prod = section(page, "Release check").getByRole("listitem").filter({ hasText: "prod" });
  await expect(prod.locator(".step")).toHaveText(/1\.0\.0.*2\.0\.0\s*major/);
  await prod.getByText("Why 5 later tags were offered or skipped").click();
  await expect(prod.locator("dt:has-text('Other flavour') + dd")).toHaveText("1.2.0-alpine");
  await expect(page.getByRole("list", { name: "staging" }).locator("code")).toHaveText(["1.0.0", "1.1.0"]);

  const notes = section(page, "Releases").locator(".markdown");
  await expect(notes.locator("strong")).toHaveText("Faster");
  await expect(notes).toContainText("<img src=x onerror=alert(1)> x");
  await expect(notes.locator("a, img")).toHaveText(["docs"]);

  published[TAGS] = 500;
  await button(page, "Check now").click();
  await expect(section(page, "Release check")).toContainText(/500 Internal Server Error.*The last answer still stands/);
  published[TAGS] = { tags: [...API_TAGS, "2.1.0"] };
  await button(page, "Check now").click();
  await expect(prod.locator(".step")).toContainText("2.1.0");
  await expect(rows(page, "Events").filter({ hasText: "New release" })).toContainText("2.1.0");
});

test("the policy form previews its effect on the real tags before it saves", async ({ page, server, visit, published, expectedErrors }) => {
  expectedErrors.push(REFUSED);
  // Under the pin, a later release in another flavour only would leave 1.1.0 unknown.
  published[TAGS] = { tags: API_TAGS.filter((tag) => tag !== "1.2.0-alpine") };
  await server.api("POST", "check", {});
  await visit("/services/api");
  await button(page, "Version policy").click();
  const offers = section(page, "What the policy would offer").locator(".step");
  await field(page, "Tag filter").fill("(");
  await expect(page.getByRole("dialog")).toContainText("not a valid regular expression");
  await field(page, "Tag filter").fill("");
  await field(page, "Pinned major").fill("1");
  await expect(offers).toHaveText([/Newest accepted/, /1\.1\.0\s*minor/]);
  await expect(rows(page, "Drift").filter({ hasText: "2.0.0 released" })).toHaveCount(2);
  await button(page, "Save").click();
  await expect(rows(page, "Drift").filter({ hasText: "0 released" })).toHaveText([/1\.1\.0 released/]);
  await expect(section(page, "Release check")).toContainText("2.0.0 is out, above the pinned major.");
});

test("the newest release shows its age, and an old one stands out", async ({ page, server, visit, published }) => {
  published[TAGS] = { tags: [...API_TAGS, "2.1.0"] };
  await server.api("POST", "check", {});
  await page.clock.setFixedTime(Date.now() + 800 * 86_400_000);
  await visit("/");
  await expect(line(page, "api").locator(".latest .dormant")).toHaveText("2 y");
  await link(page, "api").click();
  await expect(section(page, "Release check").locator(".dormant").first()).toHaveText("released 2 years ago");
});

test("updates are one entry for each thing to edit, with the safe step, its parts and one put-off", async ({ page, context, server, visit, published }) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  published["/v2/acme/web/tags/list"] = { tags: ["1.0.0"] };
  published["/v2/acme/proxy/tags/list"] = { tags: ["0.9.0", "0.9.1"] };
  const sidecar = { name: "proxy", image: "ghcr.io/acme/proxy:0.9.0", running: 2 };
  const fleet = await Fleet.create(server, { edge: ["rim"] }, "second");
  await fleet.report("rim", [workload("web", "1.0.0", { team: "site", sidecar })]);
  await server.api("POST", "check", {});
  await visit("/updates");
  const entries = (name: string): Locator => page.getByRole("group", { name, exact: true }).locator(".change");
  const open = entries("Updates");
  await expect(open).toHaveText([/^db.*13\.2.*17\.1\s*supported, newest.*2020-11-13/, /^api.*1\.0\.0.*1\.0\.1\s*safe.*2\.0\.0\s*newest.*staging, prod.*shop/, /^proxy.*sidecar.*0\.9\.1/]);
  await expect(page.locator(".urgency h2")).toHaveText(["End of life", "Major", "Patch"]);
  await expect(page.locator(".urgency h2 .badge:not([data-state=unknown])")).toHaveCount(1);

  await button(page, "2 parts of api").click();
  await expect(page.locator(".parts li:has(a)")).toHaveText([/1\.0\.0.*prod/, /1\.1\.0.*staging/]);
  await field(page, "Owner").selectOption("site");
  await expect(open).toHaveCount(1);
  await button(page, "Copy as Markdown checklist").click();
  await expect.poll(() => page.evaluate(() => navigator.clipboard.readText())).toContain("- [ ] **proxy**: `0.9.0` → `0.9.1` (safe, newest) — patch\n");
  await page.goBack();

  await button(page, "This version: put off api").click();
  await expect(entries("Acknowledged updates")).toHaveText([/^api.*up to 2\.0\.0/]);
  await button(page, "Undo").click();
  await expect(open).toHaveCount(3);
  expect(await server.api("GET", "acknowledgements")).toEqual([]);

  await button(page, "7 days: put off proxy").click();
  await button(entries("Acknowledged updates"), "Withdraw").click();
  await expect(open).toHaveCount(3);
  await button(page, "Undo").click();
  await expect(entries("Acknowledged updates")).toHaveText([/^proxy.*until/]);
});

test("the plain lines are ranked, filtered, copied, put off and taken back", async ({ page, context, visit }) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await visit("/");
  await page.keyboard.type("gu");
  await page.getByRole("radio", { name: "Every line" }).check();
  const open = rows(page, "Updates");
  await expect(open).toHaveText([/end of life.*db.*13\.2.*17\.1/, /major.*api.*staging/, /major.*api.*prod.*also behind staging/]);

  await field(page, "Owner").selectOption("data");
  await expect(open).toHaveCount(1);
  await button(page, "Copy as Markdown checklist").click();
  const checklist = "- [ ] **db** (prod): `13.2` → `17.1` — end of life, 2020-11-13\n";
  await expect.poll(() => page.evaluate(() => navigator.clipboard.readText())).toBe(checklist);
  await page.goBack();

  await button(page, "7 days: put off db in prod").click();
  await expect(open).toHaveCount(2);
  await button(page, "Undo").click();
  await expect(open).toHaveCount(3);
  await button(page, "This version: put off api in prod").click();
  await expect(rows(page, "Acknowledged updates")).toHaveText([/api.*prod.*up to 2\.0\.0/]);

  await link(rows(page, "Acknowledged updates"), "api").click();
  await button(rows(page, "Acknowledgements"), "Withdraw").click();
  await button(page, "Acknowledge").click();
  await field(page, "For").fill("14d");
  await button(page.getByRole("dialog"), "Acknowledge").click();
  await expect(rows(page, "Acknowledgements")).toHaveText([/New releases.*Every environment.*until/]);
});

test("with data in them, both pages are accessible and fit a phone", async ({ page, visit }) => {
  await page.setViewportSize({ width: 360, height: 740 });
  for (const path of ["/updates", "/updates?group=none", "/services/api?tag=0"]) {
    await visit(path);
    const { violations } = await new AxeBuilder({ page }).setLegacyMode().analyze();
    expect(violations.filter(({ impact }) => impact === "serious" || impact === "critical")).toEqual([]);
    expect((await overflow(page))[0]).toBe(0);
  }
});

test("the matrix, the tiles and the target page show releases and end of life", async ({ page, server, visit, published }) => {
  await visit("/");
  await expect(cell(page, "api", "prod").locator(".jump, .badge")).toHaveText(["major", "behind staging"]);
  await expect(line(page, "api").locator(".latest")).toHaveText("2.0.0");
  published[TAGS] = 500;
  await server.api("POST", "check", {});
  await expect(line(page, "api").getByRole("img", { name: /^The last check failed: .*500/ })).toBeVisible();
  await field(page, "Filter services").fill("data end");
  await expect(page.locator(".matrix .line")).toHaveText([/^db.*end of life 2020-11-13/]);

  await visit("/tiles?group=team");
  await expect(tile(page, "data")).toContainText("prod: end of life");
  await expect(tile(page, "shop")).toContainText("api 1.0.0 → 2.0.0 prod: major release");
  await tile(page, "shop").click();
  await tile(page.locator(".card"), "api").click();
  await expect(section(page, "Notes").locator("strong")).toHaveText("Faster");

  await visit("/targets/live");
  await expect(page.locator(".workload .version")).toHaveText([/13\.2.*17\.1/, /1\.0\.0.*2\.0\.0/]);
});
