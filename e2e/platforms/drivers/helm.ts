import { once } from "node:events";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import path from "node:path";

import { Process } from "../../harness";
import { run } from "./tools";

/** One chart's versions, in an HTTP repository and in an OCI registry on loopback. */
export class ChartRepositories {
  http = "";
  oci = "";
  private registry?: Process;
  private readonly files = createServer((request, response) => {
    readFile(path.join(this.folder, path.basename(request.url ?? ""))).then(
      (body) => response.end(body),
      () => response.writeHead(404).end(),
    );
  });

  constructor(private readonly folder: string) {}

  async start(): Promise<void> {
    await mkdir(this.folder, { recursive: true });
    await once(this.files.listen(0, "127.0.0.1"), "listening");
    this.http = `http://127.0.0.1:${(this.files.address() as AddressInfo).port}/stable`;
    const config = path.join(this.folder, "registry.yml");
    await writeFile(config, JSON.stringify({ version: "0.1", storage: { inmemory: {} }, http: { addr: "127.0.0.1:0" } }));
    this.registry = new Process("docker-registry", ["serve", config]);
    this.oci = `oci://${await this.registry.waitFor(/listening on (127\.0\.0\.1:\d+)"/)}/charts`;
  }

  /** `versions` gives each chart version's application version. */
  async publish(chart: string, versions: Record<string, string>): Promise<void> {
    for (const [version, appVersion] of Object.entries(versions)) {
      const said = await this.helm("package", chart, "--version", version, "--app-version", appVersion, "-d", this.folder);
      await this.helm("push", said.split(": ").at(-1)!, this.oci, "--plain-http");
    }
    await this.helm("repo", "index", this.folder, "--url", this.http);
  }

  /** Runs Helm with its caches and settings in the test's folder. */
  helm(...args: string[]): Promise<string> {
    const home = path.join(this.folder, "helm");
    return run("helm", args, "", { ...process.env, HELM_CACHE_HOME: home, HELM_CONFIG_HOME: home, HELM_DATA_HOME: home });
  }

  async stop(): Promise<void> {
    this.files.close().closeAllConnections();
    await this.registry?.stop();
  }
}
