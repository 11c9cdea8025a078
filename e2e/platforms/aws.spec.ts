import { REGION, agentKeys, ecs, element, enforcingPolicies, iam, lambda } from "./drivers/aws";
import { each, range } from "./drivers/tools";
import { expect, test } from "./estate";

// moto answers each list in one page, so pages are left to the agent's own tests. The batches are real.

test("ECS services, a rollout and standalone tasks reach the matrix, with the policy from deploy/", async ({ estate }) => {
  const cluster = "prod";
  await ecs("CreateCluster", { clusterName: cluster });
  for (const image of ["orders:1.0", "orders:2.0", "migrate:1.0"]) {
    const containerDefinitions = [{ name: "app", image, memory: 64 }];
    await ecs("RegisterTaskDefinition", { family: image.split(":")[0], containerDefinitions });
  }
  const idle = range(24).map((number) => `idle-${number}`);
  await each(["orders", ...idle], (serviceName) => {
    const tags = [{ key: "goliash.service", value: serviceName }];
    return ecs("CreateService", { cluster, serviceName, taskDefinition: "orders:2", desiredCount: 0, tags });
  });
  const start = (taskDefinition: string, count: number, group?: string): Promise<string> =>
    ecs("RunTask", { cluster, taskDefinition, count, group, launchType: "FARGATE" });
  await start("orders:1", 103, "service:orders");
  await start("orders:2", 2, "service:orders");
  await start("migrate:1", 2);

  await estate.addTarget("ecs", "ecs", { region: REGION });
  const keys = await agentKeys();
  await enforcingPolicies(() => estate.collect(keys));
  expect(await estate.status("ecs")).toBe("ok");
  expect(await estate.cells()).toEqual({
    "orders prod": "1.0 x103, 2.0 x2",
    ...Object.fromEntries(idle.map((name) => [`${name} prod`, "2.0 x0"])),
  });
  const standalone = (await estate.inventory()).filter((row) => row.kind === "ecs_task");
  expect(standalone).toMatchObject([{ workload: "migrate", tag: "1.0", running: 2 }]);
});

test("Lambda aliases fill the environments, with the policy from deploy/", async ({ estate }) => {
  const trust = { Effect: "Allow", Principal: { Service: "lambda.amazonaws.com" }, Action: "sts:AssumeRole" };
  const AssumeRolePolicyDocument = JSON.stringify({ Version: "2012-10-17", Statement: [trust] });
  const Role = element(await iam("CreateRole", { RoleName: "functions", AssumeRolePolicyDocument }), "Arn");
  const create = (FunctionName: string, code: object): Promise<string> =>
    lambda("", { FunctionName, Role, Tags: { "goliash.service": FunctionName }, ...code });
  const zip = (Runtime: string): object => ({ Runtime, Handler: "main", Code: { ZipFile: `UEsFBg${"A".repeat(24)}==` } });

  // AWS lists 50 functions a page.
  const zipped = range(52).map((number) => `shop-${number}`);
  await each(zipped, (name) => create(name, zip("nodejs20.x")));
  await create("other", zip("python3.12"));
  await create("shop-api", { PackageType: "Image", Code: { ImageUri: "registry.test/api:1.0" } });
  await lambda("/shop-api/versions", {});
  for (const ImageUri of ["registry.test/api:2.0", "registry.test/api:3.0"]) {
    await lambda("/shop-api/code", { ImageUri, Publish: true }, "PUT");
  }
  const RoutingConfig = { AdditionalVersionWeights: { "2": 0.1 } };
  await lambda("/shop-api/aliases", { Name: "live", FunctionVersion: "1", RoutingConfig });
  await lambda("/shop-api/aliases", { Name: "dev", FunctionVersion: "3" });
  await lambda("/shop-api/aliases", { Name: "canary", FunctionVersion: "3" });

  const alias_environments = { live: "prod", canary: "-" };
  await estate.addTarget("lambda", "lambda", { region: REGION, name_prefixes: ["shop-"], alias_environments });
  const keys = await agentKeys();
  await enforcingPolicies(() => estate.collect(keys));
  expect(await estate.status("lambda")).toBe("ok");
  expect(await estate.cells()).toEqual({
    "shop-api dev": "3.0 x1",
    "shop-api prod": "1.0 x2, 2.0 x1",
    ...Object.fromEntries(zipped.map((name) => [`${name} prod`, "20 x1"])),
  });
  const inventory = await estate.inventory();
  expect(inventory.find((row) => row.workload === "shop-0")?.image).toBe("public.ecr.aws/lambda/nodejs");
  expect(inventory.find((row) => row.tag === "3.0")?.digest).toMatch(/^sha256:/);

  await estate.addTarget("narrow", "lambda", { region: REGION, name_prefixes: ["other"] });
  await estate.removeTarget("lambda");
  const fewerKeys = await agentKeys("lambda:ListAliases");
  await enforcingPolicies(() => estate.collect(fewerKeys));
  expect(await estate.status("narrow")).toMatch(/^degraded: lambda:ListAliases is not allowed/);
  expect(await estate.cells()).toEqual({ "other prod": "3.12 x1" });
});
