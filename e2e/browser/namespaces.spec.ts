import { Fleet, type Server, button, expect, field, goTo, rows, test, versions, workload } from "../harness";

/** One cluster in prod, with a namespace for each stage and a preview. */
async function openCluster(server: Server): Promise<void> {
  const fleet = await Fleet.create(server, { prod: ["cluster"] });
  const tags = { "shop-dev": "1.2.0", "shop-staging": "1.1.0", "shop-prod": "1.0.0", "shop-pr-42": "1.3.0" };
  await fleet.report("cluster", Object.entries(tags).map(([namespace, tag]) => workload("web", tag, { namespace })));
}

test("a proposal is previewed, edited and applied, and its previews stay out of the matrix", async ({ page, server, visit }) => {
  await openCluster(server);
  await visit("/targets/cluster");
  await expect(page.locator(".notice")).toContainText([/3 namespaces would move, and dev, staging would be created/]);
  await button(page, "Review").click();
  await expect(rows(page, "Namespaces").filter({ hasText: "shop-pr-42" })).toContainText(/prod to preview/);

  await field(page, "Environments of namespaces").fill("shop-dev");
  await expect(field(page, "Environments of namespaces")).toHaveAccessibleDescription(/no equals sign/);
  await field(page, "Environments of namespaces").fill("*-dev=dev\nshop-staging=qa\nshop-pr-*=-");
  await expect(rows(page, "Namespaces").filter({ hasText: "shop-staging" })).toContainText(/prod to qa/);
  expect(await server.api("GET", "environments")).toHaveLength(1);
  await button(page, "Apply").click();
  await expect(page.locator(".workload .tag")).toHaveText(["preview"]);
  await expect(button(page, "Review")).toHaveCount(0);

  await goTo(page, "Inventory");
  await expect(rows(page, "Containers").filter({ hasText: "1.3.0" })).toContainText("preview");
  await goTo(page, "Matrix");
  await expect(page.getByRole("columnheader")).toHaveText(["Service", "dev", "qa", "prod", "Latest"]);
  await expect(versions(page, "web", "prod")).toHaveText(["1.0.0 ×2"]);
});

test("the list of targets leads to the map, and editing a target keeps it", async ({ page, server, visit }) => {
  await openCluster(server);
  await visit("/agents");
  await button(page, "Namespaces of cluster").click();
  await button(page, "Apply").click();
  await expect(rows(page, "Targets")).toContainText(["staging"]);
  const saved = await server.api<{ kubernetes: { namespace_environments: object } }>("GET", "targets/cluster/settings");

  await button(page, "Edit cluster").click();
  await expect(field(page, "Environments of namespaces")).toHaveValue(/=staging/);
  await field(page, "Leave out namespaces").fill("kube-*");
  await button(page, "Save").click();
  await expect(page.getByRole("dialog")).toBeHidden();
  expect(await server.api("GET", "targets/cluster/settings")).toMatchObject({
    kubernetes: { exclude_namespaces: ["kube-*"], namespace_environments: saved.kubernetes.namespace_environments },
  });
});
