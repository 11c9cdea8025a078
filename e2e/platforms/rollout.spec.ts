import { Process, binary, versions } from "../harness";
import { docker, makeImages, startReplica } from "./drivers/docker";
import { Namespace, controller } from "./drivers/kubernetes";
import { setting } from "./drivers/tools";
import { expect, test } from "./estate";

/** Runs `web` three times in Kubernetes and `worker` twice in Docker, in places of their own. */
async function deploy(web: string, worker: string): Promise<{ shop: Namespace; containers: string[] }> {
  const shop = await Namespace.create("shop");
  const strategy = { rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } };
  await shop.apply(controller("Deployment", web, { replicas: 3, strategy }));
  await makeImages(worker);
  const containers = await Promise.all([worker, worker].map((image) => startReplica(shop.name, image)));
  await shop.start(web, 3);
  return { shop, containers };
}

/** What a `datetime-local` field takes in the browser's zone, which leaves out seconds that are zero. */
function typed(moment: number, timeZone: string | undefined): string {
  return new Date(moment).toLocaleString("sv", { timeZone }).replace(" ", "T").replace(/:00$/, "");
}

test("a rollout on Kubernetes and on Docker shows live, and time travel finds the old versions", async ({
  page,
  server,
  estate,
  timezoneId,
}) => {
  const { shop, containers } = await deploy("web:1.0", "worker:4.0");
  await estate.addTarget("cluster", "kubernetes", { include_namespaces: [shop.name] });
  await estate.addTarget("host", "docker", { docker_host: setting("DOCKER_HOST"), projects: [shop.name] });
  await server.signIn(page);
  await page.goto(server.url);
  let loads = 0;
  page.on("load", () => loads++);
  estate.startAgent();
  const [web, worker] = [versions(page, "web", "prod"), versions(page, "worker", "prod")];
  await expect(web).toHaveText(["1.0 ×3"]);
  await expect(worker).toHaveText(["4.0 ×2"]);
  // The picker takes whole seconds.
  const before = Math.ceil(Date.now() / 1000) * 1000;
  await makeImages("worker:4.1");
  await expect.poll(Date.now).toBeGreaterThan(before);

  await startReplica(shop.name, "worker:4.1");
  await shop.kubectl("set", "image", "deployment/web", "app=web:1.1");
  await shop.start("web:1.1", 1);
  await expect(web).toHaveText(["1.0 ×2", "1.1 ×1"]);
  await expect(worker).toHaveText(["4.0 ×2", "4.1 ×1"]);

  await startReplica(shop.name, "worker:4.1");
  await docker("rm", "--force", ...containers);
  await shop.start("web:1.1", 2);
  await expect(web).toHaveText(["1.1 ×3"]);
  await expect(worker).toHaveText(["4.1 ×2"]);

  await page.getByRole("button", { name: "Time travel" }).click();
  await page.getByLabel("Date and time").fill(typed(before, timezoneId));
  await page.getByRole("button", { name: "Show", exact: true }).click();
  await expect(web).toHaveText(["1.0 ×3"]);
  await expect(worker).toHaveText(["4.0 ×2"]);
  await page.getByRole("button", { name: "Back to now" }).click();
  await expect(web).toHaveText(["1.1 ×3"]);
  expect(loads).toBe(0);
});

test("the server collects and watches targets that have no agent", async ({ estate }) => {
  const { shop } = await deploy("site:1.0", "mailer:4.0");
  await estate.addTarget("cluster", "kubernetes", { include_namespaces: [shop.name] }, "server");
  await estate.addTarget("host", "docker", { docker_host: setting("DOCKER_HOST"), projects: [shop.name] }, "server");
  await expect.poll(() => estate.cells()).toEqual({ "site prod": "1.0 x3", "mailer prod": "4.0 x2" });
  await shop.kubectl("set", "image", "deployment/site", "app=site:1.1");
  await shop.start("site:1.1", 3);
  await expect.poll(() => estate.cells()).toEqual({ "site prod": "1.1 x3", "mailer prod": "4.0 x2" });
  for (const name of ["cluster", "host"]) await expect.poll(() => estate.status(name)).toBe("ok");
});

test("goliash try finds the current kube context and the Docker engine", async ({ page }, testInfo) => {
  await deploy("tried-web:1.0", "tried-worker:4.0");
  const database = testInfo.outputPath("try.db");
  const goliash = new Process(binary("goliash"), ["try", "-listen", "127.0.0.1:0", "-database", database]);
  try {
    await page.goto(await goliash.waitFor(/^(http:\/\/\S+)\n/m));
    // Only lines in view are drawn, and the other tests have left theirs.
    await page.getByRole("searchbox").fill("tried");
    await expect(versions(page, "tried-web", "local")).toHaveText(["1.0 ×3"]);
    await expect(versions(page, "tried-worker", "local")).toHaveText(["4.0 ×2"]);
    await page.close();
  } finally {
    await goliash.stop();
  }
});
