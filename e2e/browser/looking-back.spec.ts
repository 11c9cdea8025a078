import {
  REFUSED, SHOP_WORKLOADS, type Server, button, expect, field, link, localField, minutesAgo, openShop, prodWithApi, rows, test,
  versions,
} from "../harness";

/** In prod, `api` goes 1.4.0, 1.5.0, back to 1.4.0, and then 1.4.1. */
async function deployAndRollBack(server: Server): Promise<Record<"deploy" | "rollback" | "fix", Date>> {
  const [deploy, rollback, fix] = [minutesAgo(600), minutesAgo(300), minutesAgo(1)];
  const fleet = await openShop(server, minutesAgo(3000));
  await fleet.report("prod-eu", prodWithApi({ "1.5.0": 5 }), deploy);
  await fleet.report("prod-eu", prodWithApi("1.4.0"), rollback);
  await fleet.report("prod-eu", prodWithApi("1.4.1"), fix);
  for (const target of ["staging-eu", "prod-us"] as const) await fleet.report(target, SHOP_WORKLOADS[target]);
  return { deploy, rollback, fix };
}

test("the picker takes local time, to the second, and the past is obvious", async ({ page, server, visit }) => {
  const { deploy } = await deployAndRollBack(server);
  await visit("/?group=team");
  await button(page, "Time travel").click();
  for (const [moment, version] of [[deploy, "1.5.0 ×5"], [new Date(+deploy - 1000), "1.4.0 ×2"]] as const) {
    await page.getByLabel(/^Date and time in Asia/).fill(localField(moment));
    await expect(link(page, "Export CSV")).toBeDisabled();
    await button(page, "Show").click();
    await expect(versions(page, "api", "prod")).toHaveText(version);
  }
  await expect(page.getByText(/^Showing the past: .* UTC\+5:30$/)).toBeVisible();
  await expect(page.getByText("behind staging")).toHaveCount(0);
  await expect(page).toHaveURL(/group=team&at=/);
  await expect(link(page, "Export CSV")).toHaveAttribute("href", /&at=/);
  await button(page, "Back to now").click();
  await expect(versions(page, "api", "prod")).toHaveText("1.4.1 ×2");
  await page.goBack();
  await expect(versions(page, "api", "prod")).toHaveText("1.4.0 ×2");
});

test("a time that cannot be shown says why", async ({ page, server, visit, expectedErrors }) => {
  expectedErrors.push(REFUSED);
  await openShop(server);
  await visit("/?at=2001-01-01");
  await expect(page.locator(".notice")).toContainText("400 days");
  await expect(link(page, "Export CSV")).toBeDisabled();
  await visit("/?at=yesterdayish");
  await expect(page.locator(".notice")).toContainText("is not a time");
  await expect(page.getByRole("table")).toHaveCount(0);
});

test("the timeline marks deploys, and is stepped by key or dragged", async ({ page, server, visit }) => {
  await deployAndRollBack(server);
  await visit("/");
  await button(page, "Time travel").click();
  await field(page, "Length of the timeline").selectOption("24 hours");
  await expect(page.locator(".marks i")).toHaveCount(3);

  const slider = page.getByRole("slider");
  // With no pause between them, so that a step that is still on its way must not swallow the next.
  for (let step = 0; step < 3; step++) await slider.press("ArrowLeft");
  await expect(versions(page, "api", "prod")).toHaveText("1.5.0 ×5");
  await expect(page.getByText("api 1.4.0 → 1.5.0 in prod")).toBeVisible();
  await button(page, "Previous change").click();
  await expect(page.getByText("No earlier change is recorded.")).toBeVisible();
  await slider.press("ArrowRight");
  await expect(versions(page, "api", "prod")).toHaveText("1.4.0 ×2");
  await slider.press("End");
  await expect(page).toHaveURL(`${server.url}/`);

  await slider.dragTo(page.locator(".marks i").first(), { force: true });
  await expect(page).toHaveURL(/at=/);
  const strip = (await slider.boundingBox())!;
  await slider.click({ position: { x: strip.width * (1 - 450 / 1440), y: 10 } });
  await expect(versions(page, "api", "prod")).toHaveText("1.5.0 ×5");
});

