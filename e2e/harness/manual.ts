import { readFileSync } from "node:fs";
import path from "node:path";

export const ROOT = path.join(import.meta.dirname, "../..");

/** A block of code under a heading of a page in docs/. */
export function documented(heading: string, index = 0, page = "deploy.md"): string {
  const sections = readFileSync(path.join(ROOT, "docs", page), "utf8").split(/^#+ /m);
  const section = sections.find((text) => text.startsWith(`${heading}\n`)) ?? "";
  const commands = [...section.matchAll(/^```(?:sh|json)\n(.*?)\n```/gms)][index]?.[1];
  if (!commands) throw new Error(`docs/${page} has no block ${index} under "${heading}"`);
  return commands;
}
