import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";

import type { Page } from "@playwright/test";

import { Fleet, type Workload, button, expect, field, test, tile, workload } from "../harness";
import { bareRedraws, installStopwatch, keystrokes, percentile } from "./stopwatch";

const ENVIRONMENTS = ["dev", "qa", "staging", "prod"];
const CLUSTERS = 50;
const SERVICES_PER_CLUSTER = 100;
const SLOW_LINK = { offline: false, latency: 50, downloadThroughput: 1_250_000, uploadThroughput: 1_250_000 };

declare global {
  /** Hands the page a message as if its live stream had brought it. */
  function deliver(message: unknown): Promise<void>;
}

/** Makes the page's real stream open to added messages. */
function tapStream(): void {
  window.EventSource = class extends EventSource {
    constructor(address: string | URL) {
      super(address);
      window.deliver = async (message) => {
        this.dispatchEvent(new MessageEvent("message", { data: JSON.stringify(message) }));
        // An ordinary task, so that the page's own timers and icon loads take their turn and leave no backlog.
        await painted();
      };
    }
  };
}

function report(what: string, millis: number[]): void {
  console.log(`${what}: median ${percentile(millis, 0.5).toFixed(1)} ms, p95 ${percentile(millis, 0.95).toFixed(1)} ms`);
}

/** How long the page takes to fetch so many bytes from a server that does nothing else. */
async function downloads(page: Page, bytes: number): Promise<number[]> {
  const bare = createServer(({ url }, response) => response.end(url === "/file" ? Buffer.alloc(bytes) : " ")).listen(0, "127.0.0.1");
  await once(bare, "listening");
  await page.goto(`http://127.0.0.1:${(bare.address() as AddressInfo).port}`);
  const millis = [];
  for (let round = 0; round < 3; round++) {
    const start = performance.now();
    await page.evaluate(async () => (await (await fetch("/file", { cache: "no-store" })).arrayBuffer()).byteLength);
    millis.push(performance.now() - start);
  }
  bare.close().closeAllConnections();
  return millis;
}

function service(number: number, tag: string): Workload {
  const one = workload(`service-${number}`, tag, { app: `app-${Math.floor(number / 10)}`, team: `team-${number % 50}` });
  const digest = (image: string): string => `sha256:${createHash("sha256").update(image).digest("hex")}`;
  return { ...one, containers: one.containers.map((container) => ({ ...container, digest: digest(container.image) })) };
}

/** What one cluster runs. In prod, every fifth service is a release behind. */
function cluster(environment: string, index: number): Workload[] {
  return Array.from({ length: SERVICES_PER_CLUSTER }, (_, offset) => {
    const number = index * SERVICES_PER_CLUSTER + offset;
    return service(number, `1.${number % 40}.${environment === "prod" && number % 5 === 4 ? 0 : 1}`);
  });
}

test("5,000 services in four environments", async ({ page, server, visit }) => {
  const targets = (environment: string): string[] => Array.from({ length: CLUSTERS }, (_, index) => `${environment}-${index}`);
  const fleet = await Fleet.create(server, Object.fromEntries(ENVIRONMENTS.map((name) => [name, targets(name)])));
  for (const name of ENVIRONMENTS) await Promise.all(targets(name).map((target, index) => fleet.report(target, cluster(name, index))));
  await installStopwatch(page);
  await visit("/");
  await expect(page.getByText("5,000 services")).toBeVisible();

  const session = await page.context().newCDPSession(page);
  let received = 0;
  session.on("Network.dataReceived", ({ encodedDataLength }) => (received += encodedDataLength));
  await session.send("Network.enable");
  const firstPaints = async (): Promise<number[]> => {
    const loads = [];
    for (let load = 0; load < 7; load++) {
      await page.goto("about:blank");
      await session.send("Network.clearBrowserCache");
      received = 0;
      await page.goto(server.url, { waitUntil: "commit" });
      loads.push(await page.evaluate(() => firstLine));
    }
    return loads;
  };
  await session.send("Network.emulateNetworkConditions", SLOW_LINK);
  report("Matrix, first paint at 10 Mbit/s and 50 ms", await firstPaints());
  report(`The same ${Math.round(received / 1000)} kB as one static file`, await downloads(page, received));
  await session.send("Network.emulateNetworkConditions", { ...SLOW_LINK, latency: 0, downloadThroughput: -1, uploadThroughput: -1 });
  report("Matrix, first paint with an empty cache", await firstPaints());

  const delays = [];
  for (let change = 0; change < 20; change++) {
    const tag = `1.0.${change + 2}`;
    const seen = page.evaluate(async (tag) => performance.timeOrigin + (await shown(".matrix .line", tag)), tag);
    const sent = Date.now();
    await fleet.report("dev-0", cluster("dev", 0).with(0, service(0, tag)));
    delays.push((await seen) - sent);
  }
  report("Snapshot to pixel", delays);

  const texts = ["service-4217", "team-7 1.2", "prod-4 behind", "nothing"];
  report("Filter, keystroke to paint", await keystrokes(field(page, "Filter services"), texts));
  report("The rows in view, rewritten by a plain script", await bareRedraws(page));
  await page.keyboard.press("Control+k");
  const search = page.getByRole("combobox", { name: "Search" });
  await search.fill("prod-49");
  await expect(page.getByRole("listbox").getByRole("option").first()).toHaveText(/prod-49\s*Target/);
  report("Search, keystroke to paint", await keystrokes(search, ["service-4217", "svc99", "app-42", "prod-7", "nothing"]));
});

