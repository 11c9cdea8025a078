import type { Page } from "@playwright/test";

import { Fleet, REFUSED, type Server, button, expect, field, rows, test, workload } from "../harness";

type Request = [method: string, route: string, body: unknown];

interface Race {
  path: string;
  opener: string;
  /** What is typed, and into which field. */
  typed: [label: string, text: string];
  save?: string;
  theirs: Request;
  notice: string;
  /** What a route answers once both are saved. */
  result: [route: string, fields: Record<string, unknown> | Record<string, unknown>[]];
}

const RACES: Record<string, Race> = {
  "a service's owner": {
    path: "/services/api",
    opener: "Edit",
    typed: ["Owner", "mine"],
    theirs: ["PATCH", "services/api", { owner: "theirs" }],
    notice: "Owner: now “theirs”. Saving again replaces that with yours.",
    result: ["services/api", { owner: "mine" }],
  },
  "a service's delays": {
    path: "/services/api",
    opener: "Edit",
    typed: ["End of life", "2d"],
    theirs: ["PATCH", "services/api", { owner: "theirs", version_policy: { drift_alert_after: { env: "1d" } } }],
    notice: "Behind the environment before: now “1d”.",
    result: ["services/api", { owner: "theirs", version_policy: { drift_alert_after: { env: "1d", eol: "2d" } } }],
  },
  "a policy": {
    path: "/services/api",
    opener: "Version policy",
    typed: ["Pinned major", "3"],
    theirs: ["PATCH", "services/api", { version_policy: { track: "minor" } }],
    notice: "Open drift for: now “minor”.",
    result: ["services/api", { version_policy: { track: "minor", pin_major: 3 } }],
  },
  "a target": {
    path: "/agents",
    opener: "Edit cluster",
    typed: ["Poll interval", "60"],
    theirs: ["PATCH", "targets/cluster", { settings: { kubernetes: { exclude_namespaces: ["tools"] } } }],
    notice: "Leave out namespaces: now “tools”.",
    result: ["targets/cluster", { poll_interval_seconds: 60, settings: { kubernetes: { exclude_namespaces: ["tools"] } } }],
  },
  "an environment": {
    path: "/agents",
    opener: "Rename prod",
    typed: ["Name", "live"],
    save: "Rename",
    theirs: ["PATCH", "environments/prod", { name: "PROD" }],
    notice: "Name: now “PROD”.",
    result: ["environments", [{ name: "live" }]],
  },
  "an application's owner": {
    path: "/?group=app",
    opener: "Set the owner of shop",
    typed: ["Owner", "mine"],
    theirs: ["PATCH", "applications/shop", { owner: "theirs" }],
    notice: "Owner: now “theirs”.",
    result: ["applications", [{ owner: "mine" }]],
  },
  "a channel": {
    path: "/notifications",
    opener: "Edit ops",
    typed: ["Name", "alerts"],
    theirs: ["PATCH", "channels/ops", { secret: "theirs" }],
    notice: "A setting that this form does not show is different.",
    result: ["channels/alerts", { has_secret: true }],
  },
  "a notification rule": {
    path: "/notifications",
    opener: "Edit rule 1",
    typed: ["Owners", "mine"],
    theirs: ["PATCH", "notification-rules/1", { mode: "daily", events: ["deployed"] }],
    notice: "Send: now “daily”.",
    result: ["notification-rules/1", { owners: ["mine"], mode: "daily", events: ["deployed"] }],
  },
  "the application label": {
    path: "/settings",
    opener: "",
    typed: ["Application label key", "mine"],
    theirs: ["PATCH", "workspace", { app_label: "theirs" }],
    notice: "Application label key: now “theirs”.",
    result: ["workspace", { app_label: "mine" }],
  },
};

async function furnish(server: Server): Promise<void> {
  const fleet = await Fleet.create(server, { prod: ["cluster"] });
  await fleet.report("cluster", [{ ...workload("api", "1.0.0"), namespace: "shop", labels: { "goliash.service": "api" } }]);
  await server.api("POST", "channels", { name: "ops", type: "webhook", url: "http://127.0.0.1:9/" });
  await server.api("POST", "notification-rules", { channel: "ops" });
}

/** Holds the page's next request to a route back, until the function that it gives is called. */
async function hold(page: Page, method: string, route: string): Promise<() => void> {
  let release = (): void => {};
  const released = new Promise<void>((resolve) => (release = resolve));
  await page.route(`**/api/v1/${route}`, async (request) => {
    if (request.request().method() === method) await released;
    await request.continue();
  });
  return release;
}

for (const [name, race] of Object.entries(RACES)) {
  test(`the form of ${name} stops at a colleague's change, and keeps both`, async ({ page, server, visit, expectedErrors }) => {
    expectedErrors.push(REFUSED);
    await furnish(server);
    await visit(race.path);
    if (race.opener) await button(page, race.opener).click();
    const [input, save] = [field(page, race.typed[0]), button(page, race.save ?? "Save")];
    await input.fill(race.typed[1]);
    await server.api(...race.theirs);
    await save.click();
    await expect(page.locator(".conflict")).toContainText(race.notice);
    await expect(input).toHaveValue(race.typed[1]);
    await save.click();
    await expect(page.locator(".toast")).toContainText("Saved");
    expect(await server.api("GET", race.result[0])).toMatchObject(race.result[1]);
  });
}

