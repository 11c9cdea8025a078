import type { Locator } from "@playwright/test";

import { Fleet, expect, field, test, tile, workload } from "../harness";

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
        await scheduler.yield();
      };
    }
  };
}
declare const scheduler: { yield(): Promise<void> };

function report(what: string, millis: number[]): void {
  const rank = (share: number): string => millis.toSorted((a, b) => a - b)[Math.floor((millis.length - 1) * share)]!.toFixed(1);
  console.log(`${what}: median ${rank(0.5)} ms, p95 ${rank(0.95)} ms`);
}

/** The script and layout time of each keystroke, as texts are typed and deleted again. */
function keystrokes(input: Locator, texts: string[]): Promise<number[]> {
  return input.evaluate(async (element: HTMLInputElement, texts) => {
    const times = [];
    for (const text of texts) {
      const prefixes = Array.from(text, (_, index) => text.slice(0, index + 1));
      for (const value of [...prefixes, ...prefixes.toReversed().slice(1), ""]) {
        await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
        const start = performance.now();
        element.value = value;
        element.dispatchEvent(new Event("input", { bubbles: true }));
        // Microtasks only, in which the page redraws, so that no frame is waited for.
        for (let turn = 0; turn < 100; turn++) await Promise.resolve();
        document.body.getBoundingClientRect();
        times.push(performance.now() - start);
      }
    }
    return times;
  }, texts);
}

test("5,000 services in four environments", async ({ page, server, visit }) => {
  const environments = ["dev", "qa", "staging", "prod"];
  const fleet = await Fleet.create(server, Object.fromEntries(environments.map((name) => [name, [`${name}-eu`]])));
  const all = Array.from({ length: 5000 }, (_, one) =>
    workload(`service-${one}`, `1.${one % 40}.0`, { app: `app-${one % 500}`, team: `team-${one % 50}` }),
  );
  for (const name of environments) await fleet.report(`${name}-eu`, all);
  await visit("/");
  const loads = [];
  for (let load = 0; load < 5; load++) {
    await page.reload();
    loads.push(await (await page.waitForFunction(() => document.querySelector(".matrix .line") && performance.now())).jsonValue());
  }
  report("Load to first line", loads as number[]);
  const texts = ["service-4217", "team-7 1.2", "prod-eu 49", "nothing"];
  report("Filter keystroke", await keystrokes(field(page, "Filter services"), texts));
  await page.keyboard.press("Control+k");
  await expect(page.getByRole("option").first()).toBeVisible();
  report("Search keystroke", await keystrokes(page.getByRole("combobox", { name: "Search" }), texts));
});

test("TV mode over 10,000 updates", async ({ page, server, visit }) => {
  const fleet = await Fleet.create(server, { prod: ["cluster"] });
  await fleet.report("cluster", Array.from({ length: 200 }, (_, one) => workload(`s${one}`, "1.0.0", { app: `app-${one % 40}` })));
  const matrix = await server.api<{ services: { service: string; cells: object[] }[] }>("GET", "matrix");
  await page.addInitScript(tapStream);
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
    await expect(page.getByRole("heading", { level: 1 })).toHaveText("prod");
    await expect(tile(page, "app-1")).not.toHaveAttribute("data-state", "unknown");
    await session.send("HeapProfiler.collectGarbage");
    const [heap, dom] = await Promise.all([session.send("Runtime.getHeapUsage"), session.send("Memory.getDOMCounters")]);
    const wasm = await page.evaluate(async () => {
      const bindings = (window as unknown as { wasmBindings: { default(): Promise<{ memory: WebAssembly.Memory }> } }).wasmBindings;
      return (await bindings.default()).memory.buffer.byteLength;
    });
    samples.push({ wasmKb: wasm >> 10, scriptKb: heap.usedSize >> 10, nodes: dom.nodes, listeners: dom.jsEventListeners });
  }
  console.table(samples);
  expect(samples[2]!.wasmKb).toBeLessThan(samples[0]!.wasmKb * 1.15);
});