test("two moments are compared, with what was rolled back in between", async ({ page, server, visit }) => {
  const { deploy, rollback } = await deployAndRollBack(server);
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await visit("/compare");
  await expect(rows(page, "Differences")).toHaveText([/api.*prod.*Upgraded \(patch\).*1\.4\.0 ×2.*1\.4\.1 ×2/]);
  await expect(rows(page, "Events")).toHaveCount(3);

  await field(page, "Environment").selectOption("prod");
  await field(page, "From").fill(localField(rollback));
  await field(page, "To").fill(localField(deploy));
  await button(page, "Compare").click();
  await expect(page.getByText("The first moment must come before the second.")).toBeVisible();
  await field(page, "To").fill(localField(rollback));
  await button(page, "1 hour").click();
  await expect(rows(page, "Differences")).toHaveText([/Downgraded \(minor\)/]);
  await expect(rows(page, "Events")).toHaveText([/1\.5\.0 to 1\.4\.0/]);
  await button(page, "Copy as Markdown").click();
  await expect(page.getByText("Copied.")).toBeVisible();
  expect(await page.evaluate(() => navigator.clipboard.readText())).toMatch(
    /^### Changes in prod from .*\| api \| downgraded \(minor\).* \| 1\.5\.0 ×5 \| 1\.4\.0 ×2 \|/s,
  );
});

test("two environments are compared", async ({ page, server, visit }) => {
  await openShop(server);
  await visit("/compare");
  await link(page, "Two environments").click();
  await expect(rows(page, "Differences")).toHaveText([/^apiOlder \(minor\)/, /^ledgerDifferent/, /^notesOnly in prod/]);
  await button(page, "Swap the environments").click();
  await expect(page).toHaveURL(/from_env=prod&to_env=staging/);
  await expect(rows(page, "Differences").first()).toContainText("Newer (minor)");
});

test("the history is filtered and paged, and leads to the matrix of each moment", async ({ page, server, visit }) => {
  const fleet = await openShop(server, minutesAgo(10));
  for (let patch = 1; patch <= 105; patch++) await fleet.report("prod-eu", prodWithApi(`1.4.${patch}`), minutesAgo(9 - patch / 20));
  await fleet.report("prod-us", []);
  await visit("/events");
  await field(page, "Event type").selectOption("Removed");
  await expect(rows(page, "Events")).toHaveText([/Removedledger.*3\.0\.0.*prod \/ prod-us/]);
  await field(page, "Event type").selectOption("Version changed");
  await field(page, "Service name").fill("api");
  await expect(page).toHaveURL(/service=api/);
  await expect(rows(page, "Events")).toHaveCount(100);
  await link(page, "Older").click();
  await expect(rows(page, "Events")).toHaveCount(5);
  await link(rows(page, "Events").last(), "Matrix then").click();
  await expect(versions(page, "api", "prod")).toHaveText("1.4.1 ×2");
});

test("the inventory and hygiene find sidecars, now and in the past", async ({ page, server, visit }) => {
  const { deploy } = await deployAndRollBack(server);
  await visit("/hygiene");
  await page.getByRole("button", { name: /^Moving tag/ }).click();
  await expect(rows(page, "Findings")).toHaveText([/envoy:latest.*prod \/ prod-eu \/ shop\/web \/ envoy/]);
  await rows(page, "Findings").getByRole("link").click();
  await expect(rows(page, "Containers")).toHaveText([/envoyproxy\/envoy.*latest.*shop \/ web/]);

  await field(page, "Image").fill("api");
  await expect(rows(page, "Containers")).toHaveCount(2);
  await field(page, "Environment").selectOption("prod");
  await expect(rows(page, "Containers")).toHaveText([/1\.4\.1/]);
  await button(page, "Time travel").click();
  await page.getByLabel(/^Date and time/).fill(localField(deploy));
  await button(page, "Show").click();
  await expect(rows(page, "Containers")).toHaveText([/1\.5\.0/]);
  const csv = await page.request.get(server.url + (await link(page, "Export CSV").getAttribute("href")));
  expect((await csv.text()).trim().split("\n").slice(1)).toEqual([expect.stringContaining("ghcr.io/acme/api,1.5.0")]);
});

test("looking back from a second time that is half typed asks for the rest", async ({ page, server, visit }) => {
  await openShop(server);
  await visit("/compare");
  await field(page, "To").pressSequentially("12");
  await button(page, "1 hour").click();
  await expect(page.getByText("Complete the second time, or empty it.")).toBeVisible();
  await expect(page).toHaveURL(/\/compare$/);
});

test("the inventory marks what a rule ignores", async ({ page, server, visit }) => {
  await openShop(server);
  await server.api("POST", "rules", { match: "ignore", pattern: "envoy" });
  await visit("/inventory?ignored=1");
  await expect(rows(page, "Containers").filter({ has: page.getByText("ignored", { exact: true }) })).toHaveText([/envoyproxy/]);
});
