import AxeBuilder from "@axe-core/playwright";
import type { Page } from "@playwright/test";

import {
  Fleet, REFUSED, SHOP_WORKLOADS, button, expect, invite, line, link, minutesAgo, openShop, overflow, prodWithApi, settled, test,
  tile, workload,
} from "../harness";
import { Receiver } from "../harness/receiver";

/** By page, the buttons that open a form. */
const FORMS = {
  "/?group=none": ["Behind: reasons for api"],
  "/agents": ["Add a target", "Add an agent", "Namespaces of prod-eu"],
  "/inbox": ["Map only this", "Accept all suggestions"],
  "/notifications": ["Add a channel", "Add a rule"],
  "/services/api": ["Rename", "Merge"],
  "/settings": ["Invite person", "New badge"],
  "/vulnerabilities": ["Audit report"],
};

const ODD_NAMES = ['<img src=x onerror="alert(1)">', "team/api?x=1#y", "100%25 \\ done", "Zahlungs-Übersicht 支払い مرحبا", "long-".repeat(40)];

async function seriousFindings(page: Page): Promise<string[]> {
  const { violations } = await new AxeBuilder({ page }).setLegacyMode().options({ resultTypes: ["violations"] }).analyze();
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  return serious.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html.slice(0, 120)} ${node.failureSummary}`));
}

/** The pages in the header, and the views that are reached from them. */
async function everyPath(page: Page, target: string | undefined, service: string, app: string): Promise<string[]> {
  const tabs = await page.locator(".header nav a").evaluateAll((links) => links.map((one) => one.getAttribute("href") ?? ""));
  const card = `/tiles?${new URLSearchParams({ app })}`;
  return [
    ...tabs,
    `/?at=${minutesAgo(3).toISOString()}`,
    "/compare?from_env=staging&to_env=prod",
    "/exposure?image=ghcr.io",
    `/services/${encodeURIComponent(service)}`,
    `/targets/${target}`,
    ...["/tiles?env=side", "/tiles?tv=1", card, `${card}&${new URLSearchParams({ service })}`],
  ];
}

for (const colorScheme of ["light", "dark"] as const) {
  test(`no page or dialog has a serious accessibility finding in ${colorScheme}`, async ({ page, server, visit }) => {
    test.slow();
    await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
    const fleet = await openShop(server, minutesAgo(5));
    const receiver = await Receiver.start();
    await server.api("POST", "channels", { name: "ops", type: "webhook", url: `http://${receiver.host}/hook` });
    await server.api("POST", "notification-rules", { channel: "ops" });
    await fleet.report("prod-eu", prodWithApi("1.4.1"));
    const check = async (what: string): Promise<void> => expect.soft(await seriousFindings(page), what).toEqual([]);
    await page.goto(`${server.url}/setup?token=${await server.setupToken()}`);
    await settled(page);
    await check("setup");
    await visit("/");
    for (const path of await everyPath(page, fleet.ids["prod-eu"], "api", "shop")) {
      await visit(path);
      await check(path);
    }
    await visit("/reference?q=get+/api/v1/matrix");
    await page.locator("summary").click();
    await expect(page.getByRole("heading", { name: "Parameters" })).toBeVisible();
    await check("an open route");

    const checkDialog = async (name: string): Promise<void> => {
      await expect(page.getByRole("dialog")).toBeVisible();
      await check(name);
      await page.keyboard.press("Escape");
      await expect(page.getByRole("dialog")).toHaveCount(0);
    };
    for (const [path, names] of Object.entries(FORMS)) {
      await visit(path);
      for (const name of names) {
        await button(page, name).click();
        await checkDialog(name);
      }
    }
    for (const key of ["Control+k", "?"]) {
      await page.keyboard.press(key);
      await checkDialog(key);
    }

    await visit("/settings");
    const invitation = await invite(page, "new@example.com");
    await button(page, "Sign out").click();
    await expect(button(page, "Sign in")).toBeVisible();
    await check("sign-in");
    await page.goto(invitation);
    await expect(button(page, "Accept invitation")).toBeVisible();
    await check("invitation");
  });
}

