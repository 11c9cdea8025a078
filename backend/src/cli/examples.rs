//! The examples that `-help` ends with.

use clap::Command;

const OVERVIEW: &str = "\
Examples:
  goliash try
  goliash env create -name prod
  goliash target create -env prod -platform kubernetes -name prod-eu
  goliash matrix -at 2026-09-12T14:00
  goliash inventory -csv > inventory.csv

Long flags take one dash or two, and `goliash COMMAND -help` has more examples. Commands work on the database,
also while a server runs on it, or on the server that GOLIASH_URL and GOLIASH_TOKEN name.";

/// Each is shown in the help of every command that it starts with.
const EXAMPLES: &str = r#"serve -listen 127.0.0.1:8080 -public-url https://goliash.example.com
serve -database postgres://goliash@db.example.com/goliash
try -listen 127.0.0.1:9000
demo -listen 127.0.0.1:9000
matrix -drift -filter payments
matrix -at 2026-09-12T14:00
matrix -targets-of prod
mcp -database goliash.db
enrolment create -name stores -env prod -expires 7d
badge create -service cart -env prod
inventory -image redis -env prod
inventory -at 2026-09-12T14:00 -csv > inventory.csv
events -service cart -env prod -since 7d
diff -from 2h -env prod
diff -from-env staging -to-env prod -markdown
updates -group change
updates -group change -owner team-shop -markdown
updates -env prod
put-off -change grafana -for 30d
put-off -change istio-proxy -until-version 1.28.1
ack -service postgres -kind release -until-version 17
ack -service cart -kind drift -env prod -for 14d
ack -service cart -vulnerability CVE-2024-45337 -for 90d -reason unreachable
check -service postgres
explain -service postgres -tag alpine
releases -service postgres
commits -service cart -from-env prod -to-env staging
commits -service cart -from 2.3.0 -to 2.4.0
where -commit a41c9e0
warnings -env prod
verify -service cart -env prod -version 2.4.0 -wait 10m
exposure -image ingress-nginx/controller -version 1.11 -fail
exposure -vulnerability CVE-2025-1974 -from 90d
vulnerabilities -env prod
scan import trivy.json
scan status -env prod
report -from 2026-07-01 -to 2026-10-01 -env prod -out q3
report verify q3
platforms -at 2026-09-12
platforms -target prod-eu
inbox map -image redis -service cache
inbox ignore -image busybox
inbox map -workload web -namespace shop -service shop-web -dry-run
inbox accept
inbox undo -rules 4-9
workspace -deadlines critical=7d,high=30d,eol=90d
apps set -name shop -owner team-shop
target namespaces -name prod-eu -apply
service rename -name api -to shop-api
service merge -name shop-apl -into shop-api
service set -name postgresql -component pgbouncer -track minor
rule preview -match label -pattern 'tier=edge'
rule create -match image_repo -pattern 'ghcr\.io/acme/shop-.*' -service shop
service set -name postgres -owner team-data -track minor -pin-major 16
chart list -at 30d
chart set -name ingress-nginx -repository https://kubernetes.github.io/ingress-nginx
chart versions -name ingress-nginx -app-version 1.12.1
workspace -app-label example.com/app
channel create -type ntfy -name ops -url https://ntfy.example.com/ops
channel test -name ops
notify create -channel ops -events version_changed,drift_detected -envs prod
notify create -channel ops -events new_release -min-jump minor -mode weekly
env create -name staging
env order -names dev,staging,prod
target create -env prod -platform kubernetes -name prod-eu -agent eu
target create -env prod -platform ecs -name aws -settings '{"ecs":{"region":"eu-west-1"}}'
target set -name prod-eu -poll 1m
agent create -name eu > agent-token
agent rotate -name eu > agent-token
user create -email you@example.com -role owner
login-link -email you@example.com
audit -since 30d -csv > audit.csv
token create -name ci -role member -expires 90d
display create -name hall
rebuild -verify
log verify -position 18234 -hash 5b1f09c2a7de
log export > log.jsonl
log repair -out repaired
log import -database new.db log.jsonl
backup -out backups/monday
restore -from backups/monday -database restored.db
bootstrap release
completions bash > ~/.local/share/bash-completion/completions/goliash
completions zsh > ~/.zfunc/_goliash
completions fish > ~/.config/fish/completions/goliash.fish"#;

pub fn add_to(program: Command) -> Command {
    program.after_help(OVERVIEW).mut_subcommands(|command| add_below("", command))
}

fn add_below(parent: &str, command: Command) -> Command {
    let path = format!("{parent}{} ", command.get_name());
    let own = EXAMPLES.lines().filter(|example| format!("{example} ").starts_with(&path));
    let lines: String = own.map(|example| format!("\n  goliash {example}")).collect();
    let command = command.mut_subcommands(|child| add_below(&path, child));
    if lines.is_empty() { command } else { command.after_help(format!("Examples:{lines}")) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_example_parses_and_is_in_its_commands_help() {
        let overview = OVERVIEW.lines().filter_map(|line| line.strip_prefix("  goliash "));
        for example in EXAMPLES.lines().chain(overview) {
            let typed = ["goliash"].into_iter().chain(example.split(' ')).take_while(|word| *word != ">");
            let words = goliash_host::arguments::respelt(crate::cli::definition(), typed.map(Into::into));
            let parsed = crate::cli::definition().try_get_matches_from(words.unwrap());
            assert!(parsed.is_ok(), "{example}: {parsed:?}");
        }
        let help =
            |words: &[&str]| crate::cli::definition().try_get_matches_from(words).unwrap_err().to_string();
        assert!(help(&["goliash", "env", "--help"]).contains("goliash env order -names"));
        assert!(
            help(&["goliash", "env", "create", "--help"]).ends_with("goliash env create -name staging\n")
        );
    }
}
