import { execFile } from "node:child_process";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { promisify } from "node:util";

import { type Page, expect } from "@playwright/test";

import { type Env, Process, binary, offline } from "./process";

export const OWNER = { email: "owner@example.com", password: "correct horse battery" };

/** A real `goliash serve` on a fresh database. */
export class Server {
  url = "";
  process!: Process;
  private adminToken?: Promise<string>;
  private hasOwner = false;

  private constructor(
    /** A folder that is removed with the server. */
    readonly dir: string,
    private readonly env: Env,
  ) {}

  static async start(env: Env = {}): Promise<Server> {
    const server = new Server(await mkdtemp(path.join(tmpdir(), "goliash-e2e-")), env);
    await server.serve();
    return server;
  }

  /** Starts the process; after `process.stop()`, on the same port and database again. */
  async serve(): Promise<void> {
    const listen = this.url ? new URL(this.url).host : "127.0.0.1:0";
    this.process = new Process(binary("goliash"), ["serve", "-listen", listen, ...this.database], this.env);
    this.url = await this.process.waitFor(/listening on (http:\/\/[\d.]+:\d+)\s/);
  }

  async stop(): Promise<void> {
    await this.process.stop("SIGKILL");
    await rm(this.dir, { recursive: true, force: true });
  }

  private get database(): string[] {
    return ["-database", path.join(this.dir, "goliash.db")];
  }

  /** Runs a command on this server's database, and gives its standard output. */
  async cli(...args: string[]): Promise<string> {
    const run = promisify(execFile)(binary("goliash"), [...args, ...this.database], { env: offline(this.env) });
    return (await run).stdout.trim();
  }

  /** Calls a route under `/api/v1` as an admin. */
  async api<T = unknown>(method: string, route: string, body?: unknown): Promise<T> {
    this.adminToken ??= this.cli("token", "create", "-name", "harness", "-role", "admin");
    return this.call<T>(await this.adminToken, method, `/api/v1/${route}`, body);
  }

  /** Calls any route with a bearer token, and throws on a refusal. */
  async call<T = unknown>(token: string, method: string, route: string, body?: unknown): Promise<T> {
    const response = await fetch(this.url + route, {
      method,
      headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
      body: JSON.stringify(body),
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${route} answered ${response.status}: ${text}`);
    return (text ? JSON.parse(text) : undefined) as T;
  }

  async setupToken(): Promise<string> {
    return this.process.waitFor(/\/setup\?token=([\w-]+)\s/);
  }

  /** Gives the page the owner's sign-in cookie, creating the owner the first time. */
  async signIn(page: Page): Promise<void> {
    const [route, data] = this.hasOwner ? ["login", OWNER] : ["setup", { ...OWNER, token: await this.setupToken() }];
    await expect(await page.request.post(`${this.url}/auth/${route}`, { data, headers: { origin: this.url } })).toBeOK();
    this.hasOwner = true;
  }
}

/** Starts `goliash demo`, and gives its sign-in link. */
export async function startDemo(): Promise<{ process: Process; link: string }> {
  const process = new Process(binary("goliash"), ["demo", "-listen", "127.0.0.1:0"]);
  return { process, link: await process.waitFor(/^(http:\/\/\S+)\n/m) };
}
