//! The tools, as a model reads of them.

use anyhow::Result;
use futures::FutureExt;
use futures::future::BoxFuture;
use rmcp::model::ToolAnnotations;
use serde_json::{Map, Value, json};

use super::arguments::{Arguments, DEFAULT_LIMIT, MAX_LIMIT};
use super::{Mcp, answers};

type Parameter = (&'static str, &'static str);

pub struct Tool {
    pub name: &'static str,
    description: &'static str,
    own: &'static [Parameter],
    required: &'static [&'static str],
    pub answer: for<'a> fn(&'a Mcp, &'a Arguments) -> BoxFuture<'a, Result<Value>>,
}

const SERVICE: Parameter = ("service", "Only this service, by its exact name.");
const ENVIRONMENT: Parameter = ("environment", "Only this environment, such as prod.");
const OFFSET: Parameter = ("offset", "For the next page: the last answer's next_offset.");

pub static TOOLS: [Tool; 7] = [
    Tool {
        name: "what_runs",
        description: "Which version of each service runs in each environment, now or at a past moment, with each one's \
            state (current, behind, attention or unknown) and the reason for it. It also lists the environments.",
        own: &[
            ("filter", "Words that must all appear in a service's name, owner, versions, targets or badges."),
            ENVIRONMENT,
            ("state", "Only what is in this state: current, behind, attention or unknown."),
            ("at", "A past moment in UTC, such as 2026-09-12T14:00. By default, now."),
            OFFSET,
        ],
        required: &[],
        answer: |mcp, arguments| answers::what_runs(mcp, arguments).boxed(),
    },
    Tool {
        name: "what_changed",
        description: "What happened, newest first: deploys, rollbacks, removals, failing rollouts and drift. Use it for \
            questions such as \"what changed in prod in the last hour?\". `unobserved` lists the targets that were not \
            reporting, where changes may have been missed.",
        own: &[
            ("since", "How long ago, such as 1h or 7d, or a time in UTC. By default, 24h."),
            ENVIRONMENT,
            SERVICE,
            ("type", "Only these types, with commas between them, such as deployed,version_changed,removed."),
            ("before", "A time, or for the next page the last answer's next_before."),
        ],
        required: &[],
        answer: |mcp, arguments| answers::what_changed(mcp, arguments).boxed(),
    },
    Tool {
        name: "what_to_upgrade",
        description: "What to upgrade, the most urgent first: one entry for each image, Helm chart or platform, with the \
            newest version, the safe step, the end of life and where to make the change. `unchecked` is what could not be judged.",
        own: &[("owner", "Only this team's."), ENVIRONMENT, SERVICE, OFFSET],
        required: &[],
        answer: |mcp, arguments| answers::what_to_upgrade(mcp, arguments).boxed(),
    },
    Tool {
        name: "exposure",
        description: "Where versions of an image, or a vulnerability, ran, from when to when, and whether they still run. \
            Give an image or a vulnerability. `summary` is the answer, with what it rests on.",
        own: &[
            ("image", "A repository or the end of one, such as ingress-nginx/controller."),
            ("version", "With an image: a version or a range, such as <1.11.5."),
            ("vulnerability", "An advisory's id, such as CVE-2025-1974."),
            (
                "from",
                "How long ago, such as 90d, or a time in UTC. By default, as far back as the record goes.",
            ),
            ("to", "The same for the period's end. By default, now."),
            ENVIRONMENT,
            OFFSET,
        ],
        required: &[],
        answer: |mcp, arguments| answers::exposure(mcp, arguments).boxed(),
    },
    Tool {
        name: "vulnerabilities",
        description: "What scanners have found in what runs now, known exploited first. `coverage` says how many images \
            were scanned at all.",
        own: &[ENVIRONMENT, SERVICE, OFFSET],
        required: &[],
        answer: |mcp, arguments| answers::vulnerabilities(mcp, arguments).boxed(),
    },
    Tool {
        name: "commits_between",
        description: "The commits, pull requests and authors between two versions of a service, or between what two \
            environments run. For what a promotion would bring, from_env is the later environment and to_env the earlier.",
        own: &[
            ("service", "The service's exact name."),
            ("from", "The older version's tag."),
            ("to", "The newer version's tag."),
            ("from_env", "In place of from: the version that runs in this environment."),
            ("to_env", "In place of to: the version that runs in this environment."),
            ("component", "Which program, if the service has several."),
            ("app", "Which application, if several run the service."),
            OFFSET,
        ],
        required: &["service"],
        answer: |mcp, arguments| answers::commits_between(mcp, arguments).boxed(),
    },
    Tool {
        name: "where_is_commit",
        description: "The environments whose running version contains a commit.",
        own: &[("commit", "At least seven digits of its hash, or its web address."), SERVICE, OFFSET],
        required: &["commit"],
        answer: |mcp, arguments| answers::where_is_commit(mcp, arguments).boxed(),
    },
];

impl Tool {
    pub fn parameters(&self) -> impl Iterator<Item = Parameter> {
        self.own.iter().copied().chain([("limit", "How many to list.")])
    }

    pub fn described(&self) -> rmcp::model::Tool {
        let property = |(name, description): Parameter| {
            let schema = match name {
                "limit" => {
                    json!({"type": "integer", "description": description, "default": DEFAULT_LIMIT, "maximum": MAX_LIMIT})
                }
                "offset" => json!({"type": "integer", "description": description}),
                _ => json!({"type": "string", "description": description}),
            };
            (name.to_owned(), schema)
        };
        let schema = [
            ("type", json!("object")),
            ("properties", self.parameters().map(property).collect::<Map<_, _>>().into()),
            ("required", json!(self.required)),
            ("additionalProperties", json!(false)),
        ];
        let schema: Map<String, Value> =
            schema.into_iter().map(|(key, value)| (key.to_owned(), value)).collect();
        rmcp::model::Tool::new(self.name, self.description, schema)
            .with_annotations(ToolAnnotations::new().read_only(true).idempotent(true).open_world(false))
    }
}
