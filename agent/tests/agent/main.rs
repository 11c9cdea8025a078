//! The real `goliash-agent` program between scripted platforms and a scripted server.
//!
//! These tests cover what real platforms will not do on demand. `scripts/test platforms` covers the rest.
#![cfg(unix)]

mod compose;
mod compose_sources;
mod credential_hosts;
mod docker;
mod docker_digests;
mod ecs;
mod kubernetes;
mod kubernetes_gitops;
mod kubernetes_namespaces;
mod kubernetes_pods;
mod lambda;
mod lifecycle;
mod nomad;
mod platform_versions;
mod rig;
mod secrets;
mod transport;
mod upstream;
