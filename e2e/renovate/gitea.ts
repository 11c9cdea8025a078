import { execFile } from "node:child_process";
import { mkdir, writeFile } from "node:fs/promises";
import path from "node:path";
import { promisify } from "node:util";

import { Process } from "../harness";

/** Gitea refuses to run as root, so it gets a user namespace in which it is not. */
const AS_A_USER = ["--map-user=1000", "--map-group=1000"];

/** A real Gitea with the user `bot`. Its port is free because the tests have a network of their own. */
export class Gitea {
  readonly url = "http://127.0.0.1:3000";

  private constructor(
    readonly process: Process,
    readonly token: string,
  ) {}

  static async start(dir: string): Promise<Gitea> {
    const config = path.join(dir, "app.ini");
    await mkdir(dir);
    const settings = [
      "[server]\nHTTP_ADDR = 127.0.0.1\nROOT_URL = http://127.0.0.1:3000/\nOFFLINE_MODE = true\nDISABLE_SSH = true",
      "[database]\nDB_TYPE = sqlite3",
      "[security]\nINSTALL_LOCK = true",
      "[cron.update_checker]\nENABLED = false",
    ];
    await writeFile(config, settings.join("\n"));
    const command = (words: string): string[] => [...AS_A_USER, "gitea", "--work-path", dir, "--config", config, ...words.split(" ")];
    const run = async (words: string): Promise<string> => (await promisify(execFile)("unshare", command(words))).stdout.trim();
    await run("migrate");
    await run("admin user create --username bot --email bot@example.com --random-password --must-change-password=false");
    const token = await run("admin user generate-access-token --username bot --raw");
    const gitea = new Gitea(new Process("unshare", command("web")), token);
    await gitea.process.waitFor(/Starting new Web server/);
    return gitea;
  }

  async api<T = unknown>(route: string, body?: object): Promise<T> {
    const response = await fetch(`${this.url}/api/v1/${route}`, {
      method: body ? "POST" : "GET",
      headers: { authorization: `token ${this.token}`, "content-type": "application/json" },
      body: JSON.stringify(body),
    });
    if (!response.ok) throw new Error(`${route} answered ${response.status}: ${await response.text()}`);
    return (await response.json()) as T;
  }

  async createRepository(name: string, contents: Record<string, string>): Promise<void> {
    await this.api("user/repos", { name, auto_init: true, default_branch: "main" });
    const files = Object.entries(contents).map(([path, text]) => ({ operation: "create", path, content: btoa(text) }));
    await this.api(`repos/bot/${name}/contents`, { files });
  }

  /** The lines that the open pull requests add. */
  async proposedLines(name: string): Promise<string[]> {
    const pulls = await this.api<{ diff_url: string }[]>(`repos/bot/${name}/pulls?state=open`);
    const diffs = await Promise.all(pulls.map(async (pull) => (await fetch(pull.diff_url)).text()));
    return diffs.flatMap((diff) => [...diff.matchAll(/^\+ +(.*)$/gm)].map((match) => match[1] ?? "")).sort();
  }
}
