import { Fleet, REFUSED, button, expect, field, rows, test, workload } from "../harness";
import { Receiver, signature } from "../harness/receiver";

test("a failing channel says why, and mending it sends what waited", async ({ page, server, visit, expectedErrors }) => {
  expectedErrors.push(REFUSED);
  const [receiver, dialog] = [await Receiver.start(), page.getByRole("dialog")];
  const fleet = await Fleet.create(server, { prod: ["prod-eu"] });
  await fleet.report("prod-eu", []);
  await visit("/");
  await page.keyboard.type("gn");
  await expect(page.getByText("No channels")).toBeVisible();

  await button(page, "Add a channel").click();
  await field(dialog, "Name").fill("ops");
  await field(dialog, "Type").selectOption("Webhook");
  await field(dialog, "URL").fill("not a url");
  await field(dialog, "Signing secret").fill("hidden-word");
  await button(dialog, "Add channel").click();
  await expect(field(dialog, "URL")).toHaveAccessibleDescription(/not a URL that starts with/);
  await field(dialog, "URL").fill(`http://${receiver.host}/hidden-path`);
  await button(dialog, "Add channel").click();
  await expect(rows(page, "Channels")).toContainText(["Not tried yet"]);

  receiver.status = 404;
  await button(page, "Test ops").click();
  await expect(page.getByText(`The test of ops failed: ${receiver.host} answered 404`)).toBeVisible();
  await server.api("POST", "notification-rules", { channel: "ops" });
  await fleet.report("prod-eu", [workload("api", "1.0.0", { app: "shop" })]);
  await expect(rows(page, "Recent deliveries")).toContainText([/api \(shop\) 1\.0\.0 was deployed.*Retrying/, "Failed"]);
  await expect(rows(page, "Channels")).toContainText(["1 waiting"]);

  await button(page, "Edit ops").click();
  for (const label of ["URL", "Signing secret"]) await expect(field(dialog, label)).toHaveValue("");
  expect(await page.content()).not.toMatch(/hidden-(word|path)/);
  receiver.status = 200;
  await field(dialog, "Name").fill("team");
  await button(dialog, "Save").click();
  await expect(rows(page, "Recent deliveries")).toContainText([/team.*was deployed.*Sent/, "Failed"]);
  const last = receiver.calls.at(-1)!;
  expect(last.headers["x-goliash-signature"]).toBe(signature(last, "hidden-word"));
});

test("a digest rule starts in the browser's zone, and is edited and deleted", async ({ page, server, visit, expectedErrors }) => {
  expectedErrors.push(REFUSED);
  const dialog = page.getByRole("dialog");
  await server.api("POST", "environments", { name: "prod" });
  await server.api("POST", "channels", { name: "mail", type: "email", to: ["ops@example.com"] });
  await visit("/notifications");

  await button(page, "Add a rule").click();
  await field(dialog, "Send").selectOption("In a weekly digest");
  await field(dialog, "Day").selectOption("Friday");
  await field(dialog, "Hour").selectOption("16:00");
  await dialog.getByRole("checkbox", { name: "Removed" }).uncheck();
  await field(dialog, "Environments").fill("prd");
  await button(dialog, "Add rule").click();
  await expect(field(dialog, "Environments")).toHaveAccessibleDescription(/the environments are prod/);
  await field(dialog, "Environments").fill("Prod, ");
  await field(dialog, "Least version jump").selectOption("Minor");
  await button(dialog, "Add rule").click();
  const rule = rows(page, "Notification rules");
  await expect(rule).toContainText([/Version changed, Rollout abandoned, New release.*environments: prod.*minor.*Weekly, Friday 16:00 Asia\/(Kolkata|Calcutta)/]);

  await button(page, "Edit rule 1").click();
  await dialog.getByRole("checkbox", { name: "Removed" }).check();
  await field(dialog, "Send").selectOption("At once");
  await field(dialog, "Least version jump").selectOption("");
  await button(dialog, "Save").click();
  await expect(rule).toContainText([/All but container and config changes\s*environments: prod\s*Instant/]);

  await button(page, "Delete rule 1").click();
  await button(dialog, "Delete rule").click();
  await button(page, "Delete mail").click();
  await button(dialog, "Delete channel").click();
  await expect(page.getByText("No channels")).toBeVisible();
});

test("a failed message says why, and is sent again once", async ({ page, server, visit }) => {
  const receiver = await Receiver.start();
  await server.api("POST", "channels", { name: "ops", type: "webhook", url: `http://${receiver.host}/hook` });
  receiver.status = 400;
  await server.api("POST", "channels/ops/test");
  await visit("/notifications");
  await expect(rows(page, "Channels")).toContainText([/Failed.*answered 400 Bad Request/]);

  receiver.status = 200;
  await button(page, "Send again: delivery 1").dblclick();
  await expect(rows(page, "Recent deliveries")).toContainText(["Sent"]);
  await expect(button(page, "Send again: delivery 1")).toBeHidden();
  expect(receiver.calls).toHaveLength(2);
});

test("a channel or a rule that can send nothing is saved with a warning", async ({ page, visit }) => {
  const dialog = page.getByRole("dialog");
  await visit("/notifications");
  await button(page, "Add a channel").click();
  await field(dialog, "Name").fill("mail");
  await field(dialog, "Type").selectOption("Email");
  await field(dialog, "Recipients").fill("ops@example.com");
  await button(dialog, "Add channel").click();
  await expect(page.getByText("Saved, but no mail server is set up")).toBeVisible();
  await expect(rows(page, "Channels")).toContainText(["No mail server is set up"]);

  await button(page, "Add a rule").click();
  await field(dialog, "Services").fill("apl");
  await button(dialog, "Add rule").click();
  await expect(page.getByText('Saved, but there is no service "apl"')).toBeVisible();
  await expect(rows(page, "Notification rules")).toContainText(['There is no service "apl"']);
});
