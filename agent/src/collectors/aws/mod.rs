//! Amazon ECS and AWS Lambda, which share the SDK's set-up.

mod ecs;
mod ecs_workloads;
mod lambda;
mod runtime;

pub use ecs::Ecs;
pub use lambda::Lambda;
