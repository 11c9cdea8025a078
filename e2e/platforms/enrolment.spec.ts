import { rm } from "node:fs/promises";
import path from "node:path";

import type { Env } from "../harness/process";
import { makeImages, startReplica } from "./drivers/docker";
import { Namespace, controller, installChart, kubectl, writeAgentKubeconfig } from "./drivers/kubernetes";
import { run, setting } from "./drivers/tools";
import { expect, test } from "./estate";

interface Deployment {
  spec: { template: { spec: { containers: [{ env: { name: string; value: string }[] }] } } };
}

/** What the chart tells its agent about itself. */
async function chartSettings(): Promise<Env> {
  const { spec } = JSON.parse(await kubectl("get", "-n", "goliash", "deployment/goliash-agent", "-o", "json")) as Deployment;
  const own = spec.template.spec.containers[0].env.filter(({ name }) => /_AGENT_(NAME|SCOPE)$/.test(name));
  return Object.fromEntries(own.map(({ name, value }) => [name, value]));
}

test("agents enrol from one token with the chart's rights, come back as themselves, and keep strangers out", async ({ server, estate }) => {
  const [shop, vault] = [await Namespace.named(`shop-${Date.now()}-dev`), await Namespace.create("vault")];
  for (const [namespace, image] of [[shop, "web:1.0"], [vault, "vault:1.0"]] as const) {
    await namespace.apply(controller("Deployment", image));
    await namespace.start(image, 1);
  }
  await makeImages("edge:1.0");
  await startReplica("edge", "edge:1.0");
  const GOLIASH_AGENT_TOKEN = await server.cli("enrolment", "create", "-name", "fleet", "-env", "prod", "-expires", "7d");
  const folder = (name: string): string => path.join(server.dir, name);
  const collect = (name: string, env: Env): Promise<void> =>
    estate.collect({ GOLIASH_AGENT_TOKEN, GOLIASH_DATA_DIR: folder(name), DOCKER_HOST: "", ...env });
  const install = async (...values: string[]): Promise<Env> => {
    await run("helm", ["uninstall", "goliash-agent", "-n", "goliash", "--ignore-not-found"]);
    await installChart(`token=${GOLIASH_AGENT_TOKEN}`, ...values);
    return { ...(await chartSettings()), KUBECONFIG: await writeAgentKubeconfig(folder("kubeconfig")) };
  };
  const targets = async (): Promise<string[]> => {
    const all = await server.api<Record<string, string>[]>("GET", "targets");
    return all.map(({ name, platform, environment, agent, status }) => [name, platform, environment, agent, status].join(" "));
  };

  await expect(installChart(`token=${GOLIASH_AGENT_TOKEN}`)).rejects.toThrow("set name");
  await collect("whole", await install("name=whole"));
  expect(await server.cli("target", "namespaces", "-name", "whole")).toMatch(new RegExp(`${shop.name}.* dev `));
  const narrow = await install("name=narrow", `rbac.namespaces={${vault.name}}`);
  await collect("narrow", narrow);
  const host = { GOLIASH_AGENT_NAME: "host", DOCKER_HOST: setting("DOCKER_HOST") };
  await collect("host", host);
  const enrolled = ["host docker prod host ok", "narrow kubernetes prod narrow ok", "whole kubernetes prod whole ok"];
  expect(await targets()).toEqual(enrolled);
  expect((await estate.inventory()).filter((row) => row.target === "narrow").map((row) => row.workload)).toEqual(["vault"]);

  await expect(collect("stranger", { ...narrow, GOLIASH_AGENT_NAME: "whole" })).rejects.toThrow("the name whole is taken");
  await expect(collect("stranger", { ...host, GOLIASH_AGENT_NAME: "narrow" })).rejects.toThrow("the name narrow is taken");
  await server.cli("enrolment", "revoke", "-name", "fleet");
  await expect(collect("stranger", { ...host, GOLIASH_AGENT_NAME: "late" })).rejects.toThrow("was revoked");
  for (const [name, env] of [["narrow", narrow], ["host", host]] as const) {
    await collect(name, env);
    await rm(folder(name), { recursive: true });
    await collect(name, env);
  }
  expect(await targets()).toEqual(enrolled);
});
