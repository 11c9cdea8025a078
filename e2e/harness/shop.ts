import { Fleet, type Workload, withoutUpstream, workload } from "./fleet";
import type { Server } from "./server";

const SHOP = { app: "shop", team: "storefront", namespace: "shop" };
const BILLING = { app: "billing", team: "payments", namespace: "billing" };

/**
 * A small estate with every state that needs no registry: in prod `web` is current, `api` is behind staging,
 * the targets disagree on `ledger`, `notes` has nothing to compare with, and `mystery` waits in the inbox.
 */
export const SHOP_WORKLOADS = {
  "staging-eu": [
    workload("web", "2.0.0", SHOP),
    workload("api", "1.5.0", SHOP),
    workload("ledger", "3.1.0", BILLING),
    workload("search", "0.9.0", { app: "discovery", team: "storefront" }),
  ],
  "prod-eu": [
    workload("web", { "2.0.0": 3 }, { ...SHOP, sidecar: { name: "envoy", image: "envoyproxy/envoy:latest", running: 3 } }),
    workload("api", "1.4.0", SHOP),
    workload("ledger", { "3.1.0": 4 }, BILLING),
    workload("search", "0.9.0", { app: "discovery", team: "storefront" }),
    workload("notes", "7.0.0", { namespace: "tools" }),
    workload("mystery", "0.1.0", { namespace: "tools", service: null }),
  ],
  "prod-us": [workload("ledger", "3.0.0", BILLING)],
} satisfies Record<string, Workload[]>;

export async function openShop(server: Server, at?: Date): Promise<Fleet> {
  const fleet = await Fleet.create(server, { staging: ["staging-eu"], prod: ["prod-eu", "prod-us"] });
  for (const [target, workloads] of Object.entries(SHOP_WORKLOADS)) await fleet.report(target, workloads, at);
  await withoutUpstream(server, "web", "api", "ledger", "search");
  return fleet;
}

/** What `prod-eu` runs, with `api` on other tags. */
export function prodWithApi(tags: string | Record<string, number>): Workload[] {
  return SHOP_WORKLOADS["prod-eu"].map((one) => (one.name === "api" ? workload("api", tags, SHOP) : one));
}
