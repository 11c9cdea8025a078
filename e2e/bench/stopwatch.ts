import type { Locator, Page } from "@playwright/test";

declare global {
  /** Resolves, with the time, once the page has painted the frame that it is in. */
  function painted(): Promise<number>;
  /** Resolves, with the time, once an element with that text has been painted. */
  function shown(selector: string, text?: string): Promise<number>;
  const firstLine: Promise<number>;
}

/** Gives every later document its stopwatch. Times count from the start of the navigation. */
export async function installStopwatch(page: Page): Promise<void> {
  await page.addInitScript(() => {
    // A message posted during a frame is the first task after its style, layout and paint.
    window.painted = () =>
      new Promise((resolve) => {
        const { port1, port2 } = new MessageChannel();
        port1.onmessage = () => {
          resolve(performance.now());
          // Or the stopwatch's listeners would be counted as the page's.
          port1.onmessage = null;
        };
        port2.postMessage(null);
      });
    window.shown = async (selector, text = "") => {
      do await new Promise(requestAnimationFrame);
      while (!document.querySelector(selector)?.textContent?.includes(text));
      return painted();
    };
    if (location.pathname === "/") Object.assign(window, { firstLine: shown(".matrix .line") });
  });
}

/** How long each keystroke takes to be painted, as texts are typed and deleted again. */
export function keystrokes(input: Locator, texts: string[]): Promise<number[]> {
  return input.evaluate(async (element: HTMLInputElement, texts) => {
    const times = [];
    for (const text of texts) {
      const prefixes = Array.from(text, (_, index) => text.slice(0, index + 1));
      for (const value of [...prefixes, ...prefixes.toReversed().slice(1), ""]) {
        // A fast typist's pace. The key lands as a frame starts, so the display's own wait is not counted.
        for (let frame = 0; frame < 4; frame++) await new Promise(requestAnimationFrame);
        const start = performance.now();
        element.value = value;
        element.dispatchEvent(new Event("input", { bubbles: true }));
        times.push((await painted()) - start);
      }
    }
    return times;
  }, texts);
}

/** How long Chromium alone takes to paint the rows in view, when a plain script has changed only their digits. */
export function bareRedraws(page: Page): Promise<number[]> {
  return page.evaluate(async () => {
    const texts = [...document.querySelectorAll(".matrix .line")]
      .filter((row) => row.getBoundingClientRect().top < innerHeight)
      .flatMap((row) => [...row.querySelectorAll("*")].flatMap((element) => [...element.childNodes]))
      .filter((node) => node instanceof Text);
    const times = [];
    for (let turn = 0; turn < 40; turn++) {
      for (let frame = 0; frame < 4; frame++) await new Promise(requestAnimationFrame);
      const start = performance.now();
      for (const text of texts) if (/\d/.test(text.data)) text.data = text.data.replace(/\d/, String(turn % 10));
      times.push((await painted()) - start);
    }
    return times;
  });
}

export function percentile(values: number[], share: number): number {
  return values.toSorted((one, other) => one - other)[Math.ceil(values.length * share) - 1]!;
}
