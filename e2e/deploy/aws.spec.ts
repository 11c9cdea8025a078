import { REGION } from "../platforms/drivers/aws";
import { expect, shell, test } from "./fixture";
import { AGENT_IMAGE } from "./images";

test("the ECS stack passes cfn-lint, and makes a service that runs the image", async ({ server, startAgent }) => {
  await shell("cfn-lint deploy/aws/agent.yaml");
  const region = { AWS_DEFAULT_REGION: REGION };
  // Older releases of the CLI do not read AWS_ENDPOINT_URL.
  const aws = { ...region, "BASH_FUNC_aws%%": '() { command aws --endpoint-url "$AWS_ENDPOINT_URL" "$@"; }' };
  const ask = (call: string, query: string): Promise<string> => shell(`aws ${call} --output text --query '${query}'`, aws);
  await startAgent("Amazon ECS", {
    ...aws,
    CLUSTER: await ask("ecs create-cluster --cluster-name tools", "cluster.clusterName"),
    SUBNETS: await ask("ec2 describe-subnets", "Subnets[0].SubnetId"),
    SECURITY_GROUPS: await ask("ec2 describe-security-groups", "SecurityGroups[0].GroupId"),
  });

  const task = "ecs describe-task-definition --task-definition goliash-agent";
  expect(await ask(task, "taskDefinition.containerDefinitions[0].image")).toBe(AGENT_IMAGE);
  expect(await ask(task, "taskDefinition.containerDefinitions[0].environment")).toContain(server.url);
  expect(await ask("ecs list-services --cluster tools", "length(serviceArns)")).toBe("1");
});
