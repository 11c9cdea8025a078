//! The command line. Apart from starting a server, it is a client of the API, so no command exists twice.

mod archive;
mod badges;
mod bootstrap;
mod changes;
mod charts;
mod commits;
mod configuration;
mod connect;
mod delivery;
mod diff;
mod enrolments;
mod examples;
mod exposure;
mod first_run;
mod inbox;
mod mapping;
mod mcp;
mod namespaces;
mod notifications;
mod output;
mod people;
mod platforms;
mod rebuild;
mod releases;
mod report;
mod reports;
mod server;
mod services;
mod updates;
mod vulnerabilities;

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use clap_complete::Shell;
use goliash_host::{arguments, process};

use crate::client::Client;
use output::Output;

/// Which version of every service runs in which environment, now and in the past.
#[derive(Parser)]
#[command(name = "goliash", version, arg_required_else_help = true)]
struct Arguments {
    /// A SQLite file or a postgres:// URL [default: GOLIASH_DATABASE_URL, else goliash.db]
    #[arg(long, global = true, value_name = "FILE|URL")]
    database: Option<String>,
    /// Print the API's answer as JSON
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the server
    Serve(server::Serve),
    /// Run a loopback server on this machine's Docker engine and current kube context
    Try(server::Loopback),
    /// Run a loopback server on a generated estate, in a database of its own
    Demo(server::Loopback),
    #[command(flatten)]
    Call(Box<Call>),
    /// Answer an assistant over the Model Context Protocol, on standard input and output
    Mcp,
    /// Verify, export or import the event log
    #[command(subcommand)]
    Log(archive::LogCommand),
    /// Copy the whole database to a folder, also while a server runs
    Backup(archive::Backup),
    /// Fill an empty database, of either kind, from a backup
    Restore(archive::Restore),
    /// Stop using a bootstrap file
    #[command(subcommand)]
    Bootstrap(bootstrap::BootstrapCommand),
    /// Print a shell's completion script
    Completions {
        #[arg(ignore_case = true)]
        shell: Shell,
    },
    /// Exit with 0 if the server is ready
    Healthcheck(server::Healthcheck),
    /// Print the version
    Version,
}

/// The commands that call the API.
#[derive(Subcommand)]
enum Call {
    /// Show the versions of every service in every environment
    Matrix(reports::MatrixFlags),
    /// List every container, sidecars included
    Inventory(reports::InventoryFlags),
    /// List what happened, newest first
    Events(reports::EventFlags),
    /// Show what changed between two moments, or what differs between two environments
    Diff(diff::Flags),
    /// List open drift
    Drift,
    /// List what to upgrade, most urgent first, by line or by the thing to edit
    Updates(updates::UpdateFlags),
    /// Put off an entry of `updates -group change`, with all its parts
    PutOff(changes::PutOffFlags),
    /// Put off a release or a drift, or accept a vulnerability
    Ack(updates::Ack),
    /// Check upstream now, and wait for the result
    Check(releases::CheckFlags),
    /// Say why a service is mapped so, and why each newer-looking tag was offered or not
    Explain(releases::ExplainFlags),
    /// List a service's releases, with their dates and notes
    Releases(releases::ReleaseFlags),
    /// List the versions that wait for promotion, the longest wait first
    Promotions,
    /// List the commits and pull requests between two versions of a service
    Commits(commits::CommitsFlags),
    /// Show the environments whose version contains a commit
    Where(commits::WhereFlags),
    /// List the versions that skipped an environment, or were rolled back
    Warnings(commits::WarningFlags),
    /// Show deploys per week, and each service's deploys and lead times
    Delivery,
    /// Exit with 0 once fresh data shows only one version running in an environment
    Verify(delivery::VerifyFlags),
    /// List the versions of clusters and engines, with their ends of life
    Platforms(platforms::Flags),
    /// Show where versions of an image, or a vulnerability, ran, and from when to when
    Exposure(exposure::Flags),
    /// List what scans have found in what runs, the worst first
    Vulnerabilities(vulnerabilities::Flags),
    /// Import a scanner's report, or list the images that are not scanned
    #[command(subcommand)]
    Scan(vulnerabilities::ScanCommand),
    /// Write a period's audit report to a folder, or verify one
    Report(report::Report),
    /// List images that are hard to know or to trust
    Hygiene,
    /// List applications, or set their owners
    #[command(visible_alias = "app")]
    Apps(services::Apps),
    /// Show or clear the workloads that no label or rule maps
    Inbox(inbox::Inbox),
    /// Manage mapping rules
    #[command(subcommand)]
    Rule(mapping::RuleCommand),
    /// List Helm releases, or name a chart's repository
    #[command(subcommand)]
    Chart(charts::ChartCommand),
    /// Manage services
    #[command(subcommand)]
    Service(services::ServiceCommand),
    /// Show or change the workspace's settings
    Workspace(mapping::WorkspaceFlags),
    /// Manage notification channels
    #[command(subcommand)]
    Channel(notifications::ChannelCommand),
    /// Manage notification rules, and list recent deliveries
    #[command(subcommand)]
    Notify(notifications::NotifyCommand),
    /// Manage environments
    #[command(subcommand)]
    Env(configuration::EnvCommand),
    /// Manage targets: the clusters, regions and hosts that are collected
    #[command(subcommand)]
    Target(configuration::TargetCommand),
    /// Manage agents
    #[command(subcommand)]
    Agent(configuration::AgentCommand),
    /// Manage enrolment tokens, with which many agents add themselves
    #[command(subcommand, alias = "enrollment")]
    Enrolment(enrolments::EnrolmentCommand),
    /// Manage people and their roles
    #[command(subcommand)]
    User(people::UserCommand),
    /// Print a link that signs a person in once, and lets them choose a new password
    LoginLink(people::Email),
    /// List who changed what, newest first
    Audit(people::AuditFlags),
    /// Manage API tokens
    #[command(subcommand)]
    Token(configuration::TokenCommand),
    /// Manage display links, which show the tiles on a wall screen with no sign-in
    #[command(subcommand)]
    Display(configuration::DisplayCommand),
    /// Manage badges, which show one version in a README with no sign-in
    #[command(subcommand)]
    Badge(badges::BadgeCommand),
    /// Fold the projections from the log again
    Rebuild(rebuild::Flags),
}

