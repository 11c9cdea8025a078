import { Fleet, REFUSED, button, expect, field, goTo, link, openShop, rows, test, workload } from "../harness";

/** For each platform, what is typed into its form and the settings that this must give. */
const FORMS: [string, Record<string, string>, Record<string, unknown>][] = [
  ["Kubernetes", { "Leave out namespaces": "kube-system, tools" }, { kubernetes: { exclude_namespaces: ["kube-system", "tools"] } }],
  ["Amazon ECS", { Region: " eu-west-1 ", "AWS profile": "audit" }, { credentials_ref: "audit", ecs: { region: "eu-west-1" } }],
  [
    "AWS Lambda",
    { Region: "eu-west-1", "Environments of aliases": "live = prod\ncanary=-\n" },
    { lambda: { alias_environments: { live: "prod", canary: "-" } } },
  ],
  ["Nomad", { Address: "https://nomad.test:4646" }, { nomad: { address: "https://nomad.test:4646" } }],
  ["Docker Swarm", { "Docker host": "tcp://proxy.test:2375" }, { swarm: { docker_host: "tcp://proxy.test:2375" } }],
  ["Docker", { "Docker host": "tcp://proxy.test:2375", "Compose projects": "shop" }, { docker: { projects: ["shop"] } }],
  [
    "Compose files",
    { Files: "/srv/my shop/compose.yaml", Variables: 'TAG="1.3.0"' },
    { compose: { files: ["/srv/my shop/compose.yaml"], variables: { TAG: "1.3.0" } } },
  ],
];

// Every target here belongs to an agent that never runs, so nothing is collected.
test("each platform has a form of its own", async ({ page, server, visit }) => {
  await Fleet.create(server, { prod: [] });
  await visit("/agents");
  const dialog = page.getByRole("dialog");
  for (const [index, [platform, typed, settings]] of FORMS.entries()) {
    await button(page, "Add a target").click();
    await field(dialog, "Name").fill(`target-${index}`);
    await field(dialog, "Platform").selectOption({ label: platform });
    await field(dialog, "Collected by").selectOption("fleet");
    for (const [label, text] of Object.entries(typed)) await field(dialog, label).fill(text);
    await button(dialog, "Add target").click();
    await expect(rows(page, "Targets")).toHaveCount(index + 1);
    expect(await server.api("GET", `targets/target-${index}/settings`)).toMatchObject(settings);
  }
  await button(page, "Edit target-6").click();
  await expect(field(dialog, "Variables")).toHaveValue("TAG=1.3.0");
  await field(dialog, "Poll interval").fill("60");
  await button(dialog, "Save").click();
  await expect(dialog).toBeHidden();
  expect(await server.api("GET", "targets/target-6")).toMatchObject({ poll_interval_seconds: 60 });
  expect(await server.api("GET", "targets/target-6/settings")).toMatchObject(FORMS[6]![2]);
});

test("a refusal stands beside its field, and what was typed stays", async ({ page, server, visit, expectedErrors }) => {
  expectedErrors.push(REFUSED);
  await Fleet.create(server, { prod: ["taken"] });
  await visit("/agents");
  await button(page, "Add a target").click();
  const dialog = page.getByRole("dialog");
  await field(dialog, "Platform").selectOption("Nomad");
  await field(dialog, "Collected by").selectOption("fleet");
  await field(dialog, "Environment").selectOption("New environment…");
  const good = { Name: "nomad", "New environment": "edge", "Poll interval": "30", Address: "https://nomad.test" };
  for (const [label, text] of Object.entries(good)) await field(dialog, label).fill(text);
  for (const [label, bad, reason] of [["Name", "taken", /already/], ["Poll interval", "29", /30/], ["Address", "ftp://x", /URL/]] as const) {
    await field(dialog, label).fill(bad);
    await button(dialog, "Add target").click();
    await expect(field(dialog, label)).toBeFocused();
    await expect(field(dialog, label)).toHaveAttribute("aria-invalid", "true");
    await expect(field(dialog, label)).toHaveAccessibleDescription(reason);
    await field(dialog, label).fill(good[label]);
  }
  await button(dialog, "Add target").click();
  await expect(rows(page, "Targets").filter({ hasText: "nomad" })).toContainText("edge");
});

