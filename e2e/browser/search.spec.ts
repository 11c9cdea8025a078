import { Fleet, SHOP_WORKLOADS, button, expect, field, openShop, test, workload } from "../harness";

test("letters in order find services, applications, targets and pages", async ({ page, server, visit }) => {
  const fleet = await openShop(server);
  await fleet.report("prod-us", [...SHOP_WORKLOADS["prod-us"], workload("cefiro-pgvector", "1.0.0")]);
  await visit("/settings");
  const options = page.getByRole("listbox").getByRole("option");
  for (const [letters, found, address] of [
    ["pgv", "cefiro-pgvectorService", "/services/cefiro-pgvector"],
    ["BLLNG", "billingApplication", "/tiles?app=billing"],
    ["prodeu", "prod-euTarget", `/targets/${fleet.ids["prod-eu"]}`],
    ["hyg", "Image hygienePage", "/hygiene"],
    ["ldgr", "ledgerService", "/services/ledger"],
    ["inbox", "InboxPage", "/inbox"],
  ] as const) {
    await page.keyboard.press("Control+k");
    await page.getByRole("combobox", { name: "Search" }).fill(letters);
    await expect(options.first()).toHaveText(found);
    await page.keyboard.press("Enter");
    await expect(page).toHaveURL(server.url + address);
  }

  await visit("/");
  await page.keyboard.press("Meta+k");
  await expect(options.filter({ hasText: "recent" })).toHaveText([/^Inbox/, /^ledger/, /^Image hygiene/, /^prod-eu/, /^billing/]);
  await expect(options.nth(1).getByRole("img", { name: "Needs attention" })).toBeVisible();
  for (const key of ["ArrowDown", "ArrowDown", "ArrowUp", "Enter"]) await page.keyboard.press(key);
  await expect(page).toHaveURL(/\/services\/ledger$/);

  await button(page, "Search").click();
  await page.keyboard.type("vgp-nothing");
  await expect(page.getByText("Nothing has those letters")).toBeVisible();
  await page.keyboard.press("Escape");
  await expect(page.getByRole("dialog")).toHaveCount(0);
  await expect(button(page, "Search")).toBeFocused();
});

test("? lists the shortcuts, and g goes to each page, but never while typing", async ({ page, server, visit }) => {
  await Fleet.create(server, { prod: ["cluster"] }).then((fleet) => fleet.report("cluster", [workload("web", "1.0.0")]));
  await visit("/");
  await field(page, "Filter services").pressSequentially("gt?/");
  await expect(page).toHaveURL(`${server.url}/?q=gt%3F%2F`);
  await expect(page.getByRole("dialog")).toHaveCount(0);

  for (const key of ["Escape", "Escape"]) await page.keyboard.press(key);
  await expect(page).toHaveURL(`${server.url}/`);
  await page.keyboard.press("?");
  const listed = page.getByRole("dialog", { name: "Keyboard shortcuts" }).locator("section", { hasText: "Go to" });
  await expect(listed).toContainText(/Matrixg m.*Tilesg t.*Updatesg u.*Deliveryg d.*Historyg h.*Inboxg i/);
  const [titles, keys] = await Promise.all([listed.locator("dt").allInnerTexts(), listed.locator("dd").allInnerTexts()]);
  await page.keyboard.press("Escape");
  for (const [index, title] of titles.entries()) {
    await page.keyboard.type(keys[index]!.replace(/\s/g, ""));
    await expect(page.getByRole("heading", { level: 1 })).toHaveText(title);
  }
});
