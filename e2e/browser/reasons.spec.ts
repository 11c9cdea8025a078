import { Fleet, type Server, button, cell, expect, field, goTo, line, link, test, tile, withoutUpstream, workload } from "../harness";

interface Line {
  service: string;
  state_reason: string;
}

/** `web` is up to date. No registry has answered for `db`, whose reason this gives. */
async function openEstate(server: Server): Promise<RegExp> {
  // ECS has no version of its own that could be unchecked too.
  const fleet = await Fleet.create(server, { staging: ["test"], prod: ["live"] }, "fleet", "ecs");
  const running = [workload("web", "2.0.0", { app: "shop" }), workload("db", "9.6.1", { app: "shop" })];
  for (const target of ["test", "live"]) await fleet.report(target, running);
  await withoutUpstream(server, "web");
  await server.api("POST", "check", {});
  const { services } = await server.api<{ services: Line[] }>("GET", "matrix");
  const ending = services.find((one) => one.service === "db")!.state_reason.slice(-25);
  expect(ending).not.toBe("");
  return new RegExp(ending.replace(/[^\w ]/g, "\\$&"), "i");
}

test("an unknown line looks unknown, and gives its reason by keyboard", async ({ page, server, visit }) => {
  const reason = await openEstate(server);
  await visit("/");
  await expect(page.getByRole("row", { name: /^shop/ })).toContainText("1 of 2 up to date, 1 unknown");
  await expect(line(page, "db").locator(".reason")).toHaveText(reason);
  await expect(cell(page, "db", "prod")).toContainText("unknown");
  await expect(cell(page, "db", "prod")).toHaveCSS("background-image", /gradient/);
  await expect(cell(page, "web", "prod")).toHaveCSS("background-image", "none");

  await link(page, "web").press("Shift+Tab");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("dialog", { name: "web" }).locator(".stage .reason")).toHaveText([/\w/, /\w/]);
  await page.keyboard.press("Escape");
  await expect(button(page, "Up to date: reasons for web")).toBeFocused();

  await field(page, "Status").check();
  await expect(page.locator(".matrix .group strong")).toHaveText(["Unknown", "Up to date"]);
  await page.keyboard.press("Control+k");
  await page.getByRole("combobox", { name: "Search" }).fill("db");
  await expect(page.getByRole("combobox", { name: "Search" })).toHaveAccessibleDescription(reason);
});

test("a bright tile counts its unknown lines, at every size", async ({ page, server, visit }) => {
  const reason = await openEstate(server);
  for (const path of ["/tiles?env=side", "/tiles?tv=1", "/tiles"]) {
    await visit(path);
    await expect(tile(page, "shop").first().getByRole("img", { name: "1 unknown", exact: true })).toBeVisible();
  }
  await expect(tile(page, "shop")).toContainText("1 of 2 up to date");
  await tile(page, "shop").click();
  await expect(tile(page.locator(".card"), "db")).toContainText(reason);
  await tile(page.locator(".card"), "db").click();
  await expect(page.getByRole("dialog").locator(".stage .reason")).toHaveText([reason, reason]);
});

test.describe("on a phone", () => {
  test.use({ hasTouch: true, viewport: { width: 360, height: 740 } });

  test("a tap gives a reason in the matrix and on a target's page", async ({ page, server, visit }) => {
    const reason = await openEstate(server);
    await visit("/");
    await button(page, "Unknown: reasons for db").tap();
    await expect(page.getByRole("dialog").locator(".stage .reason")).toHaveText([reason, reason]);
    await visit("/targets/live");
    await expect(page.locator(".workload[data-state=unknown]")).toContainText(reason);
    await page.locator(".workload[data-state=current] .why").tap();
    await expect(page.locator(".tooltip")).toHaveText(/^Up to date\. \w/);
  });
});

test("Updates says how many services could not be checked, until a policy settles them", async ({ page, server, visit }) => {
  const reason = await openEstate(server);
  await visit("/updates");
  await expect(page.locator(".empty")).toContainText("No known updates");
  await page.getByText("1 service could not be checked").click();
  await expect(page.locator(".unchecked dt")).toHaveText(["db"]);

  await link(page, "db").click();
  await expect(page.locator(".state-reason")).toHaveText(reason);
  await button(page, "Version policy").click();
  await field(page, "Repository").fill("none");
  await button(page, "Save").click();
  await expect(page.locator(".summary")).toContainText(/Up to date.*Its other environments only/);
  await goTo(page, "Updates");
  await expect(page.getByText("No updates waiting")).toBeVisible();
});
