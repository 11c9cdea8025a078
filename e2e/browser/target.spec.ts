import { Fleet, expect, field, link, minutesAgo, openShop, prodWithApi, rows, test, withoutUpstream, workload } from "../harness";

const COLUMNS = ".column h3";

test("a target's page shows its figures, its workloads and what changed", async ({ page, server, visit }) => {
  const fleet = await openShop(server, minutesAgo(5));
  await fleet.report("prod-eu", prodWithApi("1.4.1"), minutesAgo(2));
  await fleet.report("staging-eu", [workload("web", "2.0.0"), workload("api", "1.6.0"), workload("search", "0.9.0")]);
  await visit("/agents");
  await link(page, "prod-eu").click();
  await expect(page.locator(".share")).toHaveText("33%2 of 6 workloads up to date 2 unknownServices5With drift2In the inbox1");
  await expect(page.locator(".deploys li")).toHaveCount(30);
  await expect(page.getByText("1 deploy in 30 days")).toBeVisible();
  await expect(rows(page, "Events")).toHaveText([/api.*1\.4\.0 to 1\.4\.1/]);

  await expect(page.locator(COLUMNS)).toHaveText(["billing", "shop", "tools", "discovery"]);
  await expect(page.getByRole("group", { name: "tools" })).toContainText("namespace, no app label");
  const shop = page.getByRole("group", { name: "shop" }).getByRole("listitem");
  await expect(shop).toHaveText([/^api1\.4\.1ghcr\.io\/acme\/apibehind stagingapi/, /^web2\.0\.0/]);
  await expect(shop.last().locator(".dots i")).toHaveCount(3);

  for (const [grouping, columns] of Object.entries({
    Namespace: ["billing", "shop", "tools", "no namespace"],
    Team: ["payments", "storefront", "no owner"],
    Status: ["Needs attention", "Behind", "Not mapped", "Unknown", "Up to date"],
  })) {
    await field(page, grouping).check();
    await expect(page.locator(COLUMNS)).toHaveText(columns);
  }
  await field(page, "Filter workloads").fill("disagree 3.1");
  await expect(page).toHaveURL(/group=status&q=disagree/);
  await page.reload();
  await expect(page.locator(".workload strong")).toHaveText(["ledger"]);
});

test("a workload that lags behind the rest of its cell is not shown as up to date", async ({ page, server, visit }) => {
  const fleet = await Fleet.create(server, { staging: ["one"], prod: ["two"] });
  await fleet.report("one", [workload("web", "2.0.0")]);
  await fleet.report("two", [workload("web", { "2.0.0": 5 })]);
  await withoutUpstream(server, "web");
  await visit(`/targets/${fleet.ids.two}`);
  await expect(page.locator(".workload[data-state=current] strong")).toHaveText(["web"]);
  await fleet.report("two", [workload("web", { "2.0.0": 5 }), workload("web-old", "1.0.0", { service: "web", repository: "ghcr.io/acme/web" })]);
  await expect(page.locator(".workload[data-state=unknown] strong")).toHaveText(["web"]);
  await expect(page.locator(".workload[data-state=behind] strong")).toHaveText(["web-old"]);
});

test("a workload that has moved on is not blamed for its cell being behind", async ({ page, server, visit }) => {
  const fleet = await openShop(server);
  await fleet.report("prod-us", [workload("api", { "1.5.0": 1 }, { app: "shop" })]);
  await visit(`/targets/${fleet.ids["prod-us"]}`);
  await expect(page.locator(".workload .badge")).toHaveText(["targets disagree"]);
  await visit(`/targets/${fleet.ids["prod-eu"]}?q=api`);
  await expect(page.locator(".workload .badge")).toHaveText(["behind staging", "targets disagree"]);
});

test("a target shows its platform's versions, and why their support is unknown", async ({ page, server, visit }) => {
  const fleet = await Fleet.create(server, { prod: ["eu"] });
  await fleet.report("eu", [], minutesAgo(3), { product: "kubernetes", version: "v1.31.4-eks-2d5f260" });
  await visit("/agents");
  await expect(rows(page, "Targets")).toHaveText([/Amazon EKS 1\.31\.4\s*Support unknown/]);
  await link(page, "eu").click();
  await expect(page.locator(".notice")).toContainText("The calendar of Amazon EKS is not known");
  await fleet.report("eu", [workload("web", "2.0.0")], minutesAgo(2), { product: "kubernetes", version: "v1.32.1-eks-4096722" });
  await expect(rows(page, "Platform versions")).toHaveText([/1\.32\.1.*Now/, /v1\.31\.4-eks-2d5f260/]);
});