test("an agent comes with a command to paste, and a failing target with its cause", async ({ page, server, visit }) => {
  const fleet = await openShop(server);
  await visit("/agents");
  await fleet.reportFailure("prod-us", "namespace <b>billing</b> is forbidden");
  await expect(rows(page, "Targets").filter({ hasText: "prod-us" })).toContainText("Failingnamespace <b>billing</b> is forbidden");

  await button(page, "Add an agent").click();
  await field(page, "Name").fill("edge");
  await field(page, "The token is for").selectOption("One agent, whose targets I add");
  await field(page, "Name").focus();
  await page.keyboard.press("Enter");
  const command = await page.locator("pre").innerText();
  expect(command).toContain(`GOLIASH_SERVER_URL='${server.url}'`);
  const token = /glsh_agent_[^']+/.exec(command)![0];
  await button(page, "Done").click();
  await server.call(token, "POST", "/agent/v1/register", { version: "9.9.9", hostname: "edge-1", platforms: [] });
  await expect(rows(page, "Agents").filter({ hasText: "edge" })).toContainText(/Online.*edge-1.*9\.9\.9/);
  await button(page, "Revoke edge").click();
  await button(page, "Revoke agent").click();
  await expect(rows(page, "Agents").filter({ hasText: "edge" })).toContainText("Revoked");
  await expect(server.call(token, "GET", "/agent/v1/config")).rejects.toThrow("401");
});

test("environments are renamed, reordered, and deleted once empty", async ({ page, server, visit }) => {
  await openShop(server);
  await visit("/agents");
  await button(page, "Move prod earlier").press("Enter");
  await expect(rows(page, "Environments")).toHaveText([/prod/, /staging/]);
  await expect(button(page, "Move prod later")).toBeFocused();
  await button(page, "Rename staging").click();
  await field(page, "Name").fill("qa");
  await page.keyboard.press("Enter");
  await expect(rows(page, "Environments")).toHaveText([/prod/, /qa/]);
  await expect(button(page, "Delete qa")).toHaveCount(0);

  await button(page, "Delete staging-eu").click();
  await expect(page.getByRole("dialog")).toContainText("4 workloads");
  await button(page, "Delete target").click();
  await button(page, "Delete qa").click();
  await button(page, "Delete environment").click();
  await goTo(page, "Matrix");
  await expect(page.getByRole("columnheader")).toHaveText(["Service", "prod", "Latest"]);
});

test("a service gets an owner, and is deleted once it runs nowhere", async ({ page, server, visit, expectedErrors }) => {
  // The page may ask for the service once more while it is being deleted.
  expectedErrors.push(REFUSED);
  const fleet = await Fleet.create(server, { prod: ["cluster"] });
  await fleet.report("cluster", [workload("legacy", "1.0.0")]);
  await visit("/services");
  await link(page, "legacy").click();
  await button(page, "Edit").click();
  await field(page, "Owner").fill("platform");
  await page.keyboard.press("Enter");
  await expect(page.locator(".summary").first()).toContainText("platform");
  await expect(button(page, "Delete")).toHaveCount(0);
  await fleet.report("cluster", []);
  await button(page, "Delete").click();
  await button(page, "Delete service").click();
  await expect(page.getByText("No services yet")).toBeVisible();
  await goTo(page, "History");
  await expect(rows(page, "Events")).toHaveText([/Removedlegacy/]);
});

test("settings hold the application label key and API tokens", async ({ page, server, visit }) => {
  await visit("/settings");
  await field(page, "Application label key").fill("example.com/app");
  await page.keyboard.press("Enter");
  await expect(page.getByText("applies from each target's next snapshot")).toBeVisible();

  await button(page, "New token").click();
  await field(page, "Name").fill("scraper");
  await page.keyboard.press("Enter");
  const token = await page.locator("pre").innerText();
  expect(await server.call(token, "GET", "/api/v1/workspace")).toMatchObject({ app_label: "example.com/app" });
  await page.keyboard.press("Escape");
  await button(page, "Revoke scraper").click();
  await button(page, "Revoke token").click();
  await expect(page.getByText("No API tokens")).toBeVisible();
  await expect(server.call(token, "GET", "/api/v1/workspace")).rejects.toThrow("401");
});
