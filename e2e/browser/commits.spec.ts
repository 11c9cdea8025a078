import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";

import AxeBuilder from "@axe-core/playwright";

import { Fleet, REFUSED, Server, button, test as base, expect, field, link, minutesAgo, overflow, rows, workload } from "../harness";

const TITLES = ["First", "Fix the <img src=x onerror=alert(1)> label (#12)", "Speed up search (#13)"];
const sha = (index: number): string => String(index + 1).repeat(39) + "a";
const commit = (index: number): object => ({ sha: sha(index), commit: { message: TITLES[index], author: { name: "Zoë Brandt" } } });

/** GitHub with the repository acme/api, whose tag v1.N.0 is at its commit N. */
function github(path: string): object | undefined {
  const [, kind = "", name = ""] = /^\/repos\/acme\/api\/?(commits\/tags|commits|compare)?\/?(.*)$/.exec(path) ?? [];
  const index = (hash = ""): number => TITLES.findIndex((_, own) => sha(own).startsWith(hash));
  if (kind === "commits/tags") return /^v1\.[0-2]\.0$/.test(name) ? commit(Number(name[3])) : undefined;
  if (kind === "commits") return index(name) < 0 ? undefined : commit(index(name));
  if (kind !== "compare") return name === "" ? {} : undefined;
  const [from = 0, to = 0] = name.split("...").map((hash) => index(hash));
  const commits = TITLES.map((_, own) => commit(own)).slice(from + 1, to + 1);
  return { total_commits: commits.length, behind_by: Math.max(from - to, 0), commits };
}

const test = base.extend({
  server: async ({ page }, use) => {
    const outside = createServer((request, response) => {
      const answer = github(request.url?.split("?")[0] ?? "");
      response.writeHead(answer ? 200 : 404).end(JSON.stringify(answer ?? {}));
    });
    await once(outside.listen(0, "127.0.0.1"), "listening");
    const server = await Server.start({ GOLIASH_GITHUB_API_URL: `http://127.0.0.1:${(outside.address() as AddressInfo).port}` });
    const fleet = await Fleet.create(server, { staging: ["test"], prod: ["live"] });
    const steps = [
      ["test", "1.0.0", "2.0.0"],
      ["live", "1.0.0", "2.0.0"],
      ["test", "1.2.0", "2.1.0"],
      ["live", "1.2.0", "2.0.1"],
      ["live", "1.0.0", "2.0.1"],
      ["test", "1.2.0", "2.1.0"],
    ] as const;
    for (const [index, [target, api, web]] of steps.entries()) {
      await fleet.report(target, [workload("api", api), workload("web", web)], minutesAgo(8 - index));
    }
    await server.api("PATCH", "services/api", { version_policy: { github: "acme/api" } });
    await use(server);
    await page.close();
    await server.stop();
    outside.close();
  },
});

test("a promotion shows its commits as text, its warnings, or why they are unknown", async ({ page, visit }) => {
  await visit("/delivery");
  await expect(rows(page, "Warnings")).toHaveText([/api.*1\.2\.0 waits for prod, but was rolled back/, /web.*2\.0\.1 reached prod without/]);

  const dialog = page.getByRole("dialog");
  await button(page, "Commits of api").click();
  await expect(rows(page, "Commits")).toHaveText([/3333333.*Speed up search.*#13.*Zoë Brandt/, /<img src=x onerror=alert\(1\)>/]);
  await expect(dialog).toContainText("1.2.0 in staging has 2 commits that 1.0.0 in prod lacks.");
  await expect(dialog).toContainText("was rolled back");
  await expect(link(dialog, "#12")).toHaveAttribute("href", "https://github.com/acme/api/pull/12");
  expect((await new AxeBuilder({ page }).analyze()).violations).toEqual([]);
  await page.setViewportSize({ width: 390, height: 800 });
  expect((await overflow(page))[0]).toBe(0);
  await page.keyboard.press("Escape");

  await button(page, "Commits of web").click();
  await expect(dialog).toContainText(/The commits are unknown.*name the Git repository/);
});

test("Compare and the service's page lead to the commits, and a commit to where it runs", async ({ page, visit, expectedErrors }) => {
  const dialog = page.getByRole("dialog");
  await visit("/compare?from_env=staging&to_env=prod");
  await expect(rows(page, "Warnings")).toHaveCount(2);
  await button(page, "Commits of api").click();
  await expect(dialog).toContainText("1.0.0 is behind: it lacks 2 commits that 1.2.0 has.");

  await visit("/services/api");
  await expect(rows(page, "Warnings")).toHaveCount(1);
  await button(rows(page, "Promotions"), "Commits of api").click();
  await expect(rows(page, "Commits")).toHaveCount(2);
  await page.keyboard.press("Escape");

  expectedErrors.push(REFUSED);
  await button(page, "Find a commit").click();
  await field(dialog, "A commit's hash or address").fill("main");
  await page.keyboard.press("Enter");
  await expect(dialog.getByRole("alert")).toContainText("seven digits");
  await field(dialog, "A commit's hash or address").fill(" 2222222 ");
  await button(dialog, "Find").click();
  await expect(rows(page, "Where it runs")).toHaveText([/staging.*1\.2\.0.*Contains it/, /prod.*1\.0\.0.*Lacks it/]);
});
