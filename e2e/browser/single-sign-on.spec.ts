import { Process, REFUSED, Server, button, expect, field, goTo, link, rows, test } from "../harness";

test("single sign-on says why it refuses, leads to the page that was asked for, and ends with a removal", async ({ page, context, expectedErrors }) => {
  expectedErrors.push(REFUSED);
  const users = [
    { sub: "insider", email: "ops@example.com", email_verified: true, groups: ["platform"] },
    { sub: "outsider", email: "someone@example.net", email_verified: true },
  ];
  const provider = new Process("oidc-provider-mock", ["--port=0", ...users.map((user) => `--user-claims=${JSON.stringify(user)}`)]);
  let server: Server | undefined;
  try {
    const port = await provider.waitFor(/running on http:\/\/127\.0\.0\.1:(\d+)\s/);
    server = await Server.start({
      // Under another name it is another site, so the cookies have to survive a real round trip.
      GOLIASH_OIDC_ISSUER: `http://localhost:${port}`,
      GOLIASH_OIDC_CLIENT_ID: "goliash",
      GOLIASH_OIDC_CLIENT_SECRET: "any",
      GOLIASH_OIDC_DOMAINS: "example.com",
      GOLIASH_OIDC_ROLE_MAP: "platform=admin",
      GOLIASH_PASSWORD_LOGIN: "false",
    });
    // The provider's page takes its style from the internet.
    await context.route((url) => !["localhost", "127.0.0.1"].includes(url.hostname), (route) => route.fulfill({ contentType: "text/css" }));
    await context.route("**/favicon.ico", (route) => route.fulfill());
    const answer = async (choice: string): Promise<void> => {
      await page.goto(`${server!.url}/audit?q=joined`);
      await expect(link(page, "Continue with single sign-on")).toBeVisible();
      await expect(field(page, "Password")).toHaveCount(0);
      await link(page, "Continue with single sign-on").click();
      await button(page, choice).click();
    };
    await answer("Deny");
    await expect(page.getByRole("alert")).toContainText("did not let you in");
    await answer("outsider");
    await expect(page.getByRole("alert")).toContainText("not in a domain that may sign in");
    await answer("insider");
    await expect(page).toHaveURL(`${server.url}/audit?q=joined`);
    await expect(page.getByRole("table")).toContainText("joined by single sign-on as ops@example.comwith the role admin");

    await goTo(page, "Settings");
    const row = rows(page, "Users").filter({ hasText: "ops@example.com" });
    for (const [choice, role] of [[null, "adminautomatic"], ["admin", "adminSingle"], ["Follow the groups", "adminautomatic"]] as const) {
      await button(page, "Change the role of ops@example.com").click();
      if (choice) await field(page, "Role").selectOption({ label: choice });
      await button(page.getByRole("dialog"), "Save").click();
      await expect(page.getByRole("dialog")).toHaveCount(0);
      await expect(row).toContainText(role);
    }

    await button(page, "New token").click();
    await field(page, "Name").fill("deploys");
    await button(page, "Create token").click();
    await expect(page.locator("pre")).toContainText("glsh_api_");
    await page.reload();
    await expect(rows(page, "API tokens").filter({ hasText: "deploys" })).toContainText("ops@example.com");
    await button(page, "Remove ops@example.com").click();
    await expect(page.getByRole("dialog")).toContainText("The API token deploys is revoked.");
    await button(page, "Remove person").click();
    await expect(page).toHaveURL(/\/login/);
    await answer("insider");
    await expect(page.getByRole("alert")).toContainText("Ask an admin to invite you again");
  } finally {
    await page.close();
    await Promise.all([provider.stop("SIGKILL"), server?.stop()]);
  }
});
