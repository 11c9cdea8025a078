import type { Page } from "@playwright/test";

import {
  Fleet, REFUSED, UNREACHABLE, button, expect, field, link, minutesAgo, openShop, overflow, prodWithApi, test, tile, workload,
} from "../harness";

async function faviconCells(page: Page, state: string): Promise<number> {
  const drawing = decodeURIComponent((await page.locator("link[rel=icon]").getAttribute("href")) ?? "");
  return drawing.split(`class="${state}"`).length - 1;
}

test("a cell shows its state, services, most urgent upgrade and environments", async ({ page, server, visit }) => {
  const fleet = await openShop(server);
  await visit("/tiles");
  const states = { billing: "attention", discovery: "current", shop: "behind", tools: "unknown" };
  for (const [title, state] of Object.entries(states)) await expect(tile(page, title)).toHaveAttribute("data-state", state);
  const shop = tile(page, "shop");
  await expect(shop).toContainText("api 1.4.0 → 1.5.0 prod: behind staging1 of 2 up to date");
  await expect(shop.locator(".logo [data-state]")).toHaveCount(2);
  await expect(shop.getByRole("img", { name: "prod: Behind" })).toBeVisible();
  await expect.poll(() => faviconCells(page, "attention")).toBe(2);
  expect(await faviconCells(page, "behind")).toBe(2);

  await fleet.report("prod-eu", prodWithApi("1.5.0"));
  await expect(page.locator(".tile.pulse strong")).toHaveText(["shop"]);
  await expect(shop).toHaveAttribute("data-state", "current");
  await expect.poll(() => faviconCells(page, "behind")).toBe(0);

  await field(page, "Team").check();
  await expect(page.locator(".tile strong")).toHaveText(["payments", "storefront", "No owner"]);
  await field(page, "Status").check();
  await expect(page.locator(".tile strong")).toHaveText(["Needs attention", "Unknown", "Up to date"]);
});

test("a tile with drift still says that its data is stale", async ({ page, server, visit }) => {
  await openShop(server, minutesAgo(60));
  await visit("/tiles");
  await expect(tile(page, "shop")).toHaveAttribute("data-state", "behind");
  await expect(tile(page, "shop").getByRole("img", { name: "stale data" })).toBeVisible();
});

test("cards open over the board and close again, all by keyboard", async ({ page, server, visit }) => {
  await openShop(server);
  await visit("/tiles");
  const [card, board] = [page.locator(".card"), page.locator(".boards")];
  for (const key of ["ArrowRight", "ArrowRight", "ArrowRight", "Enter"]) await page.keyboard.press(key);
  await expect(card.locator(".tile strong")).toHaveText(["api", "web"]);
  await expect(tile(board, "shop")).toHaveAttribute("aria-current", "true");
  expect(await tile(board, "tools").evaluate((one) => getComputedStyle(one, "::after").position)).toBe("absolute");

  await expect(tile(card, "api")).toBeFocused();
  await page.keyboard.press("Enter");
  const service = page.getByRole("dialog", { name: "api" });
  await expect(service.locator(".running")).toHaveText(["1.5.0 ×2", "1.4.0 ×2"]);
  await expect(service).toContainText("Runs 1.4.0, while staging runs 1.5.0.");
  await expect(link(service, "Open the service's page")).toHaveAttribute("href", "/services/api");
  await page.keyboard.press("Escape");
  await expect(tile(card, "api")).toBeFocused();
  await page.keyboard.press("Escape");
  await expect(card).toHaveCount(0);
  await expect(tile(board, "shop")).toBeFocused();

  await page.goBack();
  await tile(board, "billing").click();
  await expect(card.locator(".tile strong")).toHaveText(["ledger"]);
  await button(card, "Close").click();
  await expect(page).toHaveURL(`${server.url}/tiles`);
});

test("large applications take a double cell once the board has six", async ({ page, server, visit }) => {
  const fleet = await Fleet.create(server, { prod: ["cluster"] });
  const apps = (sizes: number[]): ReturnType<typeof workload>[] =>
    sizes.flatMap((size, app) => Array.from({ length: size }, (_, one) => workload(`s${app}-${one}`, "1.0.0", { app: `app-${app}` })));
  await fleet.report("cluster", apps([4, 3, 1, 1, 1]));
  await visit("/tiles");
  await expect(page.locator(".tile")).toHaveCount(5);
  await expect(page.locator(".double")).toHaveCount(0);
  await fleet.report("cluster", apps([4, 3, 1, 1, 1, 1]));
  await expect(page.locator(".double strong")).toHaveText(["app-0"]);
  await tile(page, "app-5").press("ArrowUp");
  await expect(tile(page, "app-0")).toBeFocused();
});

test("one environment colours the board, and side by side keeps every place", async ({ page, server, visit }) => {
  await openShop(server);
  await visit("/tiles");
  await field(page, "staging").check();
  await expect(tile(page, "tools")).toContainText("Not here");
  await expect(tile(page, "billing")).toHaveAttribute("data-state", "unknown");
  await expect(page.locator(".pulse")).toHaveCount(0);

  await field(page, "Side by side").check();
  await expect(page).toHaveURL(/env=side/);
  await expect(tile(page.getByRole("region", { name: "prod" }), "billing")).toHaveAttribute("data-state", "attention");
  const [staging, prod] = await page.locator(".board").evaluateAll((boards) =>
    boards.map((board) => {
      const corner = board.getBoundingClientRect();
      const cells = Array.from(board.querySelectorAll(".tile"), (cell) => cell.getBoundingClientRect());
      return cells.map((cell) => [Math.round(cell.x - corner.x), Math.round(cell.y - corner.y)]);
    }),
  );
  expect(staging).toHaveLength(4);
  expect(prod).toEqual(staging);
});

