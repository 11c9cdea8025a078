import type { Locator, Page } from "@playwright/test";

import {
  Fleet, type Server, type Workload, button, cell, expect, field, line, link, minutesAgo, overflow, rows, test, tile, versions,
  withoutUpstream, workload,
} from "../harness";

const NAMES = ".matrix .line .name";
const [DATABASE, POOLER] = ["postgresql / postgresql", "postgresql / pgbouncer"];

/** A chart that puts a database and its pooler under one name. */
function chart(pooler: string): Workload[] {
  const shared = { service: "postgresql", app: "orders", team: "data" };
  return [workload("postgresql", "17.6.0", shared), workload("pgbouncer", pooler, shared)];
}

/** The database is up to date, and in prod its pooler is behind staging. */
async function openChart(server: Server): Promise<Fleet> {
  const fleet = await Fleet.create(server, { staging: ["test"], prod: ["live"] });
  for (const target of ["test", "live"]) await fleet.report(target, chart("1.23.0"), minutesAgo(9));
  await fleet.report("test", chart("1.24.0"), minutesAgo(5));
  await withoutUpstream(server, "postgresql");
  return fleet;
}

function section(page: Page, name: string): Locator {
  return page.getByRole("region", { name, exact: true });
}

test("a service's programs are one family, which folds to its worst program", async ({ page, server, visit }) => {
  const fleet = await openChart(server);
  await visit("/");
  await expect(page.locator(NAMES)).toHaveText(["postgresql", DATABASE, POOLER]);
  await expect(page.getByText("1 service", { exact: true })).toBeVisible();
  await expect(line(page, DATABASE).getByRole("img", { name: "Up to date" })).toBeVisible();
  await expect(cell(page, POOLER, "prod")).toContainText("behind staging");

  const fold = button(page, "2 programs of postgresql");
  await fold.press("Enter");
  await expect(page.locator(NAMES)).toHaveText(["postgresql"]);
  await expect(fold).toBeFocused();
  await expect(line(page, "postgresql").getByRole("img", { name: "Behind" })).toBeVisible();
  await expect(cell(page, "postgresql", "prod")).toHaveText(/1\.23\.0 ×2pgbouncer, worst of 2behind staging/);

  await fleet.report("live", chart("1.24.0"));
  await expect(line(page, "postgresql").getByRole("img", { name: "Up to date" })).toBeVisible();
  await fold.press("Enter");
  await expect(page.locator(NAMES)).toHaveText(["postgresql", DATABASE, POOLER]);
  await expect(versions(page, POOLER, "prod")).toHaveText("1.24.0 ×2");

  await field(page, "Fold programs").check();
  await page.reload();
  await expect(page.locator(NAMES)).toHaveText(["postgresql"]);
  await field(page, "Filter services").fill("pgbouncer");
  await expect(page.locator(NAMES)).toHaveText([POOLER]);
});

test("a family that is split between headings is never folded, and fits a phone", async ({ page, server, visit }) => {
  await openChart(server);
  await visit("/?group=status&fold=1");
  await expect(page.locator(NAMES)).toHaveText([POOLER, DATABASE]);
  await page.setViewportSize({ width: 360, height: 740 });
  for (const path of ["/", "/?fold=1"]) {
    await visit(path);
    expect((await overflow(page))[0]).toBe(0);
    const cut = await page.locator(".matrix .line").evaluateAll((all) => all.filter((one) => one.scrollHeight > one.clientHeight).length);
    expect(cut, path).toBe(0);
  }
});

test("tiles, the search, a target and the lists tell the programs apart", async ({ page, server, visit }) => {
  await openChart(server);
  await visit("/tiles");
  await expect(tile(page, "orders")).toContainText(`${POOLER} 1.23.0 → 1.24.0`);
  await tile(page, "orders").click();
  await expect(page.locator(".card .tile strong")).toHaveText([DATABASE, POOLER]);
  await tile(page.locator(".card"), POOLER).click();
  await expect(link(page, "Open the service's page")).toHaveAttribute("href", "/services/postgresql?component=pgbouncer");

  await visit("/targets/live");
  await expect(page.locator(".workload[data-state=current] strong")).toHaveText(["postgresql"]);
  await expect(page.locator(".workload[data-state=behind] strong")).toHaveText(["pgbouncer"]);
  for (const [path, table] of Object.entries({
    "/events?type=version_changed": "Events",
    "/delivery": "Waiting for promotion",
    "/compare?from_env=staging&to_env=prod": "Differences",
    "/updates?group=none": "Updates",
  })) {
    await visit(path);
    await expect(link(rows(page, table), POOLER), path).toHaveCount(1);
  }
  await button(page, `7 days: put off ${POOLER} in prod`).click();
  await expect(rows(page, "Acknowledged updates")).toHaveCount(1);
  expect(await server.api("GET", "acknowledgements")).toMatchObject([{ service: "postgresql", component: "pgbouncer" }]);

  await page.keyboard.press("Control+k");
  await page.getByRole("combobox", { name: "Search" }).fill("pgbouncer");
  await expect(page.getByRole("listbox").getByRole("option").first()).toHaveText(`${POOLER}Program`);
  await page.keyboard.press("Enter");
  await expect(page).toHaveURL(/\/services\/postgresql\?component=pgbouncer$/);
});

test("a program has an owner, a policy and acknowledgements of its own", async ({ page, server, visit }) => {
  await openChart(server);
  await visit("/services/postgresql");
  await expect(section(page, "Versions").getByRole("heading", { level: 3 })).toHaveText([DATABASE, POOLER]);
  await field(page, "pgbouncer").check();
  await expect(section(page, "Versions").locator(".running")).toHaveText(["1.24.0 ×2", "1.23.0 ×2"]);
  await expect(page.locator(".lane")).toHaveCount(2);

  const dialog = page.getByRole("dialog");
  await button(page, "Edit").click();
  await field(dialog, "Owner").fill("platform");
  await page.keyboard.press("Enter");
  await expect(page.locator(".summary")).toContainText("platform");
  await button(page, "Version policy").click();
  await field(dialog, "Pinned major").fill("1");
  await button(dialog, "Save").click();
  await expect(page.locator(".summary")).toContainText("Pinned to major 1");
  await button(page, "Acknowledge").click();
  await field(dialog, "For").fill("14d");
  await button(dialog, "Acknowledge").click();
  await expect(rows(page, "Acknowledgements")).toHaveText([/pgbouncer: Every environment/]);

  await field(page, "postgresql").check();
  await expect(page.locator(".summary")).toContainText("data");
  await expect(page.locator(".summary")).not.toContainText("Pinned");
  await expect(page.getByText("Nothing is acknowledged.")).toBeVisible();
  await expect(rows(page, "Events")).toHaveCount(0);
});

test("an application that runs one program shows only under that program", async ({ page, server, visit }) => {
  const fleet = await Fleet.create(server, { prod: ["live"] });
  await fleet.report("live", [...chart("1.24.0"), workload("postgresql", "13.2.0", { app: "chat" })]);
  await visit("/services/postgresql?component=pgbouncer");
  await expect(section(page, "Versions").locator(".running")).toHaveText(["1.24.0 ×2"]);
  await expect(page.locator(".lane")).toHaveCount(1);
  await field(page, "postgresql").check();
  await expect(section(page, "Versions").locator(".running")).toHaveText(["13.2.0 ×2", "17.6.0 ×2"]);
  await expect(page.locator(".lane")).toHaveCount(2);
});
