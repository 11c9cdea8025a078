import { kubectl } from "./kubernetes";
import { run } from "./tools";

export const ARGO = "argoproj.io/v1alpha1";
export const FLUX_HELM = "helm.toolkit.fluxcd.io/v2";
export const FLUX_KUSTOMIZE = "kustomize.toolkit.fluxcd.io/v1";
export const FLUX_SOURCE = "source.toolkit.fluxcd.io/v1";
export const OPERATOR = "aquasecurity.github.io/v1alpha1";

const KINDS = [
  [OPERATOR, "VulnerabilityReport", "vulnerabilityreports"],
  [ARGO, "Application", "applications"],
  [FLUX_HELM, "HelmRelease", "helmreleases"],
  [FLUX_KUSTOMIZE, "Kustomization", "kustomizations"],
  [FLUX_SOURCE, "GitRepository", "gitrepositories"],
  [FLUX_SOURCE, "OCIRepository", "ocirepositories"],
] as const;

export interface CustomObject {
  apiVersion: string;
  kind: string;
  metadata: { namespace: string; name: string; labels?: object };
  spec: object;
  status?: object;
}

async function apply(items: object[], ...flags: string[]): Promise<void> {
  await run("kubectl", ["apply", "--server-side", ...flags, "-f", "-"], JSON.stringify({ apiVersion: "v1", kind: "List", items }));
}

/** Definitions with no schema. Those in the folder that `GOLIASH_TEST_CRDS` names, such as the projects' own, replace them. */
export async function installDefinitions(): Promise<void> {
  const definitions = KINDS.map(([apiVersion, kind, plural]) => {
    const [group, name] = apiVersion.split("/");
    const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
    const version = { name, served: true, storage: true, schema, subresources: apiVersion === ARGO ? {} : { status: {} } };
    const spec = { group, scope: "Namespaced", names: { kind, plural }, versions: [version] };
    return { apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition", metadata: { name: `${plural}.${group}` }, spec };
  });
  await apply(definitions);
  if (process.env.GOLIASH_TEST_CRDS) await kubectl("apply", "--server-side", "-f", process.env.GOLIASH_TEST_CRDS);
  await kubectl("wait", "--for=condition=Established", "crd", "--all");
}

export async function removeDefinitions(): Promise<void> {
  await kubectl("delete", "crd", "--all");
}

/** No controller runs, so the test writes each status too. */
export async function applyWithStatus(...objects: CustomObject[]): Promise<void> {
  await apply(objects);
  const apart = objects.filter((one) => one.status && one.apiVersion !== ARGO);
  if (apart.length > 0) await apply(apart, "--subresource", "status");
}