test("nothing scrolls sideways on a phone, whatever the names", async ({ page, server, visit }) => {
  const long = "W".repeat(200);
  const fleet = await Fleet.create(server, { staging: ["one"], prod: [long], [long]: ["three"] });
  const odd = (tag: string): ReturnType<typeof workload>[] => [
    workload(long, tag, { app: long, team: long, namespace: long, repository: `ghcr.io/${"w".repeat(200)}` }),
    ...SHOP_WORKLOADS["prod-eu"],
  ];
  for (const target of ["one", long, "three"]) await fleet.report(target, odd("1.0.0"), minutesAgo(5));
  await fleet.report("one", odd(`1.1.0-${"w".repeat(100)}`));
  await server.api("POST", "channels", { name: long, type: "email", to: [`${"w".repeat(60)}@example.com`] });
  await server.api("POST", "notification-rules", { channel: long, services: [`no-${"w".repeat(150)}`] });
  await visit("/");
  for (const path of await everyPath(page, fleet.ids[long], long, long)) {
    await page.setViewportSize({ width: 844, height: 390 });
    await visit(path);
    expect.soft((await overflow(page))[0], `${path}, on its side`).toBe(0);
    for (const matrix of await page.locator(".matrix").all()) {
      expect.soft(await matrix.evaluate((own) => own.scrollWidth - own.clientWidth), path).toBe(0);
    }
    await page.setViewportSize({ width: 360, height: 740 });
    await expect.configure({ soft: true, timeout: 3000 }).poll(async () => (await overflow(page))[0], path).toBe(0);
    const widths = await page.locator("td > div").evaluateAll((cells) => cells.filter((one) => one.checkVisibility()).map((one) => one.clientWidth));
    expect.soft(Math.min(...widths), `${path}: the narrowest value of a table`).toBeGreaterThan(100);
  }
});

test("the header holds every page at each width", async ({ page, server, visit }) => {
  await openShop(server);
  await visit("/");
  for (const [width, menu] of [[360, "Menu"], [1001, "Setup 1"], [1141, "Setup 1"], [1301, "Setup 1"]] as const) {
    await page.setViewportSize({ width, height: 740 });
    expect((await overflow(page))[0], `${width}px`).toBe(0);
    await button(page, menu).press("Enter");
    await link(page.getByRole("navigation", { name: "Pages" }), "Agents and targets").press("Escape");
    await expect(button(page, menu)).toBeFocused();
    await page.keyboard.press("Enter");
    await link(page.getByRole("navigation", { name: "Pages" }), "Agents and targets").click();
    await expect(page).toHaveURL(/\/agents$/);
    await expect(button(page, menu)).toHaveAttribute("aria-expanded", "false");
  }
});

test("names with markup, slashes or other scripts stay text, and link correctly", async ({ page, server, visit }) => {
  const fleet = await Fleet.create(server, { prod: ["cluster"] });
  await fleet.report("cluster", ODD_NAMES.map((name) => workload(name, "1.0.0", { app: name, repository: "ghcr.io/acme/odd" })));
  const title = page.getByRole("heading", { level: 1 });
  const shown = async (name: string): Promise<void> => {
    await expect(title).toHaveText(name);
    await expect(page.locator(".stages .running")).toHaveText("1.0.0 ×2");
  };
  for (const name of ODD_NAMES) {
    await visit("/?group=none");
    await link(line(page, name), name).click();
    await shown(name);
    await page.reload();
    await shown(name);

    await page.keyboard.type("gt");
    await tile(page, name).click();
    await tile(page.locator(".card"), name).click();
    await link(page, "Open the service's page").click();
    await shown(name);

    await page.keyboard.type("gh");
    await expect(title).toHaveText("History");
    await page.keyboard.press("Control+k");
    await page.getByRole("combobox", { name: "Search" }).fill(name);
    await page.getByRole("option").filter({ hasText: /Service$/ }).first().click();
    await shown(name);
  }
  await visit("/?group=none");
  await link(page, ODD_NAMES[3]!).press("Shift+Tab");
  await link(page, ODD_NAMES[4]!).focus();
  await expect(page.locator(".tooltip")).toHaveText(ODD_NAMES[4]!);
});

test("every page of an empty install says what comes next", async ({ page, visit, expectedErrors }) => {
  for (const [path, text] of Object.entries({
    "/": "Add your first target",
    "/tiles": "Add your first target",
    "/services": "No services yet",
    "/inventory": "No containers",
    "/events": "Nothing has changed yet",
    "/compare": "No service runs on either side.",
    "/hygiene": "Nothing to report",
    "/vulnerabilities": "No scanner has reported",
    "/inbox": "The inbox is clear",
    "/agents": "No targets",
  })) {
    await visit(path);
    await expect(page.getByText(text, { exact: true })).toBeVisible();
  }
  expectedErrors.push(REFUSED);
  for (const path of ["/nowhere", "/targets/nowhere", "/services/nowhere"]) {
    await visit(path);
    await expect(page.locator(".empty")).toContainText(/Nothing is at|No target is at|No service has/);
  }
});

test("a failed answer shows its reason, and can be asked for again", async ({ page, server, visit, expectedErrors }) => {
  expectedErrors.push(/status of 502/);
  await openShop(server);
  await page.route("**/api/v1/services", (route) => route.fulfill({ status: 502, body: "Bad gateway" }));
  await visit("/services");
  await expect(page.getByRole("alert")).toContainText("status 502");
  await page.unrouteAll();
  await button(page, "Try again").click();
  await expect(link(page, "ledger")).toBeVisible();
});
