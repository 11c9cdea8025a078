import { Fleet, OWNER, type Workload, accept, button, expect, field, invite, link, rows, settled, test, workload } from "../harness";
import { Receiver, signature } from "../harness/receiver";

const SECRET = "a signing secret";

test("from the setup link, through a viewer who can change nothing, to a signed webhook for a deploy", async ({ page, browser, server }) => {
  await page.goto(`${server.url}/setup?token=${await server.setupToken()}`);
  await field(page, "Email").fill(OWNER.email);
  for (const label of ["Password", "Password again"]) await field(page, label).fill(OWNER.password);
  await page.keyboard.press("Enter");
  await expect(button(page, "Add your first target")).toBeVisible();
  const fleet = await Fleet.create(server, { prod: ["prod-eu"] });
  const running = (tag: string): Workload[] => [workload("api", tag, { app: "shop", team: "payments" }), workload("stray", "1.0.0", { service: null })];
  await fleet.report("prod-eu", running("1.0.0"));

  await page.goto(`${server.url}/settings`);
  const viewer = await (await browser.newContext()).newPage();
  await accept(viewer, await invite(page, "viewer@example.com"));
  await expect(link(viewer, "api")).toBeVisible();

  const [receiver, dialog] = [await Receiver.start(), page.getByRole("dialog")];
  await page.goto(`${server.url}/notifications`);
  await button(page, "Add a channel").click();
  await field(dialog, "Name").fill("deploys");
  await field(dialog, "Type").selectOption("Webhook");
  await field(dialog, "URL").fill(`http://${receiver.host}/hook`);
  await field(dialog, "Signing secret").fill(SECRET);
  await button(dialog, "Add channel").click();
  await button(page, "Add a rule").click();
  await field(dialog, "Environments").fill("prod");
  await button(dialog, "Add rule").click();
  await expect(rows(page, "Notification rules")).toHaveCount(1);

  const changing = /^(Add|New|Edit|Delete|Test|Invite|Save|Revoke|Rotate|Map|Ignore|Put off|Acknowledge|Check now|Rename|Merge|Set|Accept)\b/;
  for (const path of ["/", "/agents", "/inbox", "/services/api", "/settings", "/notifications"]) {
    await viewer.goto(server.url + path);
    await settled(viewer);
    await expect(viewer.getByRole("button", { name: changing }), path).toHaveCount(0);
  }
  await expect(rows(viewer, "Channels")).toContainText(["deploys"]);
  await expect(viewer.getByText(receiver.host)).toHaveCount(0);

  // Hidden buttons are a courtesy: every route that changes anything must refuse too.
  const { paths } = await server.api<{ paths: Record<string, object> }>("GET", "openapi.json");
  const writes = Object.entries(paths)
    .filter(([path]) => path.startsWith("/api/v1/") && path !== "/api/v1/report/verify")
    .flatMap(([path, methods]) => Object.keys(methods).filter((method) => method !== "get").map((method) => [method, path] as const));
  expect(writes).toContainEqual(["post", "/api/v1/notification-rules"]);
  for (const [method, path] of writes) {
    const answer = await viewer.request.fetch(server.url + path.replace(/\{\w+\}/g, "1"), { method, data: {}, headers: { origin: server.url } });
    expect([answer.status(), await answer.text()], `${method} ${path}`).toEqual([403, expect.stringContaining("has the viewer role")]);
  }

  await fleet.report("prod-eu", running("1.1.0"));
  await expect(rows(viewer, "Recent deliveries")).toContainText([/api \(shop\) went from 1\.0\.0 to 1\.1\.0.*Sent/]);
  expect(receiver.calls).toHaveLength(1);
  const call = receiver.calls[0]!;
  expect(call.headers["x-goliash-signature"]).toBe(signature(call, SECRET));
  expect(Math.abs(Number(call.headers["x-goliash-timestamp"]) - Date.now() / 1000)).toBeLessThan(300);
  expect(JSON.parse(call.body)).toMatchObject({
    digest: false,
    items: [{ type: "version_changed", service: "api", app: "shop", owner: "payments", environment: "prod", target: "prod-eu", from: "1.0.0", to: "1.1.0" }],
  });

  await page.goto(`${server.url}/audit`);
  await expect(page.getByRole("row").filter({ hasText: "created the channel" })).toContainText([/owner@example\.com.*deploys/i]);
  await viewer.context().close();
});
