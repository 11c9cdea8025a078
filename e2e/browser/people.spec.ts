import { readFile } from "node:fs/promises";

import type { Page } from "@playwright/test";

import {
  OWNER, PASSWORD, REFUSED, type Server, accept, button, expect, field, goTo, invite, link, openShop, rows, settled, test,
} from "../harness";

/** Signs the page in as a new person, by the link that the command line prints. */
async function become(page: Page, server: Server, role: string): Promise<void> {
  const printed = new URL(await server.cli("user", "create", "-email", `${role}@example.com`, "-role", role));
  await accept(page, server.url + printed.pathname + printed.search);
}

test("an open page follows its person's role, and ends with their removal", async ({ page, browser, visit }) => {
  await visit("/settings");
  await expect(button(page, `Remove ${OWNER.email}`)).toHaveCount(0);
  const invitation = await invite(page, "Vi@Example.com");
  const row = rows(page, "Users").filter({ hasText: "vi@example.com" });
  await expect(row).toContainText(/viewer.*Invited, until/);

  const guest = await browser.newPage();
  await accept(guest, invitation);
  await expect(row).toContainText("Password");
  await guest.goto(invitation);
  await expect(guest.getByRole("heading", { name: "This link no longer works" })).toBeVisible();
  await guest.goto(new URL("/audit", invitation).href);
  await expect(guest.getByText("Only admins see the audit trail")).toBeVisible();

  await button(page, "Change the role of vi@example.com").click();
  await field(page, "Role").selectOption("admin");
  await button(page.getByRole("dialog"), "Save").click();
  await expect(rows(guest, "Changes").first()).toContainText(`${OWNER.email}changed the role of vi@example.comfrom viewer to admin`);

  await goTo(guest, "Settings");
  await expect(rows(guest, "Users").filter({ hasText: OWNER.email })).toContainText("owner");
  await expect(rows(guest, "Users").filter({ hasText: OWNER.email }).getByRole("button")).toHaveCount(0);
  await button(guest, "Invite person").click();
  await expect(field(guest, "Role").getByRole("option")).toHaveText(["viewer", "member", "admin"]);

  await button(page, "Remove vi@example.com").click();
  await button(page, "Remove person").click();
  await expect(guest).toHaveURL(/\/login/);
  await guest.close();
});

test("a password is changed in the settings, or through a sign-in link", async ({ page, server, expectedErrors }) => {
  expectedErrors.push(REFUSED);
  const signsIn = async (password: string): Promise<boolean> => {
    const body = JSON.stringify({ email: "admin@example.com", password });
    return (await fetch(`${server.url}/auth/login`, { method: "POST", body })).ok;
  };
  const choose = async (password: string): Promise<void> => {
    for (const label of ["New password", "New password again"]) await field(page, label).fill(password);
    await page.keyboard.press("Enter");
  };
  await become(page, server, "admin");
  await goTo(page, "Settings");
  await button(page, "Change password").click();
  await choose("the second password");
  await expect(field(page, "Current password")).toHaveAccessibleDescription("It is not your password");
  await field(page, "Current password").fill(PASSWORD);
  await page.keyboard.press("Enter");
  await expect(page.getByText("Changed your password")).toBeVisible();
  expect([await signsIn(PASSWORD), await signsIn("the second password")]).toEqual([false, true]);

  await button(page, "New link for admin@example.com").click();
  await button(page, "Create link").click();
  await page.goto(await page.locator("pre").innerText());
  await expect(field(page, "Email")).toHaveValue("admin@example.com");
  await choose("the third password");
  await expect(button(page, "Sign out")).toBeVisible();
  expect(await signsIn("the third password")).toBe(true);
});

/** The first words of the buttons that change something, by the least role that may. */
const DEEDS = {
  member: ["Accept", "Acknowledge", "Check", "Ignore", "Map", "Put", "Rename", "Set", "Version"],
  admin: ["Add", "Invite", "Merge", "Move", "Revoke", "Rotate"],
};

for (const role of ["viewer", "member"] as const) {
  test(`a ${role} is offered what the role allows, and nothing else`, async ({ page, server }) => {
    const fleet = await openShop(server);
    await server.api("POST", "rules", { match: "workload_name", pattern: "^old$", service: "old" });
    await become(page, server, role);
    const tabs = await page.locator(".header nav a").evaluateAll((links) => links.map((one) => one.getAttribute("href") ?? ""));
    const offered = new Set<string>();
    // A page that asks for what the role may not read fails the test too, by the error in its console.
    for (const path of [...tabs, "/tiles", "/services/api", `/targets/${fleet.ids["prod-eu"]}`]) {
      await page.goto(server.url + path);
      await settled(page);
      const labels = await page.locator("main .button:is(button)").evaluateAll((all) =>
        all.map((one) => one.getAttribute("aria-label") ?? one.textContent),
      );
      for (const label of labels) offered.add(label.trim());
    }
    const starting = (words: string[]): string[] => [...offered].filter((label) => words.includes(label.split(" ")[0]!));
    expect(starting(DEEDS.admin)).toEqual([]);
    // A member may rename a service, but not an environment.
    expect([...offered]).not.toContain("Rename prod");
    if (role === "viewer") expect(starting([...DEEDS.member, "Delete", "Edit", "New", "Remove", "Save", "Withdraw"])).toEqual([]);
    else expect([...offered]).toEqual(expect.arrayContaining(["Accept all suggestions", "New rule", "Edit"]));

    await page.keyboard.press("Control+k");
    await expect(page.getByRole("option").filter({ hasText: "Settings" })).toBeVisible();
    await expect(page.getByRole("option").filter({ hasText: "Audit trail" })).toHaveCount(0);
  });
}

test("the audit trail is filtered, paged and exported", async ({ page, server, visit }) => {
  for (let number = 0; number < 101; number++) await server.api("POST", "display-links", { name: `<b>${number}</b>` });
  await visit("/");
  for (const key of ["g", "l"]) await page.keyboard.press(key);
  const changes = rows(page, "Changes");
  await expect(changes).toHaveCount(100);
  await expect(changes.nth(1)).toContainText(/harness\s*tokencreated the display link <b>100<\/b>/);
  await link(page, "Older").click();
  await expect(changes).toHaveText([/<b>1<\/b>/, /<b>0<\/b>/, /command linecreated the API token harnessas admin/]);

  await field(page, "Who").selectOption("People");
  await expect(changes).toHaveText([/set up Goliash with the owner/]);
  const download = page.waitForEvent("download");
  await link(page, "Export CSV").click();
  const lines = (await readFile(await (await download).path(), "utf8")).trim().split("\n");
  expect(lines).toEqual([expect.stringMatching(/^id,at,actor,/), expect.stringContaining(`${OWNER.email},person,set up`)]);
  await field(page, "Filter changes").fill("display");
  await expect(page.getByText("No change matches")).toBeVisible();
});
