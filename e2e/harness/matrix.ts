import type { Locator, Page } from "@playwright/test";

/** A service's line of the matrix, or its lines when it has one per application. Only lines in view are drawn. */
export function line(page: Page, service: string): Locator {
  return page.getByRole("row").filter({ has: page.getByRole("link", { name: service, exact: true }) });
}

export function cell(page: Page, service: string, environment: string): Locator {
  return line(page, service).locator(`[data-environment=${JSON.stringify(environment)}]`);
}

/** A cell's versions, the primary first, each reading like `1.4.2 ×3`. */
export function versions(page: Page, service: string, environment: string): Locator {
  return cell(page, service, environment).locator(".running");
}
