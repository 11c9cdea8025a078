import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import path from "node:path";

import { expect } from "@playwright/test";

export type Env = Record<string, string>;

/** The path of `goliash` or `goliash-agent`. */
export function binary(name: string): string {
  return path.resolve(process.env.GOLIASH_BIN_DIR ?? path.join(import.meta.dirname, "../../target/debug"), name);
}

/** The environment of a child, in which Goliash contacts only what a test names. */
export function offline(env: Env = {}): NodeJS.ProcessEnv {
  return { ...process.env, GOLIASH_OFFLINE: "true", NO_COLOR: "1", ...env };
}

/** A long-running child whose output is kept. */
export class Process {
  /** Standard output and standard error, as they arrived. */
  output = "";
  private readonly child: ChildProcess;
  private readonly closed: Promise<unknown>;
  private running = true;

  constructor(command: string, args: string[], env: Env = {}) {
    this.child = spawn(command, args, { env: offline(env), stdio: ["ignore", "pipe", "pipe"] });
    for (const stream of [this.child.stdout, this.child.stderr]) {
      stream?.setEncoding("utf8").on("data", (text: string) => (this.output += text));
    }
    this.closed = once(this.child, "close")
      .catch((error: Error) => (this.output += error.message))
      .finally(() => (this.running = false));
  }

  /** Waits for the output to match, and gives the first group, or else the whole match. */
  async waitFor(pattern: RegExp): Promise<string> {
    const settled = (): boolean => pattern.test(this.output) || !this.running;
    await expect.poll(settled, { message: `waiting for ${pattern}`, timeout: 80_000, intervals: [25] }).toBe(true);
    const match = pattern.exec(this.output);
    if (!match) throw new Error(`${this.child.spawnfile} ended before it printed ${pattern}:\n${this.output}`);
    return match[1] ?? match[0];
  }

  async stop(signal: NodeJS.Signals = "SIGTERM"): Promise<void> {
    this.child.kill(signal);
    await this.closed;
  }
}
