import { cp, mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";

import which from "which";

import { binary } from "../harness";
import { docker } from "../platforms/drivers/docker";
import { deployFile, run } from "../platforms/drivers/tools";

export const AGENT_IMAGE = "registry.example.com/tools/goliash-agent:0.1.0";

/** docker-socket-proxy cannot be pulled here. It is HAProxy too, with a switch for each part of the API. */
const PROXY_CONFIG = String.raw`
defaults
  mode http
  timeout connect 10s
  timeout client 1m
  timeout server 1m
listen docker
  bind :2375
  http-request deny unless METH_GET
  http-request allow if { path_end /_ping /version }
${["containers", "images", "services", "tasks", "nodes"]
  .map((part) => `  http-request allow if { path_reg ^(/v[0-9.]+)?/${part} } { env(${part.toUpperCase()}) -m bool }`)
  .join("\n")}
  http-request deny
  server engine /var/run/docker.sock
`;

export async function buildImages(): Promise<void> {
  const tags = await run(deployFile("images/build"), [path.dirname(binary("goliash")), "registry.example.com/tools"]);
  // Whichever way a test starts a container, it is offline.
  for (const tag of tags.split("\n")) {
    await run("docker", ["build", "--quiet", "--tag", tag, "-"], `FROM ${tag}\nENV GOLIASH_OFFLINE=true`);
  }
  const command = [await which("haproxy"), "-W", "-f", "/haproxy.cfg"];
  await importImage("tecnativa/docker-socket-proxy:0.3.0", command, [], { "haproxy.cfg": PROXY_CONFIG });
}

/** Makes an image of this machine's programs and their libraries. */
export async function importImage(
  name: string,
  command: string[],
  programs: string[],
  files: Record<string, string>,
): Promise<void> {
  const folder = await mkdtemp(path.join(tmpdir(), "goliash-image-"));
  const contents = path.join(folder, "root");
  programs = [command[0]!, ...programs];
  for (const file of new Set([...programs, ...((await run("ldd", programs)).match(/\/\S+(?= \(0x)/g) ?? [])])) {
    await cp(file, path.join(contents, file), { dereference: true });
  }
  for (const [file, text] of Object.entries(files)) {
    await mkdir(path.dirname(path.join(contents, file)), { recursive: true });
    await writeFile(path.join(contents, file), text);
  }
  await run("tar", ["-cf", `${contents}.tar`, "-C", contents, "."]);
  await docker("import", "--change", `CMD ${JSON.stringify(command)}`, `${contents}.tar`, name);
  await rm(folder, { recursive: true });
}
