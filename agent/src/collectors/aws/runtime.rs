//! The AWS base image that stands for a `.zip` function's runtime.

use goliash_shared::protocol::LAMBDA_RUNTIME_PREFIX;

use crate::collectors::replicas::unknown_image;

/// Runtime ids are a family followed by a version, so new ones need no entry here.
pub fn base_image(runtime: &str) -> String {
    let (family, version) =
        runtime.split_at(runtime.find(|c: char| !c.is_ascii_lowercase()).unwrap_or(runtime.len()));
    let version = version.trim_start_matches('.').trim_end_matches(".x");
    match (family, version) {
        ("provided", "") => format!("{LAMBDA_RUNTIME_PREFIX}provided:alami"),
        ("dotnetcore", _) => format!("{LAMBDA_RUNTIME_PREFIX}dotnet:core{version}"),
        ("", _) | (_, "") => unknown_image(&format!("runtime {runtime}")),
        _ => format!("{LAMBDA_RUNTIME_PREFIX}{family}:{version}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_family_maps_to_its_base_image() {
        for (runtime, image) in [
            ("python3.12", "python:3.12"),
            ("ruby4.0", "ruby:4.0"),
            ("nodejs20.x", "nodejs:20"),
            ("java21", "java:21"),
            ("java8.al2", "java:8.al2"),
            ("java17.al2023", "java:17.al2023"),
            ("dotnet10", "dotnet:10"),
            ("dotnetcore3.1", "dotnet:core3.1"),
            ("go1.x", "go:1"),
            ("provided", "provided:alami"),
            ("provided.al2023", "provided:al2023"),
        ] {
            assert_eq!(base_image(runtime), format!("public.ecr.aws/lambda/{image}"));
        }
        assert_eq!(base_image("nodejs"), "unknown (runtime nodejs)");
    }
}
