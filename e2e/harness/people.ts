import type { Page } from "@playwright/test";

import { button, field, settled } from "./page";

export const PASSWORD = "a password of their own";

/** Invites a person from the settings page, which must be open, and gives their link. */
export async function invite(page: Page, email: string, role = "viewer"): Promise<string> {
  await button(page, "Invite person").click();
  const dialog = page.getByRole("dialog");
  await field(dialog, "Email").fill(email);
  await field(dialog, "Role").selectOption(role);
  await button(dialog, "Invite").click();
  const link = await dialog.locator("pre").innerText();
  await button(dialog, "Done").click();
  return link;
}

/** Accepts an invitation, which signs the page in as that person. */
export async function accept(page: Page, link: string): Promise<void> {
  await page.goto(link);
  for (const label of ["Password", "Password again"]) await field(page, label).fill(PASSWORD);
  await button(page, "Accept invitation").click();
  await button(page, "Sign out").waitFor();
  await settled(page);
}
