import { Fleet, expect, field, minutesAgo, rows, test, workload } from "../harness";

test("exposure tells where a version ran, and what was not observed", async ({ page, server, visit }) => {
  const fleet = await Fleet.create(server, { staging: ["one"], prod: ["two", "mute"] });
  await fleet.report("one", [workload("web", "1.11.3")], minutesAgo(9));
  await fleet.report("two", [workload("web", "1.11.3")], minutesAgo(9));
  await fleet.report("one", [workload("web", "1.11.5")], minutesAgo(4));
  await visit("/exposure");
  await expect(page.getByText("Which image?")).toBeVisible();
  await field(page, "Image").fill("web");
  await field(page, "Versions").fill("<1.11.5");
  await expect(page.locator(".verdict")).toContainText(/^web <1\.11\.5 still runs in prod, since .* It may still run on mute/);
  await expect(rows(page, "Periods")).toHaveText([/prod \/ two.*Still runs/, /staging \/ one/]);
  await expect(page.getByRole("list", { name: "prod" }).getByRole("listitem")).toHaveText([/^Not observed/, /^Ran/]);
  await expect(rows(page, "Not observed")).toHaveText([/^mutenot reporting yet/]);
});
