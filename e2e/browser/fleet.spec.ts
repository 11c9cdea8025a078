import { Fleet, button, cell, expect, field, rows, test, workload } from "../harness";

const STORES = Array.from({ length: 11 }, (_, index) => `c${index + 1}`);

test("many targets are summarised in order, and open into a live column each", async ({ page, server, visit }) => {
  const fleet = await Fleet.create(server, { prod: STORES });
  for (const name of STORES) await fleet.report(name, [workload("till", name === "c10" ? "1.0.0" : "1.1.0")]);
  await visit("/");
  await expect(cell(page, "till", "prod")).toContainText("c1, c2 and 8 more");

  await page.getByRole("columnheader").getByRole("button", { name: "prod" }).click();
  await expect(page).toHaveURL(/targets_of=prod/);
  await expect(page.getByRole("columnheader")).toHaveText(["Service", ...STORES, "Latest"]);
  await expect(cell(page, "till", "c10")).toContainText(/1\.0\.0.*targets disagree/);
  await expect(cell(page, "till", "c2")).not.toContainText("disagree");
  await fleet.report("c10", [workload("till", "1.1.0")]);
  await expect(cell(page, "till", "c10")).toContainText("1.1.0");
  await page.getByLabel("A column for each target of").selectOption("");
  await expect(cell(page, "till", "prod")).toContainText("c1, c2 and 9 more");
});

test("a badge is a picture that needs no sign-in, until it is revoked", async ({ page, server, visit }) => {
  await (await Fleet.create(server, { prod: ["eu"] })).report("eu", [workload("till", "1.1.0")]);
  await visit("/settings");
  await button(page, "New badge").click();
  await field(page.getByRole("dialog"), "Service").fill("till");
  await button(page, "Create badge").click();
  const address = /\((.*)\)/.exec(await page.locator("pre").innerText())![1]!;
  await button(page, "Done").click();
  expect(await (await fetch(address)).text()).toContain("till · prod: 1.1.0");
  const draw = (source: string): Promise<number> => {
    const image = Object.assign(new Image(), { src: source });
    return image.decode().then(() => image.naturalHeight);
  };
  expect(await page.evaluate(draw, address)).toBe(20);

  await expect(rows(page, "Badges")).toContainText("till in prod");
  await button(page, "Revoke till-prod").click();
  await button(page, "Revoke badge").click();
  await expect.poll(async () => (await fetch(address)).status).toBe(404);
});
