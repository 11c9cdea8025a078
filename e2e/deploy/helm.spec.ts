import { documented } from "../harness/manual";
import { docker } from "../platforms/drivers/docker";
import { kubectl } from "../platforms/drivers/kubernetes";
import { setting } from "../platforms/drivers/tools";
import { expect, shell, test } from "./fixture";
import { NAMESPACE, podsOf, runPod } from "./kubelet";

test.beforeAll(() =>
  shell(`kubectl create namespace goliash --dry-run=client -o yaml | kubectl apply -f -
    kubectl label namespace goliash pod-security.kubernetes.io/enforce=restricted`),
);

function status(port: number, route: string): Promise<number> {
  return fetch(`http://127.0.0.1:${port}${route}`).then(
    (response) => response.status,
    () => 0,
  );
}

test("the agent's pod collects as its service account, which may do nothing else", async ({ estate, startAgent }) => {
  await shell("helm lint --strict deploy/helm/goliash-agent --set image=a,serverUrl=b,token=c");
  await estate.addTarget("cluster", "kubernetes", {});
  await startAgent("Kubernetes");
  const [pod] = await podsOf("goliash-agent", 1);
  const container = await runPod(pod!);
  await expect.poll(() => estate.status("cluster")).toBe("ok");
  expect(await estate.cells()).toMatchObject({ "goliash-agent prod": "0.1.0 x0" });
  await docker("exec", container, ...pod!.spec.containers[0].livenessProbe.exec.command);

  const rights = await kubectl("auth", "can-i", "--list", "--as", "system:serviceaccount:goliash:goliash-agent");
  const granted = rights.split("\n").filter((line) => /^[a-z]/.test(line) && !line.startsWith("self"));
  const workloads = ["cronjobs.batch", "daemonsets.apps", "deployments.apps", "jobs.batch", "namespaces", "pods", "replicasets.apps", "statefulsets.apps"];
  const gitOps = ["applications.argoproj.io", "helmreleases.helm.toolkit.fluxcd.io", "kustomizations.kustomize.toolkit.fluxcd.io"];
  const sources = ["gitrepositories", "helmcharts", "helmrepositories", "ocirepositories"].map((kind) => `${kind}.source.toolkit.fluxcd.io`);
  expect(granted.map((line) => line.replace(/ .*\[/, " [")).sort()).toEqual(
    [...workloads, ...gitOps, ...sources].map((kind) => `${kind} [get list watch]`)
      .concat("nodes [list]", "vulnerabilityreports.aquasecurity.github.io [get list]")
      .sort(),
  );
});

test("the server's chart runs on SQLite, and then as two replicas on PostgreSQL that drain", async () => {
  await shell("helm lint --strict deploy/helm/goliash --set image=a");
  await expect(shell("helm template deploy/helm/goliash --set image=a,replicas=2")).rejects.toThrow("need PostgreSQL");
  const notes = await shell(documented("Helm"));
  const single = await runPod((await podsOf("goliash", 1))[0]!, { GOLIASH_LISTEN: ":8081" });
  await expect.poll(() => status(8081, "/readyz")).toBe(200);
  const invite = /exec deploy\/goliash -- (.*)/.exec(notes)![1]!.split(" ");
  expect(await docker("exec", single, ...invite)).toMatch(/^http:\S+token=/);

  await shell(documented("Helm", 1), { GOLIASH_DATABASE_URL: setting("GOLIASH_TEST_POSTGRES_URL") });
  await kubectl(...NAMESPACE, "get", "ingress/goliash", "poddisruptionbudget/goliash", "persistentvolumeclaim/goliash");
  // No pod ever turns ready without a kubelet, so the rollout makes just one.
  const [pod] = await podsOf("goliash", 1, /secretKeyRef/);
  const ready = pod!.spec.containers[0].readinessProbe.httpGet.path;
  const [first, second] = await Promise.all([8082, 8083].map((port) => runPod(pod!, { GOLIASH_LISTEN: `:${port}` })));
  await expect.poll(() => Promise.all([status(8082, ready), status(8083, ready)])).toEqual([200, 200]);
  await docker("exec", first!, "goliash", "env", "create", "-name", "shared");
  expect(await docker("exec", second!, "goliash", "env", "list")).toContain("shared");

  await docker("kill", "--signal", "TERM", first!);
  await expect.poll(() => status(8082, ready)).toBe(503);
  expect([await status(8082, "/login"), await status(8083, ready)]).toEqual([200, 200]);
  expect(await docker("wait", first!)).toBe("0");
});