test("TV mode over 10,000 updates", async ({ page, server, visit }) => {
  const fleet = await Fleet.create(server, { prod: ["cluster"] });
  await fleet.report("cluster", Array.from({ length: 200 }, (_, one) => workload(`s${one}`, "1.0.0", { app: `app-${one % 40}` })));
  const matrix = await server.api<{ services: { service: string; cells: object[] }[] }>("GET", "matrix");
  await page.addInitScript(tapStream);
  await installStopwatch(page);
  // Every cell pulses all the time, which without a GPU takes the whole machine to draw.
  await page.emulateMedia({ reducedMotion: "reduce" });
  await visit("/tiles?tv=1&cycle=2");
  const session = await page.context().newCDPSession(page);
  const samples = [];
  for (const updates of [2000, 4000, 4000]) {
    await page.evaluate(async ([lines, updates]) => {
      for (let turn = 0; turn < updates; turn++) {
        const line = lines[(turn * 7) % lines.length]!;
        const state = ["behind", "current", "attention"][turn % 3];
        // Every so often an application comes and goes, which makes and drops a cell.
        const app = turn % 50 === 0 ? { app: `passing-${Math.random()}` } : {};
        const changed = { ...line, ...app, state, cells: line.cells.map((cell) => ({ ...cell, state })) };
        await deliver({ update: { environments: ["prod"], unmapped: 0, replaced: [line.service], lines: [changed] } });
      }
    }, [matrix.services, updates] as const);
    // The cycle rests, so that every sample is of the same board.
    await button(page, "Cycle environments").press("Enter");
    await expect(page.getByRole("heading", { level: 1 })).toHaveText("All environments");
    await expect(tile(page, "app-1")).not.toHaveAttribute("data-state", "unknown");
    await session.send("HeapProfiler.collectGarbage");
    const [heap, dom] = await Promise.all([session.send("Runtime.getHeapUsage"), session.send("Memory.getDOMCounters")]);
    const wasm = await page.evaluate(async () => {
      const bindings = (window as unknown as { wasmBindings: { default(): Promise<{ memory: WebAssembly.Memory }> } }).wasmBindings;
      return (await bindings.default()).memory.buffer.byteLength;
    });
    samples.push({ "WebAssembly KiB": wasm >> 10, "script KiB": heap.usedSize >> 10, nodes: dom.nodes, listeners: dom.jsEventListeners });
    await page.goBack();
    await expect(button(page, "Cycle environments")).toHaveAttribute("aria-pressed", "true");
  }
  const [early, late] = [samples[0]!, samples.at(-1)!];
  for (const figure of Object.keys(early) as (keyof typeof early)[]) {
    console.log(`TV mode, ${figure}: ${early[figure]} after 2,000 updates, ${late[figure]} after 10,000 (budget: flat)`);
    expect.soft(late[figure], figure).toBeLessThan(early[figure] * 1.15);
  }
});
