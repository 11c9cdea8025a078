# All that a nomad target needs. Attach it to the agent's job, or to a token for an agent outside Nomad.
namespace "*" {
  capabilities = ["list-jobs", "read-job"]
}

# Optional: the servers' version, for its end of life.
node {
  policy = "read"
}
