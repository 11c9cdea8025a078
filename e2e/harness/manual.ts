import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import path from "node:path";
import { promisify } from "node:util";

import { type Env, binary, offline } from "./process";

export const ROOT = path.join(import.meta.dirname, "../..");

/** A block of code under a heading of a page in docs/. */
export function documented(heading: string, index = 0, page = "deploy.md"): string {
  const sections = readFileSync(path.join(ROOT, "docs", page), "utf8").split(/^#+ /m);
  const section = sections.find((text) => text.startsWith(`${heading}\n`)) ?? "";
  const commands = [...section.matchAll(/^```(?:sh|json)\n(.*?)\n```/gms)][index]?.[1];
  if (!commands) throw new Error(`docs/${page} has no block ${index} under "${heading}"`);
  return commands;
}

/** Every block of shell commands in one of the guides. */
export function guideCommands(guide: string): string[] {
  const text = readFileSync(path.join(ROOT, "docs/guides", `${guide}.md`), "utf8");
  return [...text.matchAll(/^```sh\n(.*?)\n```/gms)].map((block) => block[1]!);
}

/** Runs commands as a reader would, with `goliash` on the path. Any that fails throws. */
export async function asReader(commands: string, cwd: string, env: Env = {}): Promise<string> {
  const PATH = `${path.dirname(binary("goliash"))}:${process.env.PATH}`;
  const { stdout, stderr } = await promisify(execFile)("bash", ["-ec", commands], { cwd, env: offline({ ...env, PATH }) });
  return stdout + stderr;
}
