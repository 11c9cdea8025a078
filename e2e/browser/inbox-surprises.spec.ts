import type { Page } from "@playwright/test";

import { Fleet, type Server, type Workload, button, expect, field, line, minutesAgo, rows, test, workload } from "../harness";

const GROUPS = ".inbox > li:visible";

function unlabelled(name: string, namespace?: string, tag = "1.0.0"): Workload {
  return workload(name, tag, { service: null, namespace, repository: `ghcr.io/${namespace ?? "acme"}/${name}` });
}

async function openInbox(server: Server, workloads: Workload[], at?: Date): Promise<Fleet> {
  const fleet = await Fleet.create(server, { prod: ["cluster"] });
  await fleet.report("cluster", workloads, at);
  return fleet;
}

async function services(server: Server): Promise<string[]> {
  return (await server.api<{ name: string }[]>("GET", "services")).map((service) => service.name);
}

async function acceptAll(page: Page): Promise<void> {
  await button(page, "Accept all suggestions").click();
  await button(page.getByRole("dialog"), "Accept all").click();
}

test("a typo is undone in one request, and the past goes to the name that follows", async ({ page, server, visit }) => {
  const fleet = await openInbox(server, [unlabelled("api")], minutesAgo(5));
  await fleet.report("cluster", [unlabelled("api", undefined, "1.1.0")]);
  await visit("/inbox");
  const name = field(page, "Service for ghcr.io/acme/api");
  await name.fill("apj");
  await name.press("Enter");
  await expect(page.getByText("The inbox is clear")).toBeVisible();

  const writes: string[] = [];
  page.on("request", (request) => void (request.method() !== "GET" && writes.push(new URL(request.url()).pathname)));
  await button(page, "Undo").click();
  await expect(name).toHaveValue("api");
  expect(writes).toEqual(["/api/v1/inbox-undo"]);
  expect(await services(server)).toEqual([]);
  await name.press("Enter");
  await expect(page.getByText("The inbox is clear")).toBeVisible();
  expect(await server.api("GET", "events?type=version_changed")).toMatchObject([{ service: "api", to: "1.1.0" }]);
});

test("what a field shows is saved, though the suggestion changes under it", async ({ page, server, visit }) => {
  await openInbox(server, [unlabelled("api", "billing"), unlabelled("api", "shop")]);
  await visit("/inbox");
  const second = field(page, "Service for ghcr.io/shop/api");
  await expect(second).toHaveValue("shop-api");
  await field(page, "Service for ghcr.io/billing/api").press("Enter");
  await expect(rows(page, "Rules")).toHaveCount(1);
  await expect(second).toHaveValue("shop-api");
  await acceptAll(page);
  await expect(page.getByText("The inbox is clear")).toBeVisible();
  expect(await services(server)).toEqual(["billing-api", "shop-api"]);
});

test("joining an existing service is asked first, and another Enter does not answer", async ({ page, server, visit }) => {
  await openInbox(server, [workload("api", "9.2.0"), unlabelled("api", "crm"), unlabelled("zebra")]);
  await visit("/inbox");
  const name = field(page, "Service for ghcr.io/crm/api");
  await name.fill("api");
  await button(page, "Accept all suggestions").click();
  await expect(page.getByRole("dialog")).toContainText(/1 image would merge.*ghcr\.io\/crm\/api/);
  await button(page, "Accept only the 1 without a merge").click();
  await expect(page.locator(GROUPS)).toHaveCount(1);

  await name.press("Enter");
  const question = page.locator(".confirmation");
  await expect(question).toContainText("Joins the existing service api, which runs ghcr.io/acme/api:9.2.0");
  await expect(question).toBeFocused();
  await page.keyboard.press("Enter");
  await page.keyboard.press("Escape");
  await expect(name).toBeFocused();
  expect(await server.api("GET", "inbox")).toHaveLength(1);

  await name.press("Enter");
  await expect(question).toBeFocused();
  for (const key of ["Tab", "Enter"]) await page.keyboard.press(key);
  await expect(page.getByText("The inbox is clear")).toBeVisible();
  expect(await services(server)).toEqual(["api", "zebra"]);
});

