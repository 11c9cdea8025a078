import { writeFile } from "node:fs/promises";
import path from "node:path";

import { Process } from "../harness";
import { ROOT } from "../harness/manual";
import { setting } from "../platforms/drivers/tools";
import { expect, shell, test } from "./fixture";

test("a release is refused for another version's tag, and otherwise gives an archive, images and charts", async ({ server }) => {
  const config = path.join(server.dir, "registry.yml");
  await writeFile(config, JSON.stringify({ version: "0.1", storage: { inmemory: {} }, http: { addr: "127.0.0.1:5055" } }));
  const registry = new Process("docker-registry", ["serve", config]);
  const release = (tag: string): Promise<string> => shell(`${ROOT}/scripts/release ${tag} 127.0.0.1:5055/acme ${setting("GOLIASH_BIN_DIR")}`);
  try {
    await expect(release("v9.9.9")).rejects.toThrow("Cargo.toml has the version 0.1.0");
    const files = (await release("v0.1.0")).split("\n").filter((line) => /^\/.*\/dist\//.test(line));
    const archive = "goliash-0.1.0-linux-x86_64.tar.gz";
    const expected = [archive, `${archive}.sha256`, "goliash-0.1.0.tgz", "goliash-agent-0.1.0.tgz", "images-amd64.tar.gz"];
    expect(files.map((file) => path.basename(file)).sort()).toEqual(expected.sort());

    const home = { DOCKER_CONFIG: server.dir, HELM_CACHE_HOME: server.dir, HELM_CONFIG_HOME: server.dir };
    await shell(`${ROOT}/scripts/publish v0.1.0 127.0.0.1:5055/acme ${path.dirname(files[0]!)}`, home);
    expect(await shell("docker run --rm 127.0.0.1:5055/acme/goliash:0.1.0 version")).toContain("goliash 0.1.0");
    const chart = "oci://127.0.0.1:5055/acme/charts/goliash-agent --version 0.1.0 --plain-http";
    expect(await shell(`helm template ${chart} --set serverUrl=http://x --set token=x`, home)).toContain("127.0.0.1:5055/acme/goliash-agent:0.1.0");
  } finally {
    await registry.stop();
  }
});
