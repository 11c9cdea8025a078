import { readFile } from "node:fs/promises";

import { deployFile, setting } from "./tools";

export const REGION = "eu-west-1";

/** moto finds the service and the region in the signature, which it checks only when told to. */
async function call(service: string, route: string, body: string, headers: object, method = "POST"): Promise<string> {
  const authorization = `AWS4-HMAC-SHA256 Credential=test/20260101/${REGION}/${service}/aws4_request, SignedHeaders=host, Signature=0`;
  const response = await fetch(setting("AWS_ENDPOINT_URL") + route, {
    method,
    headers: { authorization, ...headers },
    body,
  });
  const text = await response.text();
  if (!response.ok) throw new Error(`${service} ${route} answered ${response.status}: ${text}`);
  return text;
}

function jsonCall(service: string, target: string, body: object): Promise<string> {
  return call(service, "/", JSON.stringify(body), { "x-amz-target": target, "content-type": "application/x-amz-json-1.1" });
}

export function ecs(action: string, body: object): Promise<string> {
  return jsonCall("ecs", `AmazonEC2ContainerServiceV20141113.${action}`, body);
}

export function ecr(action: string, body: object): Promise<string> {
  return jsonCall("ecr", `AmazonEC2ContainerRegistry_V20150921.${action}`, body);
}

export function lambda(route: string, body: object, method = "POST"): Promise<string> {
  const headers = { "content-type": "application/json" };
  return call("lambda", `/2015-03-31/functions${route}`, JSON.stringify(body), headers, method);
}

export function iam(Action: string, fields: Record<string, string>): Promise<string> {
  const body = new URLSearchParams({ Action, Version: "2010-05-08", ...fields }).toString();
  return call("iam", "/", body, { "content-type": "application/x-www-form-urlencoded" });
}

export function element(xml: string, name: string): string {
  const text = new RegExp(`<${name}>(.*?)</${name}>`).exec(xml)?.[1];
  if (!text) throw new Error(`no ${name} in ${xml}`);
  return text;
}

/** The keys of a new user who has the policy in deploy/, less any action that is `withheld`. */
export async function agentKeys(withheld = ""): Promise<Record<string, string>> {
  const UserName = `agent-${Date.now()}`;
  const policy = await readFile(deployFile("aws/iam-policy.json"), "utf8");
  await iam("CreateUser", { UserName });
  const PolicyDocument = policy.replace(`"${withheld}"`, '"none:Nothing"');
  await iam("PutUserPolicy", { UserName, PolicyName: "goliash", PolicyDocument });
  const key = await iam("CreateAccessKey", { UserName });
  return { AWS_ACCESS_KEY_ID: element(key, "AccessKeyId"), AWS_SECRET_ACCESS_KEY: element(key, "SecretAccessKey") };
}

/** Has moto check signatures and policies while `work` runs. */
export async function enforcingPolicies(work: () => Promise<void>): Promise<void> {
  const allowUnchecked = (body: string): Promise<Response> =>
    fetch(`${setting("AWS_ENDPOINT_URL")}/moto-api/reset-auth`, { method: "POST", body });
  await allowUnchecked("0");
  try {
    await work();
  } finally {
    await allowUnchecked("inf");
  }
}
