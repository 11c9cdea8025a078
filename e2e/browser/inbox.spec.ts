import { Fleet, REFUSED, button, expect, field, line, link, rows, test, versions, workload } from "../harness";

const unlabelled = (name: string, repository?: string): ReturnType<typeof workload> =>
  workload(name, "1.0.0", { service: null, repository });

test("a fresh install goes from a full inbox to a clean matrix by keyboard", async ({ page, server, visit }) => {
  const fleet = await Fleet.create(server, { prod: ["cluster"] });
  const names = Array.from({ length: 50 }, (_, index) => `app-${String(index).padStart(2, "0")}`);
  await visit("/");
  await expect(page.getByText("Waiting for the first snapshot")).toBeVisible();
  await fleet.report("cluster", names.map((name) => unlabelled(name)));
  await link(page, "Open the inbox").press("Enter");

  await expect(field(page, "Service for ghcr.io/acme/app-00")).toBeFocused();
  await page.keyboard.type("checkout");
  await page.keyboard.press("Enter");
  await page.keyboard.press("Alt+i");
  await page.keyboard.press("ArrowDown");
  for (let left = 47; left > 0; left--) await page.keyboard.press("Enter");
  await expect(field(page, "Service for ghcr.io/acme/app-02")).toBeFocused();
  await page.keyboard.press("Enter");
  await expect(page.getByText("The inbox is clear")).toBeVisible();
  await expect(rows(page, "Rules")).toHaveCount(50);

  await page.keyboard.type("gm");
  await expect(page.getByText("49 services")).toBeVisible();
  await expect(button(page, "Setup")).toBeVisible();
  await expect(line(page, "app-01")).toHaveCount(0);
  await field(page, "Filter services").fill("checkout");
  await expect(versions(page, "checkout", "prod")).toHaveText("1.0.0 ×2");
});

test("one workload is mapped alone, then every suggestion is accepted and undone", async ({ page, server, visit }) => {
  const fleet = await Fleet.create(server, { prod: ["cluster"] });
  const monolith = "ghcr.io/acme/monolith";
  await fleet.report("cluster", [unlabelled("web", monolith), unlabelled("worker", monolith), unlabelled("cache", "redis")]);
  await visit("/inbox");
  await button(page.locator(".workloads li", { hasText: "worker" }), "Map only this").click();
  await field(page.getByRole("dialog"), "Service").fill("jobs");
  await page.keyboard.press("Enter");
  await expect(rows(page, "Rules")).toHaveText([/Workload nameworker.*jobs501/]);

  await button(page, "Accept all suggestions").click();
  await button(page.getByRole("dialog"), "Accept all").click();
  await expect(page.getByText("The inbox is clear")).toBeVisible();
  const services = await server.api<{ name: string }[]>("GET", "services");
  expect(services.map((service) => service.name)).toEqual(["jobs", "monolith", "redis"]);
  await button(page, "Undo").click();
  await expect(page.locator(".inbox > li")).toHaveCount(2);
});

test("a rule shows what it would catch before it is saved", async ({ page, server, visit, expectedErrors }) => {
  expectedErrors.push(REFUSED);
  const fleet = await Fleet.create(server, { prod: ["cluster"] });
  await fleet.report("cluster", [unlabelled("pay-api"), unlabelled("pay-jobs"), unlabelled("repay"), workload("pay-web", "1.0.0")]);
  await visit("/inbox");
  await button(page, "New rule").click();
  const dialog = page.getByRole("dialog");
  await field(dialog, "Match").selectOption("Workload name");
  await field(dialog, "Pattern").fill("pay-(");
  await expect(field(dialog, "Pattern")).toHaveAccessibleDescription(/unclosed group/i);
  await field(dialog, "Pattern").fill("pay.*");
  await expect(dialog.getByText("Would catch 2 workloads; a label or another rule decides 1 more")).toBeVisible();
  await button(dialog, "Add rule").click();
  await expect(field(dialog, "Service")).toBeFocused();
  await page.keyboard.type("payments");
  await page.keyboard.press("Enter");
  await expect(page.locator(".inbox > li")).toHaveCount(1);

  await button(page, "Delete the rule pay.*").click();
  await expect(dialog).toContainText("maps 2 workloads to payments");
  await button(dialog, "Delete rule").click();
  await expect(page.locator(".inbox > li")).toHaveCount(3);
});