test("a role, a namespace map and a new rule stop at a colleague's change", async ({ page, server, visit, expectedErrors }) => {
  expectedErrors.push(REFUSED);
  await furnish(server);
  await server.api("POST", "users", { email: "vi@example.com" });
  const conflict = page.locator(".conflict");
  await visit("/settings");
  await button(page, "Change the role of vi@example.com").click();
  await server.api("PATCH", "users/vi@example.com", { role: "admin" });
  await button(page.getByRole("dialog"), "Save").click();
  await expect(conflict).toContainText("Role: now “admin”.");
  await expect(field(page, "Role")).toHaveValue("admin");

  await visit("/agents");
  await button(page, "Namespaces of cluster").click();
  await expect(field(page, "Environments of namespaces")).toHaveValue("");
  await server.api("PUT", "targets/cluster/namespaces", { namespace_environments: { shop: "dev" } });
  await button(page, "Apply").click();
  await expect(conflict).toContainText("now “shop=dev”");

  await visit("/inbox");
  await button(page, "New rule").click();
  await field(page, "Pattern").fill("web");
  await field(page.getByRole("dialog"), "Service").fill("mine");
  await server.api("POST", "rules", { match: "image_repo", pattern: "web", service: "theirs" });
  await button(page, "Add rule").click();
  await expect(conflict).toContainText("maps it to theirs");
  await button(page, "Add rule").click();
  await expect(rows(page, "Rules")).toHaveCount(2);
});

test("a change to what a form does not touch lets it save at once", async ({ page, server, visit, expectedErrors }) => {
  expectedErrors.push(REFUSED);
  await furnish(server);
  await visit("/services/api");
  await button(page, "Edit").click();
  await field(page, "Owner").fill("mine");
  await server.api("PATCH", "services/api", { version_policy: { track: "major" } });
  await button(page, "Save").click();
  await expect(page.getByRole("dialog")).toBeHidden();
  expect(await server.api("GET", "services/api")).toMatchObject({ owner: "mine", version_policy: { track: "major" } });
});

test("a double click acts once, also when the first click has already been answered", async ({ page, server, visit }) => {
  await Fleet.create(server, { dev: [], staging: [], prod: [] });
  await visit("/agents");
  const sent: string[] = [];
  page.on("request", (request) => request.method() === "GET" || sent.push(request.method()));
  await button(page, "Move dev later").hover();
  for (const clickCount of [1, 2]) {
    await page.mouse.down({ clickCount });
    await page.mouse.up({ clickCount });
    await expect(rows(page, "Environments")).toHaveText([/staging/, /dev/, /prod/]);
  }
  await button(page, "Move prod earlier").press("Enter");
  await expect(rows(page, "Environments")).toHaveText([/staging/, /prod/, /dev/]);
  expect(sent).toEqual(["PUT", "PUT"]);
});

test("a button outside a form waits for its last request", async ({ page, server, visit }) => {
  await furnish(server);
  await visit("/notifications");
  const release = await hold(page, "POST", "channels/ops/test");
  const send = page.getByRole("button", { name: /test/i });
  await send.press("Enter");
  await send.press("Enter");
  release();
  await expect(page.locator(".toast")).toContainText("failed");
  expect(await server.api("GET", "notification-deliveries")).toHaveLength(1);
});

test("a request that ends late closes no other dialog, and loses no token", async ({ page, server, visit }) => {
  await server.api("POST", "tokens", { name: "old" });
  await visit("/settings");
  const [revoke, create] = [await hold(page, "DELETE", "tokens/old"), await hold(page, "POST", "display-links")];
  await button(page, "Revoke old").click();
  await button(page, "Revoke token").click();
  await button(page, "Cancel").click();
  await page.getByRole("button", { name: /New display link/ }).click();
  await field(page, "Name").fill("hall");
  await page.keyboard.press("Enter");
  await button(page, "Cancel").click();
  await button(page, "New token").click();
  await field(page, "Name").fill("new");
  await page.keyboard.press("Enter");
  await expect(page.locator("pre")).toContainText("glsh_api_");

  revoke();
  await expect(page.locator(".toast")).toContainText("Revoked old");
  create();
  await expect(page.locator("main")).toContainText("hall");
  await expect(page.locator("pre")).toContainText("glsh_api_");
  await button(page, "Done").click();
  await expect(page.locator("pre")).toContainText("/display/");
});

test("a filter finds a name in its other Unicode form", async ({ page, server, visit }) => {
  for (const name of ["Caf\u00e9", "other"]) await server.api("POST", "services", { name });
  await visit(`/services?q=${encodeURIComponent("cafe\u0301")}`);
  await expect(rows(page, "Services")).toHaveText([/Caf\u00e9/]);
});
