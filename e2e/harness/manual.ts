import { readFileSync } from "node:fs";
import path from "node:path";

export const ROOT = path.join(import.meta.dirname, "../..");

/** A block of commands under a heading of docs/deploy.md. */
export function documented(heading: string, index = 0): string {
  const sections = readFileSync(path.join(ROOT, "docs/deploy.md"), "utf8").split(/^#+ /m);
  const section = sections.find((text) => text.startsWith(`${heading}\n`)) ?? "";
  const commands = [...section.matchAll(/^```sh\n(.*?)\n```/gms)][index]?.[1];
  if (!commands) throw new Error(`docs/deploy.md has no block ${index} under "${heading}"`);
  return commands;
}
