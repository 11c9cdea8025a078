import { type Locator, type Page, expect } from "@playwright/test";

/** What Chromium logs for a request that the server refuses, and for one that finds no server. */
export const REFUSED = /Failed to load resource: the server responded with a status of 4\d\d/;
export const UNREACHABLE = /net::ERR_(CONNECTION_|INCOMPLETE_CHUNKED_ENCODING|EMPTY_RESPONSE)/;

export function button(scope: Page | Locator, name: string): Locator {
  return scope.getByRole("button", { name, exact: true });
}

export function link(scope: Page | Locator, name: string): Locator {
  return scope.getByRole("link", { name, exact: true });
}

/** Opens a page from the header's menus. */
export async function goTo(page: Page, title: string): Promise<void> {
  const own = page.locator("a").filter({ has: page.getByText(title, { exact: true }) });
  await page.locator(".pages").filter({ has: own }).getByRole("button").click();
  await link(page.getByRole("navigation", { name: "Pages" }), title).click();
}

export function field(scope: Page | Locator, label: string): Locator {
  return scope.getByLabel(label, { exact: true });
}

/** The rows of a table, without its header. */
export function rows(page: Page, table: string): Locator {
  return page.getByRole("table", { name: table, exact: true }).locator("tbody tr");
}

/** A cell of the tiles, by its title. */
export function tile(scope: Page | Locator, title: string): Locator {
  const page = "page" in scope ? scope.page() : scope;
  return scope.locator(".tile").filter({ has: page.locator("strong").and(page.getByText(title, { exact: true })) });
}

/** A moment as a `datetime-local` field takes it, in the time zone of the tests' browser. */
export function localField(moment: Date): string {
  return moment.toLocaleString("sv", { timeZone: "Asia/Kolkata" }).replace(" ", "T").replace(/:00$/, "");
}

/** Waits until the page is connected and nothing on it is still loading. */
export async function settled(page: Page): Promise<void> {
  await expect(page.getByRole("heading", { level: 1 })).toBeVisible();
  await expect(page.locator(".skeleton, [aria-busy=true], .connection:not([data-state=current])")).toHaveCount(0);
}

/** By how many pixels the page can be scrolled sideways, and down. */
export async function overflow(page: Page): Promise<[number, number]> {
  return page.evaluate(() => {
    const root = document.documentElement;
    return [root.scrollWidth - root.clientWidth, root.scrollHeight - root.clientHeight] as [number, number];
  });
}
