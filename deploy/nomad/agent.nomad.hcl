# An agent for a whole Nomad region. Its nomad target needs no settings.

variable "image" {
  type = string
}

variable "server_url" {
  type = string
}

variable "name" {
  description = "With an enrolment token: the name of this agent and its target"
  type        = string
  default     = ""
}

variable "nomad_address" {
  description = "The API as the agent's node sees it"
  type        = string
  default     = "http://127.0.0.1:4646"
}

job "goliash-agent" {
  meta = {
    "goliash.service" = "goliash-agent"
  }

  group "agent" {
    # Unsent snapshots follow the agent to its next allocation.
    ephemeral_disk {
      migrate = true
    }

    task "agent" {
      driver = "docker"

      config {
        image           = var.image
        network_mode    = "host"
        readonly_rootfs = true
        cap_drop        = ["all"]
      }

      # Sets NOMAD_TOKEN to the task's own identity, which has the rights of the policy attached to this job.
      identity {
        env = true
      }

      env {
        GOLIASH_SERVER_URL       = var.server_url
        GOLIASH_AGENT_TOKEN_FILE = "${NOMAD_SECRETS_DIR}/token"
        GOLIASH_AGENT_NAME       = var.name
        GOLIASH_DATA_DIR         = "${NOMAD_ALLOC_DIR}/data"
        NOMAD_ADDR               = var.nomad_address
      }

      # The agent reads the file for every call, so a new token needs no restart.
      template {
        data        = "{{ with nomadVar \"nomad/jobs/goliash-agent\" }}{{ .token }}{{ end }}"
        destination = "secrets/token"
        change_mode = "noop"
      }

      # With an enrolment token, this proves that a new allocation is the same agent.
      template {
        data        = "GOLIASH_AGENT_IDENTITY={{ with nomadVar \"nomad/jobs/goliash-agent\" }}{{ .Metadata.CreateTime.Time.UnixNano }}{{ end }}"
        destination = "secrets/identity"
        env         = true
        change_mode = "noop"
      }

      kill_timeout = "10s"

      resources {
        cpu    = 100
        memory = 256
      }
    }
  }
}