test("Accept all saves nothing when a service has appeared since its summary", async ({ page, server, visit }) => {
  const fleet = await openInbox(server, [unlabelled("api", "crm")]);
  await visit("/inbox");
  await button(page, "Accept all suggestions").click();
  const dialog = page.getByRole("dialog");
  await expect(dialog).toContainText("Nothing is merged.");
  await fleet.report("cluster", [unlabelled("api", "crm"), workload("api", "9.2.0")]);
  await button(dialog, "Accept all").click();
  await expect(dialog).toContainText(/nothing was saved.*Joins the existing service api/);
  expect(await server.api("GET", "rules")).toEqual([]);
});

test("ignoring an image leaves a labelled service on it alone", async ({ page, server, visit }) => {
  await openInbox(server, [workload("edge", "1.27.0", { repository: "nginx" }), workload("scratch", "1.27.0", { repository: "nginx", service: null })]);
  await visit("/inbox");
  await button(page, "Ignore this image").click();
  await expect(page.getByText("The inbox is clear")).toBeVisible();
  await expect(rows(page, "Rules").locator(".below")).toHaveText([/\w/]);
  await visit("/");
  await expect(line(page, "edge")).toBeVisible();
});

test("Map only this leaves a workload of the same name on another image", async ({ page, server, visit }) => {
  await openInbox(server, [unlabelled("web", "blog"), unlabelled("web", "shop")]);
  await visit("/inbox");
  await button(page.locator(GROUPS, { hasText: "shop/web" }), "Map only this").click();
  await field(page.getByRole("dialog"), "Service").fill("storefront");
  await page.keyboard.press("Enter");
  await expect(page.locator(GROUPS)).toHaveText([/blog\/web/]);
  expect(await server.api("GET", "services/storefront")).toMatchObject({ workloads: 1 });
});

test("a double click or a held Enter acts on one row", async ({ page, server, visit }) => {
  await openInbox(server, ["a", "b", "c", "d", "e"].map((name) => unlabelled(name)));
  await visit("/inbox");
  for (const [action, left] of [["Map all", 4], ["Ignore this image", 3]] as const) {
    await button(page, action).first().hover();
    for (const clickCount of [1, 2]) {
      await page.mouse.down({ clickCount });
      await page.mouse.up({ clickCount });
      // So that the second click finds the next row under the pointer.
      await expect(page.locator(GROUPS)).toHaveCount(left);
    }
  }
  await field(page, "Service for ghcr.io/acme/c").focus();
  for (let repeat = 0; repeat < 6; repeat++) await page.keyboard.down("Enter");
  await page.keyboard.up("Enter");
  await expect(rows(page, "Rules")).toHaveCount(3);
  await expect(page.locator(GROUPS)).toHaveCount(2);
  expect(await services(server)).toEqual(["a", "c"]);
});

test("g i leaves the shortcuts working, and the down arrow starts", async ({ page, server, visit }) => {
  await openInbox(server, [unlabelled("api")]);
  await visit("/");
  const name = field(page, "Service for ghcr.io/acme/api");
  await page.keyboard.type("gi");
  await expect(name).toBeVisible();
  await page.evaluate(() => new Promise(requestAnimationFrame));
  await page.keyboard.type("gh");
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("History");
  await page.keyboard.type("gi");
  await expect(name).toHaveValue("api");
  await page.keyboard.press("ArrowDown");
  await expect(name).toBeFocused();
});

test("5,000 images are filtered, accepted and undone", async ({ page, server, visit }) => {
  test.slow();
  await openInbox(server, Array.from({ length: 5000 }, (_, index) => unlabelled(`app-${String(index).padStart(4, "0")}`)));
  await visit("/inbox");
  await expect(page.getByText("Next in line: 4,940 more images.")).toBeVisible();
  await field(page, "Filter images").fill("app-4321");
  await field(page, "Service for ghcr.io/acme/app-4321").fill("typed");
  await field(page, "Filter images").fill("");

  await button(page, "Accept all suggestions").click();
  await expect(page.getByRole("dialog")).toContainText("Maps 5,000 images with 5,000 workloads to 5,000 services. Nothing is merged.");
  await button(page.getByRole("dialog"), "Accept all").click();
  await button(page, "Undo").waitFor();
  await page.getByText("Mapped 5,000 images.").hover();
  expect(await server.api("GET", "services/typed")).toMatchObject({ workloads: 1 });
  await button(page, "Undo").click();
  await expect.poll(() => services(server)).toEqual([]);
  await expect(page.getByText("Next in line: 4,940 more images.")).toBeVisible();
});
