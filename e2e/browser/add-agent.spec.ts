import path from "node:path";

import { Process, binary, button, expect, field, rows, test } from "../harness";
import { documented } from "../harness/manual";

test.beforeEach(async ({ page, visit }) => {
  await visit("/agents");
  await button(page, "Add an agent").click();
  await field(page, "Name").fill("edge");
  await page.keyboard.press("Enter");
});

test("the commands for a shell start an agent as they are pasted", async ({ page, server }) => {
  const commands = (await page.locator("pre").innerText()).replace(/goliash-agent$/, "exec $&");
  await button(page, "Done").click();
  const PATH = `${path.dirname(binary("goliash-agent"))}:${process.env.PATH}`;
  const agent = new Process("sh", ["-c", commands], { PATH, GOLIASH_DATA_DIR: path.join(server.dir, "agent") });
  await expect(rows(page, "Agents")).toContainText(/edge.*Online/).finally(() => agent.stop());
});

test("every other place gets the manual's commands, with the address, token and image", async ({ page }) => {
  const token = /glsh_agent_[^']+/.exec(await page.locator("pre").innerText())![0];
  await field(page, "Server address").fill("https://goliash.test/it's");
  const exports = `export GOLIASH_SERVER_URL='https://goliash.test/it'\\''s'\nexport GOLIASH_AGENT_TOKEN='${token}'\n`;
  const shown = (): Promise<string | null> => page.locator("pre").textContent();

  await field(page, "Runs in").selectOption("Kubernetes");
  await field(page, "Image").fill("ghcr.io/acme/agent:7");
  for (const place of ["Kubernetes", "Docker", "Docker Compose", "Docker Swarm", "Nomad", "Amazon ECS"]) {
    await field(page, "Runs in").selectOption(place);
    await expect.poll(shown).toBe(`${exports}export GOLIASH_AGENT_IMAGE='ghcr.io/acme/agent:7'\n${documented(place)}`);
  }
  await field(page, "Runs in").selectOption("systemd service");
  await expect.poll(shown).toBe(exports + documented("systemd service"));
  await expect(field(page, "Image")).toBeHidden();
});

test("with an environment to enrol into, one token for many comes first", async ({ page, server, visit }) => {
  await button(page, "Done").click();
  await server.api("POST", "environments", { name: "prod" });
  await visit("/agents");
  await button(page, "Add an agent").click();
  await field(page, "Name").fill("stores");
  await button(page, "Get the commands").click();
  await expect(page.locator("pre")).toContainText("glsh_enrol_");
  const commands = (await page.locator("pre").innerText()).replace(/goliash-agent$/, "exec $&");
  await button(page, "Done").click();
  await expect(rows(page, "Enrolment tokens")).toContainText(/stores.*in prod \(expires/);

  const PATH = `${path.dirname(binary("goliash-agent"))}:${process.env.PATH}`;
  const own = { GOLIASH_AGENT_NAME: "store-1", GOLIASH_AGENT_PLATFORM: "nomad", NOMAD_ADDR: server.url };
  const agent = new Process("sh", ["-c", commands], { PATH, GOLIASH_DATA_DIR: path.join(server.dir, "agent"), ...own });
  await expect(rows(page, "Agents").last()).toContainText(/store-1.*Online.*store-1/).finally(() => agent.stop());

  await button(page, "Rotate the token of store-1").click();
  await button(page, "Rotate token").click();
  await button(page, "Done").click();
  await expect(rows(page, "Agents").last()).toContainText("It still uses its old token.");
});
