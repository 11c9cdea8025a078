import { setting } from "../platforms/drivers/tools";
import { expect, shell, test } from "./fixture";

test("the Nomad job reads every namespace with its own identity", async ({ estate, startAgent }) => {
  await estate.addTarget("nomad", "nomad", {});
  await shell(`
    nomad namespace apply finance
    nomad job run - <<'JOB'
    job "export" {
      namespace = "finance"
      type = "batch"
      meta = {"goliash.service" = "export"}
      parameterized {}
      task "app" {
        driver = "docker"
        config { image = "export:1.0" }
      }
    }\nJOB`);
  try {
    await startAgent("Nomad", { NOMAD_VAR_nomad_address: setting("NOMAD_ADDR") });
    await expect.poll(() => estate.cells()).toEqual({ "goliash-agent prod": "0.1.0 x1", "export prod": "1.0 x0" });
    await expect.poll(() => estate.status("nomad")).toBe("ok");
  } finally {
    await shell("nomad job stop -purge -detach goliash-agent");
  }
});
