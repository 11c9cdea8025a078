import { mkdir, writeFile } from "node:fs/promises";
import path from "node:path";

import { Process, type Server } from "../harness";
import { REGION, ecr } from "./drivers/aws";
import { Namespace, installChart, writeAgentKubeconfig } from "./drivers/kubernetes";
import { expect, test } from "./estate";

const PASSWORD = "s3cret:pass";
const HTPASSWD = "reader:$2y$04$xQOwgSAVGNBAMrapcOtzeeiXSrVvrlOhZuZF7BxAB0IGlSHAFqdkK";

interface Upstream {
  status: string;
  error: string | null;
  versions: { exact: string | null; newest: string | null }[];
}

function upstream(server: Server): Promise<Upstream> {
  return server.api("GET", "services/api/upstream");
}

async function runApi(namespace: Namespace, image: string, secrets: string[] = []): Promise<void> {
  const spec = { containers: [{ name: "app", image }], imagePullSecrets: secrets.map((name) => ({ name })) };
  await namespace.apply({ apiVersion: "v1", kind: "Pod", metadata: { name: "api", labels: { "goliash.service": "api" } }, spec });
  await namespace.start(image, 1);
}

/** A registry with a password, in whose storage `team/api` has these tags. */
async function startRegistry(folder: string, tags: string[]): Promise<Process> {
  for (const tag of tags) {
    await mkdir(path.join(folder, "docker/registry/v2/repositories/team/api/_manifests/tags", tag), { recursive: true });
  }
  const [accounts, config] = [path.join(folder, "htpasswd"), path.join(folder, "config.yml")];
  const settings = {
    version: "0.1",
    storage: { filesystem: { rootdirectory: folder } },
    http: { addr: "127.0.0.1:0" },
    auth: { htpasswd: { realm: "test", path: accounts } },
  };
  await writeFile(accounts, HTPASSWD);
  await writeFile(config, JSON.stringify(settings));
  return new Process("docker-registry", ["serve", config]);
}

test("a running pod's pull secrets are tried in turn, once the agent may read them", async ({ server, estate }) => {
  const registry = await startRegistry(path.join(server.dir, "registry"), ["1.0.0", "1.1.0"]);
  try {
    const host = await registry.waitFor(/listening on (127\.0\.0\.1:\d+)"/);
    const shop = await Namespace.create("pulls");
    for (const [name, password] of [["expired", "wrong"], ["working", PASSWORD], ["unreferenced", PASSWORD]]) {
      const account = [`--docker-server=${host}`, "--docker-username=reader", `--docker-password=${password}`];
      await shop.kubectl("create", "secret", "docker-registry", name!, ...account);
    }
    await runApi(shop, `${host}/team/api:1.0.0`, ["absent", "expired", "working"]);
    await installChart(`rbac.namespaces={${shop.name}}`);
    await estate.addTarget("cluster", "kubernetes", { include_namespaces: [shop.name] });
    const KUBECONFIG = await writeAgentKubeconfig(path.join(server.dir, "kubeconfig"));
    const allowed = { KUBECONFIG, GOLIASH_READ_PULL_SECRETS: "true" };

    // The first run tells the server what runs, and the second is asked to check it.
    await estate.collect(allowed);
    await estate.collect(allowed);
    expect((await upstream(server)).error).toContain("grant get on secrets");

    await installChart(`rbac.namespaces={${shop.name}}`, "rbac.readPullSecrets=true");
    await estate.collect({ KUBECONFIG });
    expect((await upstream(server)).error).toMatch(/\(anonymous access: 401[^;]*\)$/);

    const agent = estate.startAgent({ ...allowed, GOLIASH_LOG_LEVEL: "debug" });
    await expect.poll(() => upstream(server)).toMatchObject({ status: "ok", versions: [{ newest: "1.1.0" }] });

    await shop.kubectl("delete", "secret", "working");
    await expect(server.cli("check", "-service", "api")).rejects.toMatchObject({
      stdout: expect.stringContaining(`the pull secret ${shop.name}/expired: 401`),
    });
    expect(await upstream(server)).toMatchObject({ status: "failed", versions: [{ newest: "1.1.0" }] });
    expect(agent.output + server.process.output).not.toContain(PASSWORD);
  } finally {
    await registry.stop();
  }
});

test("an ECR repository is listed through the ECR API", async ({ server, estate }) => {
  const repositoryName = `team/api-${Date.now()}`;
  await ecr("CreateRepository", { repositoryName });
  for (const imageTag of ["1.0.0", "1.2.0"]) {
    const mediaType = "application/vnd.docker.distribution.manifest.v2+json";
    const layers = [{ size: 1, digest: `sha256:${imageTag.replaceAll(".", "").padEnd(64, "0")}` }];
    await ecr("PutImage", { repositoryName, imageTag, imageManifest: JSON.stringify({ schemaVersion: 2, mediaType, layers }) });
  }
  const shop = await Namespace.create("ecr");
  await runApi(shop, `123456789012.dkr.ecr.${REGION}.amazonaws.com/${repositoryName}:1.0.0`);
  await estate.addTarget("cluster", "kubernetes", { include_namespaces: [shop.name] });
  await estate.collect();
  await estate.collect();
  expect(await upstream(server)).toMatchObject({ status: "ok", versions: [{ newest: "1.2.0" }] });
});
