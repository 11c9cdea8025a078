import { readFile } from "node:fs/promises";

import {
  Fleet, SHOP_WORKLOADS, UNREACHABLE, type Workload, button, cell, expect, field, line, link, minutesAgo, openShop, overflow, prodWithApi,
  test, versions, workload,
} from "../harness";

const NAMES = ".matrix .line .name";
const HEADINGS = ".matrix .group strong";

test("cells show versions, replicas, targets and badges, and follow a rollout", async ({ page, server, visit }) => {
  const fleet = await openShop(server);
  await visit("/");
  await expect(page.getByRole("columnheader")).toHaveText(["Service", "staging", "prod", "Latest"]);
  await expect(cell(page, "web", "prod")).toHaveText("2.0.0 ×3prod-eu");
  await expect(cell(page, "api", "prod")).toContainText("behind staging");
  await expect(cell(page, "ledger", "prod")).toContainText("targets disagree");
  await expect(line(page, "notes").getByRole("img", { name: "Unknown" })).toBeVisible();

  await fleet.report("prod-eu", prodWithApi({ "1.4.0": 2, "1.5.0": 1 }));
  await expect(versions(page, "api", "prod")).toHaveText(["1.4.0 ×2", "1.5.0 ×1"]);
  await fleet.report("prod-eu", prodWithApi({ "1.5.0": 3 }));
  await expect(cell(page, "api", "prod")).toHaveText("1.5.0 ×3prod-eu");
  await expect(line(page, "api").getByRole("img", { name: "Up to date" })).toBeVisible();
});

test("a target that stopped reporting is stale, never up to date", async ({ page, server, visit }) => {
  const fleet = await openShop(server, minutesAgo(60));
  await fleet.report("staging-eu", SHOP_WORKLOADS["staging-eu"]);
  await visit("/");
  await expect(cell(page, "web", "prod")).toContainText("stale data");
  await expect(line(page, "web").getByRole("img", { name: "Unknown" })).toBeVisible();
});

test("a target that has never reported is named above the matrix and on the wall", async ({ page, server, visit }) => {
  const fleet = await Fleet.create(server, { staging: ["one"], prod: ["two"] });
  await fleet.report("one", [workload("api", "1.0.0")]);
  const notice = page.getByText("two has never reported, so what runs there is missing.");
  for (const address of ["/", "/tiles?tv=1"]) {
    await visit(address);
    await expect(notice).toBeVisible();
  }
  await fleet.report("two", []);
  await expect(notice).toHaveCount(0);
});

test("the filter, the drift switch and the grouping live in the address", async ({ page, server, visit }) => {
  await openShop(server);
  await visit("/");
  await expect(page.locator(HEADINGS)).toHaveText(["billing", "discovery", "shop", "tools"]);
  await expect(page.getByRole("row", { name: /^shop/ })).toContainText("1 of 2 up to date");
  await expect(page.getByRole("row", { name: /^tools/ })).toContainText("namespace, no app label");

  await page.keyboard.press("/");
  await page.keyboard.type("STOREFRONT behind");
  await expect(page.locator(NAMES)).toHaveText(["api"]);
  await expect(page.locator(HEADINGS)).toHaveText(["shop"]);
  await expect(page).toHaveURL(/q=STOREFRONT\+behind/);
  await page.reload();
  await expect(page.locator(NAMES)).toHaveText(["api"]);
  await field(page, "Filter services").fill("no such thing");
  await button(page, "Clear filters").click();

  await field(page, "Only with drift").check();
  await expect(page.locator(NAMES)).toHaveText(["ledger", "api"]);
  await field(page, "Team").check();
  await expect(page.locator(HEADINGS)).toHaveText(["payments", "storefront"]);
  await field(page, "Status").check();
  await expect(page.locator(HEADINGS)).toHaveText(["Needs attention", "Behind"]);
  await field(page, "None").check();
  await expect(page.locator(NAMES)).toHaveText(["ledger", "api"]);
  await field(page, "Sort by name").check();
  await expect(page.locator(NAMES)).toHaveText(["api", "ledger"]);
  await expect(page).toHaveURL(`${server.url}/?drift=1&group=none&by_name=1`);
  await page.goBack();
  await page.goBack();
  await expect(field(page, "Status")).toBeChecked();
});

test("the summary narrows the matrix, and the tiles keep the filters and the moment", async ({ page, server, visit }) => {
  await openShop(server, minutesAgo(5));
  await visit("/");
  const summary = page.getByRole("group", { name: "Summary" }).getByRole("button");
  await expect(summary).toHaveText(["1 where targets disagree", "1 waiting for promotion", /^\d unknown somewhere$/]);
  await button(page, "1 waiting for promotion").click();
  await expect(page.locator(NAMES)).toHaveText(["api"]);
  await link(page, "Tiles").click();
  await expect(page.locator(".tile strong")).toHaveText(["shop"]);
  await button(page, "1 waiting for promotion").click();
  await expect(page.locator(".tile")).toHaveCount(4);

  await visit(`/?q=discovery&at=${minutesAgo(2).toISOString()}`);
  await expect(page.locator(NAMES)).toHaveText(["search"]);
  await link(page, "Tiles").click();
  await expect(page.getByText(/^Showing the past/)).toBeVisible();
  await expect(page.locator(".tile")).toHaveText([/^discovery.*1 service/]);
});

