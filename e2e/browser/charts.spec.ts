import { Fleet, REFUSED, button, expect, field, minutesAgo, rows, test, workload } from "../harness";

test("a service shows its chart now and before, and an admin names its repository", async ({ page, server, visit, expectedErrors }) => {
  expectedErrors.push(REFUSED);
  const fleet = await Fleet.create(server, { prod: ["live"] });
  const web = workload("web", "1.0.0", { namespace: "shop" });
  for (const [version, ago] of [["1.2.0", 5], ["1.3.0", 0]] as const) {
    await fleet.report("live", [{ ...web, labels: { ...web.labels, "helm.sh/chart": `shop-${version}` } }], minutesAgo(ago));
  }
  await visit("/services/web");
  const [charts, dialog] = [page.getByRole("region", { name: "Charts" }), page.getByRole("dialog")];
  await expect(rows(page, "Chart versions")).toHaveText([/prod.*1\.3\.0.*1\.2\.0.*Helm shop\/shop/]);
  await expect(charts).toContainText("repository unknown");

  await button(charts, "Name its repository").click();
  await field(dialog, "Repository").fill("bitnami");
  await page.keyboard.press("Enter");
  await expect(dialog).toContainText("It must look like https://");
  await field(dialog, "Repository").fill(" https://Charts.test/ ");
  await page.keyboard.press("Enter");
  await expect(charts.locator(".line-title code")).toHaveText("https://charts.test");

  await button(charts, "Change repository").click();
  await field(dialog, "Repository").fill("");
  await page.keyboard.press("Enter");
  await expect(charts).toContainText("repository unknown");

  await visit("/updates");
  await page.getByText("Which, and why").click();
  await button(page, "Name its repository").click();
  await expect(dialog).toContainText("Repository of the chart shop");
});