#[tokio::main]
pub async fn main() -> ExitCode {
    let matches = definition().get_matches_from(arguments::of_process(definition()));
    let arguments = Arguments::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    process::init_logging();
    match run(arguments).await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {}", output::printable(&format!("{error:#}")));
            if error.is::<exposure::NotRuledOut>() {
                exposure::NotRuledOut::STATUS.into()
            } else {
                ExitCode::FAILURE
            }
        }
    }
}

fn definition() -> clap::Command {
    examples::add_to(Arguments::command())
}

async fn run(Arguments { database, json, command }: Arguments) -> Result<()> {
    let out = Output { json };
    match command {
        Command::Serve(flags) => server::serve(database, flags).await,
        Command::Try(flags) => server::try_local(database, flags).await,
        Command::Demo(flags) => server::demo(database, flags).await,
        Command::Mcp => mcp::run(connect::client(database).await?).await,
        Command::Log(command) => command.run(database, out).await,
        Command::Backup(flags) => flags.run(database).await,
        Command::Restore(flags) => flags.run(database).await,
        Command::Bootstrap(command) => command.run(database).await,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut definition(), "goliash", &mut script);
            output::bytes(&script)
        }
        Command::Healthcheck(flags) => server::healthcheck(flags).await,
        Command::Version => output::line(format_args!("goliash {}", goliash_server::VERSION)),
        Command::Call(call) => (*call).run(&connect::client(database).await?, out).await,
    }
}

impl Call {
    async fn run(self, api: &Client, out: Output) -> Result<()> {
        match self {
            Self::Matrix(flags) => reports::matrix(api, out, flags).await,
            Self::Inventory(flags) => reports::inventory(api, out, flags).await,
            Self::Events(flags) => reports::events(api, out, flags).await,
            Self::Diff(flags) => diff::run(api, out, flags).await,
            Self::Drift => reports::drift(api, out).await,
            Self::Updates(flags) => updates::list(api, out, flags).await,
            Self::PutOff(command) => command.run(api, out).await,
            Self::Ack(command) => command.run(api, out).await,
            Self::Check(flags) => releases::check(api, out, flags).await,
            Self::Explain(flags) => releases::explain(api, out, flags).await,
            Self::Releases(flags) => releases::releases(api, out, flags).await,
            Self::Promotions => delivery::promotions(api, out).await,
            Self::Commits(flags) => commits::between(api, out, flags).await,
            Self::Where(flags) => commits::whereabouts(api, out, flags).await,
            Self::Warnings(flags) => commits::warnings(api, out, flags).await,
            Self::Delivery => delivery::figures(api, out).await,
            Self::Verify(flags) => delivery::verify(api, out, flags).await,
            Self::Platforms(flags) => platforms::run(api, out, flags).await,
            Self::Exposure(flags) => exposure::run(api, out, flags).await,
            Self::Vulnerabilities(flags) => vulnerabilities::list(api, out, flags).await,
            Self::Scan(command) => command.run(api, out).await,
            Self::Report(command) => command.run(api, out).await,
            Self::Hygiene => reports::hygiene(api, out).await,
            Self::Apps(command) => command.run(api, out).await,
            Self::Inbox(command) => command.run(api, out).await,
            Self::Rule(command) => command.run(api, out).await,
            Self::Chart(command) => command.run(api, out).await,
            Self::Service(command) => command.run(api, out).await,
            Self::Workspace(flags) => flags.run(api, out).await,
            Self::Channel(command) => command.run(api, out).await,
            Self::Notify(command) => command.run(api, out).await,
            Self::Env(command) => command.run(api, out).await,
            Self::Target(command) => command.run(api, out).await,
            Self::Agent(command) => command.run(api, out).await,
            Self::User(command) => command.run(api, out).await,
            Self::LoginLink(email) => people::UserCommand::LoginLink(email).run(api, out).await,
            Self::Audit(flags) => people::audit(api, out, flags).await,
            Self::Token(command) => command.run(api, out).await,
            Self::Display(command) => command.run(api, out).await,
            Self::Enrolment(command) => command.run(api, out).await,
            Self::Badge(command) => command.run(api, out).await,
            Self::Rebuild(flags) => rebuild::run(api, out, flags).await,
        }
    }
}
