import { cp, mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";

import which from "which";

import { run } from "./tools";

// Process 1 ignores a signal that it does not trap, and every stop would wait ten seconds.
const SLEEP = "trap exit TERM INT; /bin/busybox sleep 3600 & wait";

export function docker(...args: string[]): Promise<string> {
  return run("docker", args);
}

/** Makes images that only sleep, each with an id of its own. Nothing can be pulled. */
export function makeImages(...names: string[]): Promise<void> {
  return makeImagesOf(SLEEP, names);
}

/** One that also has these files, by their paths. */
export function makeImageWith(name: string, files: Record<string, string>): Promise<void> {
  return makeImagesOf(SLEEP, [name], files);
}

export function makeCrashingImage(name: string): Promise<void> {
  return makeImagesOf("exit 1", [name]);
}

async function makeImagesOf(script: string, names: string[], files: Record<string, string> = {}): Promise<void> {
  const folder = await mkdtemp(path.join(tmpdir(), "goliash-image-"));
  await mkdir(path.join(folder, "bin"));
  await cp(await which("busybox"), path.join(folder, "bin/busybox"), { dereference: true });
  for (const [name, text] of Object.entries(files)) {
    await mkdir(path.dirname(path.join(folder, name)), { recursive: true });
    await writeFile(path.join(folder, name), text);
  }
  const archive = path.join(folder, "image.tar");
  await run("tar", ["-cf", archive, "-C", folder, "bin", ...Object.keys(files)]);
  const command = JSON.stringify(["/bin/busybox", "sh", "-c", script]);
  for (const name of names) await docker("import", "--change", `CMD ${command}`, archive, name);
  await rm(folder, { recursive: true });
}

/** Starts one container of a Compose service that is named after its image, and gives its id. */
export function startReplica(project: string, image: string): Promise<string> {
  const service = image.split(":")[0] ?? image;
  const labels = [
    `com.docker.compose.project=${project}`,
    `com.docker.compose.service=${service}`,
    `goliash.service=${service}`,
  ];
  return docker("run", "--detach", "--network", "none", ...labels.flatMap((label) => ["--label", label]), image);
}
