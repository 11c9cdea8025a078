import type { Page } from "@playwright/test";

import { Fleet, type Workload, expect, field, link, test, tile, workload } from "../harness";

function services(prefix: string, count: number): Workload[] {
  return Array.from({ length: count }, (_, index) => workload(`${prefix}-${String(index).padStart(3, "0")}`, "1.0.0"));
}

/** Returns once the scroll, which a browser may animate, has ended. */
async function pageDown(page: Page): Promise<void> {
  const scroll = await page.evaluateHandle(() => ({
    ended: new Promise<void>((resolve) => {
      addEventListener("scrollend", () => { resolve(); }, { capture: true, once: true });
    }),
  }));
  await page.keyboard.press("PageDown");
  await scroll.evaluate(({ ended }) => ended);
}

for (const [device, width, height] of [["laptop", 1360, 850], ["phone", 390, 800]] as const) {
  test(`on a ${device}, the matrix stays put through changes above the view, and through Back`, async ({ page, server, visit }) => {
    await page.setViewportSize({ width, height });
    const fleet = await Fleet.create(server, { prod: ["big"] });
    await fleet.report("big", services("svc", 300));
    await visit("/?group=none");
    const wanted = link(page, "svc-040");
    await expect(link(page, "svc-000")).toBeInViewport();
    while (!(await wanted.isVisible())) await pageDown(page);
    await wanted.evaluate((one) => { one.scrollIntoView({ block: "center" }); });
    await wanted.focus();
    await wanted.hover();
    const top = async (): Promise<number> => Math.round((await wanted.boundingBox())?.y ?? NaN);
    const before = await top();

    await fleet.report("big", [...services("new", 40), ...services("svc", 300)]);
    await expect(page.getByText("340 services")).toBeAttached();
    await expect.poll(top).toBe(before);
    await expect(wanted).toBeFocused();

    await wanted.click();
    await expect(page.getByRole("heading", { level: 1 })).toHaveText("svc-040");
    await page.goBack();
    await expect.poll(top).toBe(before);
  });
}

test("the focus stays when rows appear before it, in the matrix, the tiles and the inbox", async ({ page, server, visit }) => {
  const fleet = await Fleet.create(server, { prod: ["cluster"] });
  const names = ["last"];
  const add = async (...more: string[]): Promise<void> => {
    names.push(...more);
    await fleet.report("cluster", names.flatMap((name) => [
      workload(name, "1.0.0", { app: name }),
      workload(`${name}-job`, "1.0.0", { service: null }),
    ]));
  };
  await add();

  await visit("/?group=none");
  await link(page, "last").focus();
  await add("a", "b");
  await expect(link(page, "a")).toBeVisible();
  await expect(link(page, "last")).toBeFocused();

  await visit("/tiles");
  await tile(page, "last").focus();
  await add("c", "d");
  await expect(tile(page, "c")).toBeVisible();
  await expect(tile(page, "last")).toBeFocused();

  await visit("/inbox");
  const name = field(page, "Service for ghcr.io/acme/last-job");
  await name.fill("check");
  await add("e", "f");
  await expect(field(page, "Service for ghcr.io/acme/e-job")).toBeVisible();
  await page.keyboard.type("out");
  await expect(name).toHaveValue("checkout");
});

test("Space scrolls the matrix, and Back returns into a long list", async ({ page, server, visit }) => {
  await (await Fleet.create(server, { prod: ["big"] })).report("big", services("svc", 90));
  await visit("/?group=none");
  await page.keyboard.press("Space");
  await expect(link(page, "svc-000")).not.toBeInViewport();
  await page.keyboard.press("Shift+Space");
  await expect(link(page, "svc-000")).toBeInViewport();

  await visit("/services");
  await link(page, "svc-080").click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("svc-080");
  await page.goBack();
  await expect(link(page, "svc-080")).toBeInViewport();
});

test("on a phone long names keep their ends, and a tap shows them whole", async ({ page, server, visit }) => {
  const [eu, us] = ["production-regulated-finance-eu", "production-regulated-finance-us"];
  const fleet = await Fleet.create(server, { [eu]: ["one"], [us]: ["two"] });
  const tag = "RELEASE.2025-04-22T22-12-26Z-hotfix-for-the-long-upload-";
  await fleet.report("one", [workload("minio", `${tag}1`)]);
  await fleet.report("two", [workload("minio", `${tag}2`)]);
  await page.setViewportSize({ width: 360, height: 740 });
  await visit("/");
  for (const text of [eu, us, `${tag}1`, `${tag}2`]) {
    const cut = page.locator(".line").getByText(text, { exact: true });
    await expect(cut).toHaveAttribute("data-tail", new RegExp(`${text.slice(-3)}$`));
    await cut.click();
    await expect(page.locator(".tooltip")).toHaveText(text);
  }
});
