import { mkdir, writeFile } from "node:fs/promises";
import path from "node:path";

import type { Env } from "../../harness/process";
import { type Bucket, boltFile } from "./bolt";
import { run } from "./tools";

/** Advisories about Alpine 3.10's `openssl`: each id, with the version that has the fix. */
export type Advisories = Record<string, string>;

/** Replaces a scanner's database in `folder`, and gives the settings that name it. */
type Publish = (folder: string, advisories: Advisories) => Promise<Env>;

/** The files by which a scanner knows Alpine. The package has another name than its source, which advisories use. */
export function alpineWith(libssl: string): Record<string, string> {
  return {
    "etc/alpine-release": "3.10.2\n",
    "etc/os-release": "ID=alpine\nVERSION_ID=3.10.2\n",
    "lib/apk/db/installed": `P:libssl1.1\nV:${libssl}\nA:x86_64\no:openssl\n\n`,
  };
}

const trivy: Publish = async (folder, advisories) => {
  const each = (value: (fix: string) => object): Bucket => new Map(Object.entries(advisories).map(([id, fix]) => [id, value(fix)]));
  const buckets: Bucket = new Map([
    ["alpine 3.10", new Map([["openssl", each((FixedVersion) => ({ FixedVersion }))]])],
    ["vulnerability", each(() => ({ Severity: "HIGH" }))],
  ]);
  const now = new Date();
  const dates = { UpdatedAt: now, DownloadedAt: now, NextUpdate: new Date(now.getTime() + 86_400_000) };
  await mkdir(path.join(folder, "db"), { recursive: true });
  await writeFile(path.join(folder, "db/trivy.db"), boltFile(buckets));
  await writeFile(path.join(folder, "db/metadata.json"), JSON.stringify({ Version: 2, ...dates }));
  return { TRIVY_CACHE_DIR: folder };
};

const grype: Publish = async (folder, advisories) => {
  const settings = { GRYPE_DB_CACHE_DIR: folder, GRYPE_DB_VALIDATE_BY_HASH_ON_START: "false" };
  const seed = path.join(folder, "vulnerability.db");
  await mkdir(folder, { recursive: true });
  await sqlite(
    seed,
    `DROP TABLE IF EXISTS db_metadata;
     CREATE TABLE db_metadata (build_timestamp datetime, model integer, revision integer, addition integer);
     INSERT INTO db_metadata VALUES ('${new Date().toISOString()}', 6, 1, 0);`,
  );
  // The import makes the other tables.
  await run("grype", ["db", "import", seed], "", { ...process.env, ...settings, ...SILENT });
  const rows = Object.entries(advisories).map(([id, version], index) => {
    const about = { id, severities: [{ scheme: "CHMLN", value: "high", rank: 1 }] };
    const affects = { cves: [id], ranges: [{ version: { type: "apk", constraint: `< ${version}` }, fix: { version, state: "fixed" } }] };
    const [own, other] = [2 * index + 1, 2 * index + 2];
    return `INSERT INTO blobs VALUES (${own}, '${JSON.stringify(about)}'), (${other}, '${JSON.stringify(affects)}');
      INSERT INTO vulnerability_handles (id, name, status, provider_id, blob_id) VALUES (${own}, '${id}', 'active', 'alpine', ${own});
      INSERT INTO affected_package_handles (vulnerability_id, operating_system_id, package_id, blob_id) VALUES (${own}, 1, 1, ${other});`;
  });
  await sqlite(
    path.join(folder, "6/vulnerability.db"),
    `INSERT INTO providers (id) VALUES ('alpine');
     INSERT INTO operating_systems (id, name, release_id, major_version, minor_version, channel) VALUES (1, 'alpine', 'alpine', '3', '10', '');
     INSERT INTO packages VALUES (1, 'apk', 'openssl');
     ${rows.join("\n")}`,
  );
  return settings;
};

function sqlite(file: string, script: string): Promise<string> {
  return run("python3", ["-c", "import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.stdin.read())", file], script);
}

/** Keeps a scanner that a test runs itself from calling out. */
export const SILENT: Env = {
  TRIVY_SKIP_DB_UPDATE: "true",
  TRIVY_SKIP_JAVA_DB_UPDATE: "true",
  TRIVY_SKIP_VERSION_CHECK: "true",
  TRIVY_DISABLE_TELEMETRY: "true",
  TRIVY_OFFLINE_SCAN: "true",
  GRYPE_DB_AUTO_UPDATE: "false",
  GRYPE_CHECK_FOR_APP_UPDATE: "false",
};

/** Each with the arguments that have it report on an image in a registry. */
export const SCANNERS = {
  trivy: { publish: trivy, report: (image: string) => ["image", "--image-src", "remote", "--scanners", "vuln", "-f", "json", image] },
  grype: { publish: grype, report: (image: string) => [`registry:${image}`, "-o", "json"] },
};
