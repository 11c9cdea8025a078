import { expect, link, minutesAgo, openShop, prodWithApi, rows, SHOP_WORKLOADS, test, workload } from "../harness";

test("the delivery page shows what waits, deploys per week and lead times, and follows a promotion", async ({ page, server, visit }) => {
  const fleet = await openShop(server, minutesAgo(9));
  const staging = SHOP_WORKLOADS["staging-eu"].map((one) =>
    one.name === "api" ? workload("api", "1.6.0", { app: "shop", team: "storefront", namespace: "shop" }) : one,
  );
  const arrived = minutesAgo(7);
  await fleet.report("staging-eu", staging, arrived);
  await visit("/");
  await page.keyboard.press("g");
  await page.keyboard.press("d");
  await expect(rows(page, "Waiting for promotion")).toHaveText([/api.*1\.6\.0.*minor.*staging.*prod.*1\.4\.0.*storefront\s*[67]m/]);

  await fleet.report("prod-eu", prodWithApi("1.6.0"), new Date(arrived.getTime() + 5 * 60_000));
  await expect(page.getByText("Nothing is waiting")).toBeVisible();
  await expect(rows(page, "Deploys by service").first()).toHaveText(/api\s*1\s*1\s*staging → prod\s*5m/);
  await expect(page.getByRole("list", { name: "Deploys per week in prod" }).getByRole("listitem", { name: /: 1 deploy$/ })).toHaveCount(1);

  await page.getByRole("searchbox").fill("payments");
  await expect(rows(page, "Deploys by service")).toHaveText([/^ledger/]);
});

test("the API reference shows each route's role, parameters and answer", async ({ page, visit }) => {
  await visit("/settings");
  await link(page, "API reference").click();
  await page.getByRole("searchbox").fill("get /api/v1/verify");
  await expect(page.locator("summary")).toHaveText([/GET\s*\/api\/v1\/verify.*viewer/]);
  await page.locator("summary").click();
  await expect(page.getByRole("listitem").filter({ hasText: "A tag, or a digest." })).toContainText("version");
  await expect(page.getByRole("listitem").filter({ hasText: /^verified/ })).toContainText("boolean");
});
