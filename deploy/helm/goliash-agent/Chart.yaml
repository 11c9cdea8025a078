apiVersion: v2
name: goliash-agent
description: Reads a cluster's workloads and reports them to a Goliash server
version: 0.1.0
