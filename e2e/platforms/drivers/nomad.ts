import { setting } from "./tools";

export async function nomad<T>(route: string, body?: object, method = body ? "POST" : "GET"): Promise<T> {
  const response = await fetch(`${setting("NOMAD_ADDR")}/v1/${route}`, {
    method,
    headers: { "x-nomad-token": setting("NOMAD_TOKEN") },
    body: JSON.stringify(body),
  });
  const text = await response.text();
  if (!response.ok) throw new Error(`${route} answered ${response.status}: ${text}`);
  return JSON.parse(text || "null") as T;
}

/** Registers a job that is named after its image. */
export function register(image: string, job: object, group: object = {}): Promise<unknown> {
  const [ID, tag] = image.split(":");
  const Config = { image: `${ID}:\${NOMAD_META_tag}`, network_mode: "none" };
  const Tasks = [{ Name: "app", Driver: "docker", Config, Resources: { CPU: 20, MemoryMB: 32 }, LogConfig: { Disabled: true } }];
  const TaskGroups = [{ Name: "main", Tasks, EphemeralDisk: { SizeMB: 110 }, ...group }];
  return nomad("jobs", { Job: { ID, Meta: { "goliash.service": ID, tag }, TaskGroups, ...job } });
}
