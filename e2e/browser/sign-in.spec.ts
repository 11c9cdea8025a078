import { OWNER, REFUSED, button, expect, field, link, openShop, test } from "../harness";

test("only the logged link sets up the owner, and it works once", async ({ page, server, expectedErrors }) => {
  expectedErrors.push(REFUSED);
  await page.goto(server.url);
  await expect(page.getByRole("heading", { name: "Finish setting up Goliash" })).toBeVisible();

  await page.goto(`${server.url}/setup?token=wrong`);
  await expect(page.getByRole("heading", { name: "This setup link does not work" })).toBeVisible();

  const setup = `${server.url}/setup?token=${await server.setupToken()}`;
  await page.goto(setup);
  await field(page, "Email").fill(OWNER.email);
  for (const label of ["Password", "Password again"]) await field(page, label).fill("short");
  await page.keyboard.press("Enter");
  await expect(field(page, "Password")).toHaveAttribute("aria-invalid", "true");
  await field(page, "Password").fill(OWNER.password);
  await page.keyboard.press("Enter");
  await expect(field(page, "Password again")).toHaveAccessibleDescription("The two passwords differ.");
  await field(page, "Password again").fill(OWNER.password);
  await page.keyboard.press("Enter");
  await expect(button(page, "Add your first target")).toBeVisible();

  await page.goto(setup);
  await expect(link(page, "Sign in")).toBeVisible();
});

test("signing in returns to the page that was asked for", async ({ page, server, visit, expectedErrors }) => {
  expectedErrors.push(REFUSED);
  await openShop(server);
  await visit("/");
  await button(page, "Sign out").click();
  await expect(page).toHaveURL(/\/login/);

  await page.goto(`${server.url}/inventory?image=envoy`);
  await field(page, "Email").fill(OWNER.email);
  await field(page, "Password").fill("not the password");
  await page.keyboard.press("Enter");
  await expect(page.getByText("or the password is wrong")).toBeVisible();
  await expect(field(page, "Email")).toHaveValue(OWNER.email);
  await field(page, "Password").fill(OWNER.password);
  await page.keyboard.press("Enter");
  await expect(page).toHaveURL(`${server.url}/inventory?image=envoy`);
});

test("signing in never leads to another site", async ({ page, server }) => {
  await server.signIn(page);
  await page.context().clearCookies();
  await page.goto(`${server.url}/login?next=${encodeURIComponent(`//localhost:${new URL(server.url).port}/inbox`)}`);
  await field(page, "Email").fill(OWNER.email);
  await field(page, "Password").fill(OWNER.password);
  await page.keyboard.press("Enter");
  await expect(page).toHaveURL(`${server.url}/`);
});