test("the parts of a release that run the same are one row", async ({ page, server, visit }) => {
  const fleet = await Fleet.create(server, { prod: ["cluster"] });
  const part = (name: string, tag = "v3.1.5"): Workload => {
    return { ...workload(name, tag), labels: { "app.kubernetes.io/name": name, "app.kubernetes.io/instance": "argo" } };
  };
  await fleet.report("cluster", [part("controller"), part("dex", "v2.44.0"), part("repo"), part("server")]);
  await visit("/");
  await expect(page.locator(NAMES)).toHaveText(["argo", "dex"]);
  await expect(page.locator(".running")).toHaveText(["v3.1.5 ×6", "v2.44.0 ×2"]);
  await button(page, "3 parts of argo").click();
  await expect(page.locator(NAMES)).toHaveText(["argo", "controller", "repo", "server", "dex"]);
});

test("a service that two applications run has a line for each", async ({ page, server, visit }) => {
  const fleet = await Fleet.create(server, { prod: ["host"] });
  await fleet.report("host", [workload("postgres", "16.1", { app: "auth" }), workload("postgres", "18.0", { app: "chat" })]);
  await visit("/?group=none");
  await expect(line(page, "postgres")).toHaveText([/in auth.*16\.1/, /in chat.*18\.0/]);
  await expect(page.locator(".matrix .badge")).toHaveCount(0);
});

test("the export and the hygiene count are one click away", async ({ page, server, visit }) => {
  await openShop(server);
  await visit("/");
  const download = page.waitForEvent("download");
  await link(page, "Export CSV").click();
  expect(await readFile(await (await download).path(), "utf8")).toContain("docker.io/envoyproxy/envoy,latest");
  await link(page, "Image hygiene 1 warning").click();
  await expect(page).toHaveURL(/\/hygiene$/);
});

test("5,000 services draw only what is in view, and changes keep scroll, focus and text", async ({ page, server, visit }) => {
  const fleet = await Fleet.create(server, { prod: ["big"] });
  const all = Array.from({ length: 5000 }, (_, index) => workload(`svc-${String(index).padStart(4, "0")}`, "1.0.0"));
  await fleet.report("big", all);
  await visit("/?group=none");
  await field(page, "Filter services").fill("svc");
  await expect(page).toHaveURL(/q=svc/);
  await page.locator(".matrix").evaluate((matrix) => (matrix.scrollTop = matrix.scrollHeight / 2));
  const middle = link(page, "svc-2505");
  await middle.focus();
  expect(await page.getByRole("row").count()).toBeLessThan(60);
  await expect(page.getByRole("columnheader", { name: "prod" })).toBeInViewport();
  const before = await middle.boundingBox();

  await fleet.report("big", [workload("svc-0000-new", "1.0.0"), ...all.with(2505, workload("svc-2505", "1.1.0"))]);
  await expect(versions(page, "svc-2505", "prod")).toHaveText("1.1.0 ×2");
  await expect(middle).toBeFocused();
  await expect.poll(() => middle.boundingBox()).toEqual(before);
  await expect(field(page, "Filter services")).toHaveValue("svc");
});

test("on a phone each service is a card with a row per environment", async ({ page, server, visit }) => {
  await openShop(server);
  await page.setViewportSize({ width: 360, height: 740 });
  await visit("/?drift=1");
  await expect(page.locator(NAMES)).toHaveText(["ledger", "api"]);
  const [staging, prod] = await Promise.all(["staging", "prod"].map((name) => cell(page, "api", name).boundingBox()));
  expect(prod?.x).toBe(staging?.x);
  expect(prod?.y).toBeGreaterThan(staging?.y ?? Infinity);
  expect((await overflow(page))[0]).toBe(0);
});

test("a lost connection is said plainly, leaves nothing green, and mends itself", async ({ page, server, visit, expectedErrors }) => {
  expectedErrors.push(UNREACHABLE);
  const fleet = await openShop(server);
  await visit("/");
  await page.keyboard.press("Control+k");
  await page.getByRole("combobox", { name: "Search" }).fill("web");
  const marks = [line(page, "web"), page.getByRole("listbox").getByRole("option").first()].map((place) => place.getByRole("img", { name: "Up to date" }));
  const green = await marks[0]!.evaluate((mark) => getComputedStyle(mark).color);
  await expect(marks[1]!).toHaveCSS("color", green);
  await server.process.stop("SIGKILL");
  for (const mark of marks) await expect(mark).not.toHaveCSS("color", green);
  await page.keyboard.press("Escape");
  await expect(page.getByRole("alert")).toContainText("What you see is old");
  await server.serve();
  await fleet.report("prod-eu", prodWithApi("1.5.0"));
  await expect(versions(page, "api", "prod")).toHaveText("1.5.0 ×2");
  await expect(page.getByRole("alert")).toHaveCount(0);
});

test("tabs out of view leave the browser's six connections free, and catch up in view", async ({ page, server }) => {
  const fleet = await openShop(server);
  await page.context().addInitScript(() => Object.defineProperty(document, "hidden", { value: true, configurable: true }));
  await server.signIn(page);
  const tabs = [page];
  while (tabs.length < 7) tabs.push(await page.context().newPage());
  for (const tab of tabs) {
    await tab.goto(server.url);
    await expect(versions(tab, "api", "prod")).toHaveText("1.4.0 ×2");
  }
  await fleet.report("prod-eu", prodWithApi("1.5.0"));
  await page.evaluate(() => void Object.defineProperty(document, "hidden", { value: false }));
  await expect(versions(page, "api", "prod")).toHaveText("1.5.0 ×2");
});
