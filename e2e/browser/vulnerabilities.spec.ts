import { Fleet, type Workload, button, expect, field, line, link, minutesAgo, rows, test, workload } from "../harness";

const DIGEST = `sha256:${"a".repeat(64)}`;

function withDigest(one: Workload): Workload {
  return { ...one, containers: one.containers.map((container) => ({ ...container, digest: DIGEST })) };
}

test("a finding leads from the list to its periods, is accepted, and goes into the audit report", async ({ page, server, visit }) => {
  const fleet = await Fleet.create(server, { prod: ["cluster"] });
  await fleet.report("cluster", [withDigest(workload("api", "1.0.0")), workload("web", "1.0.0")], minutesAgo(5));
  await visit("/vulnerabilities");
  await expect(page.getByText("No scanner has reported")).toBeVisible();
  await expect(page.locator(".coverage")).toContainText("0 of 2 images scanned.");

  const vulnerability = { id: "CVE-2026-1", severity: "High", description: "<b>A flaw</b>", knownExploited: [{ cve: "CVE-2026-1" }] };
  await server.api("POST", `scans?digest=${DIGEST}`, {
    matches: [{ vulnerability, artifact: { name: "parser", version: "2.0" } }],
    descriptor: { timestamp: new Date() },
  });
  await expect(rows(page, "Vulnerabilities")).toHaveText([/CVE-2026-1\s*<b>A flaw<\/b>.*known exploited.*parser\s*no fix yet.*api\s*prod/]);
  await expect(page.locator(".coverage")).toContainText("1 of 2 images scanned.");
  await expect(rows(page, "Not scanned")).toHaveText([/web:1\.0\.0.*reports no digest/]);
  await link(page, "CVE-2026-1").click();
  await expect(page.locator(".verdict")).toContainText(/^CVE-2026-1 still runs in prod.*1 of 2 images scanned/);

  await visit("/?group=none");
  await expect(line(page, "api")).toContainText("exploited");
  await visit("/services/api");
  const dialog = page.getByRole("dialog");
  await button(page, "Acknowledge").click();
  await field(dialog, "Covers").selectOption("vulnerability");
  await field(dialog, "Advisory").fill("cve-2026-1");
  await field(dialog, "Reason").fill("It is never called.");
  await field(dialog, "For").fill("30d");
  await button(dialog, "Acknowledge").click();
  await expect(rows(page, "Acknowledgements")).toHaveText([/CVE-2026-1.*It is never called\./]);
  await expect(rows(page, "Vulnerabilities")).toHaveText([/accepted/]);

  await visit("/vulnerabilities");
  await button(page, "Audit report").click();
  const download = page.waitForEvent("download");
  await button(dialog, "Download").click();
  expect((await download).suggestedFilename()).toMatch(/^goliash-report-.*\.zip$/);
});
