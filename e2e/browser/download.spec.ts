import { promisify } from "node:util";
import { brotliCompress, constants } from "node:zlib";

import type { Response } from "@playwright/test";

import { expect, test } from "../harness";

/** The aim is 500 kB, and this is the limit. */
const CEILING_BYTES = 750_000;

test("a first visit's download stays under its ceiling", async ({ page, server, visit }) => {
  const files: Response[] = [];
  page.on("response", (response) => {
    if (!response.url().startsWith(`${server.url}/api/`)) files.push(response);
  });
  await visit("/");
  expect(files.map((file) => file.headers()["content-type"])).toContain("application/wasm");

  // Packed here, because only a release build of the server packs at the best quality.
  const params = { [constants.BROTLI_PARAM_QUALITY]: 11 };
  let bytes = 0;
  for (const address of new Set(files.map((file) => file.url()))) {
    const body = await (await page.request.get(address)).body();
    bytes += (await promisify(brotliCompress)(body, { params })).length;
  }
  console.log(`Download: ${(bytes / 1000).toFixed(1)} kB with Brotli (ceiling: ${CEILING_BYTES / 1000} kB)`);
  expect(bytes).toBeLessThanOrEqual(CEILING_BYTES);
});
