import { Fleet, REFUSED, button, expect, field, line, minutesAgo, rows, test, workload } from "../harness";

test("a service is renamed and then merged, with its past", async ({ page, server, visit, expectedErrors }) => {
  // The page may ask for the old name once more.
  expectedErrors.push(REFUSED);
  const fleet = await Fleet.create(server, { staging: ["test"], prod: ["live"] });
  const repository = "ghcr.io/acme/checkout";
  await fleet.report("test", [workload("chekout", "1.0.0", { repository })], minutesAgo(5));
  await fleet.report("test", [workload("chekout", "1.1.0", { repository })]);
  await fleet.report("live", [workload("checkout", "1.0.0")]);
  await visit("/services/chekout");
  const [dialog, title] = [page.getByRole("dialog"), page.getByRole("heading", { level: 1 })];

  await button(page, "Rename").click();
  await expect(dialog).toContainText("workloads whose label still says chekout");
  await field(dialog, "New name").fill("checkout");
  await page.keyboard.press("Enter");
  await expect(field(dialog, "New name")).toHaveAttribute("aria-invalid", "true");
  await field(dialog, "New name").fill("<b>till</b>");
  await page.keyboard.press("Enter");
  await expect(title).toHaveText("<b>till</b>");

  await button(page, "Merge").click();
  await field(dialog, "Merge into").selectOption("checkout");
  await expect(dialog).toContainText(/Its 1 workload, .* move to checkout\./);
  await button(dialog, "Merge services").click();
  await expect(title).toHaveText("checkout");
  await expect(page.locator(".stages .running")).toHaveText(["1.1.0 ×2", "1.0.0 ×2"]);
  await expect(rows(page, "Events").filter({ hasText: "Version changed" })).toHaveText([/1\.0\.0 to 1\.1\.0/]);
});

test("an application's owner is set from its heading, and holds where no label names one", async ({ page, server, visit }) => {
  const fleet = await Fleet.create(server, { prod: ["live"] });
  await fleet.report("live", [workload("web", "1.0.0", { app: "shop" }), workload("pay", "1.0.0", { app: "shop", team: "payments" })]);
  await visit("/");
  await button(page, "Set the owner of shop").click();
  await field(page, "Owner").fill("storefront");
  await page.keyboard.press("Enter");
  await expect(line(page, "web").locator(".owner")).toHaveText("storefront");
  await expect(line(page, "pay").locator(".owner")).toHaveText("payments");

  await visit("/tiles?app=shop");
  await button(page, "Set the owner of shop").click();
  await expect(field(page, "Owner")).toHaveValue("storefront");
});
