import { makeImages } from "./drivers/docker";
import { nomad, register } from "./drivers/nomad";
import { deployFile, each, range, run, setting } from "./drivers/tools";
import { expect, test } from "./estate";

async function running(): Promise<number> {
  const allocations = await nomad<{ ClientStatus: string }[]>("allocations?namespace=*");
  return allocations.filter((allocation) => allocation.ClientStatus === "running").length;
}

test("allocations show their job version and runs fold into their parent, with the policy from deploy/", async ({ estate }) => {
  await makeImages("billing:1.0", "billing:2.0", "export:1.0", "archive:1.0");
  await nomad("namespace/finance", { Name: "finance", Meta: { team: "accounts" } });
  const parameterized = { Type: "batch", ParameterizedJob: {} };
  // A list comes in pages of 200.
  await each(range(205), (number) => register(`idle-${number}:1.0`, parameterized));
  const canary = { Count: 2, Update: { Canary: 1, MinHealthyTime: 0, HealthCheck: "task_states" } };
  await register("billing:1.0", { Namespace: "finance" }, canary);
  await register("export:1.0", parameterized);
  await register("archive:1.0", { Type: "batch", Periodic: { Enabled: true, SpecType: "cron", Spec: "0 0 29 2 *" } });
  for (const route of ["export/dispatch", "export/dispatch", "archive/periodic/force"]) await nomad(`job/${route}`, {});
  await expect.poll(running).toBe(5);
  await register("billing:2.0", { Namespace: "finance" }, canary);
  await expect.poll(running).toBe(6);

  await run("nomad", ["acl", "policy", "apply", "goliash", deployFile("nomad/policy.hcl")]);
  const token = await nomad<{ SecretID: string }>("acl/token", { Type: "client", Policies: ["goliash"] });
  await estate.addTarget("nomad", "nomad", { address: setting("NOMAD_ADDR") });
  await expect(estate.collect({ NOMAD_TOKEN: "" })).rejects.toThrow("1 of 1 targets failed");
  expect(await estate.status("nomad")).toMatch(/^failing: .*403.*list-jobs and read-job/);

  await estate.collect({ NOMAD_TOKEN: token.SecretID });
  expect(await estate.status("nomad")).toBe("ok");
  expect(await estate.cells()).toEqual({
    "billing prod": "1.0 x2, 2.0 x1",
    "export prod": "1.0 x2",
    "archive prod": "1.0 x1",
    ...Object.fromEntries(range(205).map((number) => [`idle-${number} prod`, "1.0 x0"])),
  });
  expect(await estate.owners()).toMatchObject({ billing: "accounts", export: null });
  expect((await estate.inventory()).filter((row) => row.workload.startsWith("export"))).toMatchObject([{ kind: "cronjob" }]);

  const version = /^Nomad v(\d+\.\d+\.\d+)/.exec(await run("nomad", ["version"]))?.[1] ?? "none";
  expect(await estate.platform("nomad")).toMatchObject({ product: "nomad", version: expect.stringContaining(version), stale: false });
  await nomad("acl/policy/goliash", { Name: "goliash", Rules: 'namespace "*" { capabilities = ["list-jobs", "read-job"] }' });
  await estate.collect({ NOMAD_TOKEN: token.SecretID });
  expect(await estate.status("nomad")).toBe("ok");
  expect(await estate.platform("nomad")).toMatchObject({ stale: true, detail: expect.stringContaining("the node policy read") });
});