test("/ opens the view that was used last", async ({ page, server, visit }) => {
  await openShop(server);
  await visit("/");
  await link(page, "Tiles").click();
  await expect(tile(page, "shop")).toBeVisible();
  await visit("/?q=web");
  await expect(page.getByRole("table")).toBeVisible();
  await visit("/");
  await expect(tile(page, "shop")).toBeVisible();
  await link(page, "Table").click();
  await visit("/");
  await expect(page.getByRole("table")).toBeVisible();
});

for (const count of [3, 150]) {
  test(`TV mode fills 1080p and 4K with ${count} applications`, async ({ page, server, visit }) => {
    const fleet = await Fleet.create(server, { staging: ["one"], prod: ["two"] });
    const all = Array.from({ length: count }, (_, app) =>
      Array.from({ length: app % 9 === 0 ? 4 : 1 }, (_, one) => workload(`s${app}-${one}`, "1.0.0", { app: `app-${app}` })),
    );
    for (const target of ["one", "two"]) await fleet.report(target, all.flat());
    await visit("/tiles?tv=1");
    await expect(page.getByRole("navigation", { name: "Pages" })).toBeHidden();
    for (const [width, height] of [[1920, 1080], [3840, 2160]] as const) {
      await page.setViewportSize({ width, height });
      await expect(async () => {
        const cells = await page.locator(".tile").evaluateAll((tiles) =>
          tiles.map((one) => {
            const { right, bottom, width, height } = one.getBoundingClientRect();
            const type = parseFloat(getComputedStyle(one.querySelector("strong")!).fontSize);
            return { right, bottom, area: width * height, type, cut: one.scrollHeight > one.clientHeight + 1 };
          }),
        );
        expect(cells).toHaveLength(count);
        expect(cells.filter((one) => one.cut || one.right > width || one.bottom > height || one.type < height / 80)).toEqual([]);
        expect(cells.reduce((sum, one) => sum + one.area, 0) / (width * height)).toBeGreaterThan(0.65);
        expect(await overflow(page)).toEqual([0, 0]);
      }).toPass({ timeout: 15_000 });
    }
  });
}

test("TV mode cycles through the environments, and Escape leaves it", async ({ page, server, visit }) => {
  await openShop(server);
  await page.clock.install();
  await visit("/tiles");
  await button(page, "TV mode").click();
  await button(page, "Cycle environments").click();
  await expect(page).toHaveURL(/\?tv=1&cycle=30$/);
  await visit("/tiles?tv=1&cycle=20");
  for (const title of ["staging", "prod", "Side by side", "staging"]) {
    await expect(page.getByRole("heading", { level: 1 })).toHaveText(title);
    await page.clock.fastForward(20_000);
  }
  await page.keyboard.press("Escape");
  await expect(page).toHaveURL(`${server.url}/tiles`);
});

test("a display link needs no sign-in, outlives a restart, and ends when revoked", async ({ page, server, visit, expectedErrors }) => {
  expectedErrors.push(UNREACHABLE, REFUSED);
  const fleet = await openShop(server);
  await visit("/settings");
  await button(page, "New display link").click();
  await field(page, "Name").fill("kitchen");
  await page.keyboard.press("Enter");
  const address = await page.locator("pre").innerText();
  await page.goto("about:blank");
  await page.context().clearCookies();
  await page.goto(address);
  await tile(page, "shop").click();
  await tile(page, "api").click();
  await expect(page.getByRole("dialog")).toContainText("behind staging");
  await expect(page.getByRole("dialog").getByRole("link")).toHaveCount(0);
  await page.goto(`${address}/?env=prod`);
  await expect(page).toHaveURL(`${address}?env=prod`);
  await expect(tile(page, "shop")).toHaveAttribute("data-state", "behind");

  await server.process.stop();
  await expect(page.getByRole("alert")).toContainText("What you see is old");
  await expect(page.locator(".boards")).toHaveCSS("filter", /grayscale\(1\)/);
  await server.serve();
  await fleet.report("prod-eu", prodWithApi("1.5.0"));
  await expect(tile(page, "shop")).toHaveAttribute("data-state", "current");

  await server.api("DELETE", "display-links/kitchen");
  await expect(page.getByText("This display link does not work")).toBeVisible({ timeout: 30_000 });
  await expect(page.locator(".tile")).toHaveCount(0);
});

test("a new build of the interface reloads the page", async ({ page, server, visit }) => {
  await openShop(server);
  let greetings = 0;
  // The first stream comes from an older server, and ends. The next one is the real server's.
  await page.route("**/api/v1/live", (route) => {
    if (greetings++ > 0) return route.continue();
    const hello = { build: "older", matrix: { environments: [], unmapped: 0, services: [] } };
    return route.fulfill({ contentType: "text/event-stream", body: `data: ${JSON.stringify({ hello })}\n\n` });
  });
  let loads = 0;
  page.on("load", () => loads++);
  await visit("/tiles?tv=1");
  await expect.poll(() => loads).toBe(2);
  await expect(tile(page, "shop")).toBeVisible();
});
