import { existsSync } from "node:fs";

import { expect, test } from "@playwright/test";
import which from "which";

import { binary } from "../harness";
import { ROOT, documented } from "../harness/manual";
import { docker } from "../platforms/drivers/docker";
import { importImage } from "./images";

test("both units start under systemd, with their sandboxes, and the agent reports to the server", async () => {
  const programs = await Promise.all(["bash", "install", "systemctl", "useradd"].map((name) => which(name)));
  programs.push(binary("goliash"), binary("goliash-agent"), ...["/usr/lib/systemd/systemd-executor"].filter(existsSync));
  // Empty targets, so that nothing but our units starts.
  const targets = ["sysinit", "basic", "multi-user", "default"].map((name) => [`etc/systemd/system/${name}.target`, "[Unit]\n"]);
  await importImage("systemd:test", ["/lib/systemd/systemd"], programs, {
    ...(Object.fromEntries(targets) as Record<string, string>),
    "etc/passwd": "root:x:0:0::/:\n",
    "etc/group": "root:x:0:\n",
    "etc/os-release": "ID=test\n",
    "etc/systemd/system.conf": "[Manager]\nDefaultEnvironment=GOLIASH_OFFLINE=true\nDefaultStandardOutput=null\n",
    "tmp/.keep": "",
    "var/tmp/.keep": "",
  });
  const mounts = [`--volume=${ROOT}/deploy:/deploy:ro`, "--volume=/etc/ssl/certs:/etc/ssl/certs:ro"];
  // systemd mounts its own control groups, and makes a mount namespace for each unit.
  const rights = ["--cap-add=SYS_ADMIN", "--cgroupns=private", "--tmpfs=/run", "--tmpfs=/sys/fs/cgroup"];
  const env = ["--env=container=docker", "--env=GOLIASH_OFFLINE=true"];
  const host = await docker("run", "--detach", "--tty", "--network=none", ...rights, ...env, ...mounts, "systemd:test");
  const shell = (commands: string): Promise<string> => docker("exec", host, "bash", "-ec", `sudo() { "$@"; }\n${commands}`);
  await expect.poll(() => shell("systemctl is-system-running").catch(String)).toBe("running");

  await shell(`install -D -t /usr/local/bin ${binary("goliash")}{,-agent}\n${documented("systemd")}`);
  await expect.poll(() => shell("goliash healthcheck").catch(String)).toBe("ready");
  const goliash = "goliash -database /var/lib/goliash/goliash.db";
  const exports = `export GOLIASH_SERVER_URL=http://127.0.0.1:8080 GOLIASH_AGENT_TOKEN=$(${goliash} agent create -name eu)`;
  await shell(`${exports}\n${documented("systemd service")}`);
  await expect.poll(() => shell(`${goliash} agent list`)).toContain("online");

  for (const unit of ["goliash", "goliash-agent"]) {
    const status = await shell(`echo "$(</proc/$(systemctl show --value -p MainPID ${unit})/status)"`);
    expect(status).toMatch(/^Uid:\s+[1-9].*^CapBnd:\s+0+$.*^NoNewPrivs:\s+1$/ms);
    expect(await shell(`systemctl stop ${unit}; systemctl show --value -p Result ${unit}`)).toBe("success");
  }
  await docker("rm", "--force", host);
});
