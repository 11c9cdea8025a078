//! The commands that start an agent, for each place where one can run.

use leptos::prelude::*;

use crate::components::{Choice, Field, Form, Secret, filled, named};

const EXAMPLE_IMAGE: &str = concat!("registry.example.com/tools/goliash-agent:", env!("CARGO_PKG_VERSION"));

/// The commands are those of `docs/deploy.md`, which `scripts/check-deploy` runs. A browser test compares them.
struct Place {
    name: &'static str,
    intro: &'static str,
    needs_image: bool,
    commands: &'static str,
}

static PLACES: [Place; 8] = [
    Place {
        name: "A shell",
        intro: "Run this on a host that reaches the agent's targets.",
        needs_image: false,
        commands: r#"GOLIASH_AGENT_NAME="${GOLIASH_AGENT_NAME:-$(hostname)}" goliash-agent"#,
    },
    Place {
        name: "Kubernetes",
        intro: "Run this in Goliash's checkout or release folder, with the cluster as your kube context.",
        needs_image: true,
        commands: r#"helm upgrade --install goliash-agent deploy/helm/goliash-agent \
  --namespace goliash --create-namespace --reset-then-reuse-values \
  --set image="$GOLIASH_AGENT_IMAGE" --set serverUrl="$GOLIASH_SERVER_URL" --set token="$GOLIASH_AGENT_TOKEN" \
  --set name="${GOLIASH_AGENT_NAME:-$(kubectl config current-context)}""#,
    },
    Place {
        name: "Docker",
        intro: "Run this on the host. The socket amounts to root there, so Docker Compose puts a proxy in between.",
        needs_image: true,
        commands: r#"socket=${DOCKER_SOCKET:-/var/run/docker.sock}
docker run --detach --name goliash-agent --restart unless-stopped --volume goliash-agent:/var/lib/goliash-agent \
  --volume "$socket:/var/run/docker.sock:ro" --group-add "$(stat -c %g "$socket")" \
  --env GOLIASH_SERVER_URL --env GOLIASH_AGENT_TOKEN --env GOLIASH_AGENT_NAME="${GOLIASH_AGENT_NAME:-$(hostname)}" \
  "$GOLIASH_AGENT_IMAGE""#,
    },
    Place {
        name: "Docker Compose",
        intro: "Run this on the host, in Goliash's checkout or release folder.",
        needs_image: true,
        commands: r#"GOLIASH_AGENT_NAME="${GOLIASH_AGENT_NAME:-$(hostname)}" docker compose -f deploy/compose/agent.yaml up --detach --wait"#,
    },
    Place {
        name: "Docker Swarm",
        intro: "Run this on a manager, in Goliash's checkout or release folder.",
        needs_image: true,
        commands: r#"export GOLIASH_AGENT_SECRET=goliash-agent-$(date +%s) GOLIASH_AGENT_NAME="${GOLIASH_AGENT_NAME:-$(hostname)}"
printf %s "$GOLIASH_AGENT_TOKEN" | docker secret create "$GOLIASH_AGENT_SECRET" -
docker stack deploy --with-registry-auth -c deploy/swarm/stack.yaml goliash-swarm"#,
    },
    Place {
        name: "Nomad",
        intro: "Run this in Goliash's checkout or release folder. Without ACLs, leave out the policy.",
        needs_image: true,
        commands: r#"nomad acl policy apply -namespace default -job goliash-agent goliash-agent deploy/nomad/policy.hcl
nomad var put -force nomad/jobs/goliash-agent token="$GOLIASH_AGENT_TOKEN"
nomad job run -var image="$GOLIASH_AGENT_IMAGE" -var server_url="$GOLIASH_SERVER_URL" \
  -var name="${GOLIASH_AGENT_NAME:-}" deploy/nomad/agent.nomad.hcl"#,
    },
    Place {
        name: "Amazon ECS",
        intro: "Set CLUSTER, SUBNETS and SECURITY_GROUPS, then run this in Goliash's checkout or release folder.",
        needs_image: true,
        commands: r#"aws iam create-policy --policy-name goliash-agent --policy-document file://deploy/aws/iam-policy.json
aws cloudformation deploy --stack-name goliash-agent --template-file deploy/aws/agent.yaml \
  --capabilities CAPABILITY_IAM --parameter-overrides \
  Image="$GOLIASH_AGENT_IMAGE" ServerUrl="$GOLIASH_SERVER_URL" Token="$GOLIASH_AGENT_TOKEN" \
  Cluster="$CLUSTER" Subnets="$SUBNETS" SecurityGroups="$SECURITY_GROUPS""#,
    },
    Place {
        name: "systemd service",
        intro: "Put goliash-agent in /usr/local/bin, then run this in Goliash's checkout or release folder.",
        needs_image: false,
        commands: r#"printf '%s\n' "GOLIASH_SERVER_URL=$GOLIASH_SERVER_URL" "GOLIASH_AGENT_TOKEN=$GOLIASH_AGENT_TOKEN" \
  "GOLIASH_AGENT_NAME=${GOLIASH_AGENT_NAME:-$(hostname)}" |
  sudo install -D -m 600 /dev/stdin /etc/goliash-agent/server
sudo install -D -m 644 -t /etc/systemd/system deploy/systemd/goliash-agent.service
sudo systemctl enable goliash-agent
sudo systemctl restart goliash-agent"#,
    },
];

#[component]
pub fn StartAgent(url: String, token: String) -> impl IntoView {
    let (form, chosen) = (Form::new(), RwSignal::new(PLACES[0].name.to_owned()));
    let (url, image) = (RwSignal::new(url), RwSignal::default());
    let place = move || PLACES.iter().find(|place| *chosen.read() == place.name).unwrap_or(&PLACES[0]);
    let commands = move || {
        let url = filled(url).unwrap_or_default();
        let mut text = export("SERVER_URL", &url) + &export("AGENT_TOKEN", &token);
        if place().needs_image {
            text += &export("AGENT_IMAGE", filled(image).as_deref().unwrap_or(EXAMPLE_IMAGE));
        }
        view! { <Secret intro=place().intro text=text + place().commands /> }
    };
    let image_field = move || {
        place().needs_image.then(|| view! {
            <Field form name="image" label="Image" value=image placeholder=EXAMPLE_IMAGE hint="The one that you built with deploy/images/build, and pushed." />
        })
    };
    view! {
        <div class="form">
            <div class="pair">
                <Choice form name="place" label="Runs in" value=chosen options=named(PLACES.iter().map(|place| place.name.to_owned())) />
                <Field form name="url" label="Server address" value=url hint="As the agent reaches it." />
            </div>
            {image_field}
            {commands}
        </div>
    }
}

fn export(setting: &str, value: &str) -> String {
    format!("export GOLIASH_{setting}='{}'\n", value.replace('\'', r"'\''"))
}
