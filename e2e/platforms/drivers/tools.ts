import { execFile } from "node:child_process";
import path from "node:path";
import { promisify } from "node:util";

/** A setting that `scripts/platforms` provides. Without it a client would turn to the user's own platforms. */
export function setting(name: string): string {
  const value = process.env[name];
  if (!process.env.GOLIASH_PLATFORMS || !value) throw new Error("Run these tests with scripts/test platforms.");
  return value;
}

/** Runs a platform's client, and gives its standard output. */
export async function run(command: string, args: string[], input = "", env = process.env): Promise<string> {
  setting("GOLIASH_PLATFORMS");
  const running = promisify(execFile)(command, args, { env, maxBuffer: 1 << 28 });
  // A client that reads no input may be gone before this is written.
  running.child.stdin?.on("error", () => {}).end(input);
  return (await running).stdout.trim();
}

export function deployFile(name: string): string {
  return path.join(import.meta.dirname, "../../../deploy", name);
}

export function range(count: number): number[] {
  return [...Array(count).keys()];
}

/** Does `work` for every item, a few at a time. */
export async function each<T>(items: T[], work: (item: T) => Promise<unknown>): Promise<void> {
  const queue = items.values();
  const worker = async (): Promise<void> => {
    for (const item of queue) await work(item);
  };
  await Promise.all(range(8).map(worker));
}
