//! Commits, through a real Gitea.

use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::process::Stdio;

use tempfile::TempDir;
use tokio::io::AsyncWriteExt;
use tokio::process::{Child, Command};

use super::commits::{between, listed, places};
use super::*;

const NOBODY: u32 = 65534;

struct Gitea {
    address: String,
    /// May do everything, as the user `acme`.
    token: String,
    folder: TempDir,
    process: Option<Child>,
}

impl Gitea {
    async fn start() -> Self {
        let program = std::env::split_paths(&std::env::var_os("PATH").unwrap())
            .map(|folder| folder.join("gitea"))
            .find(|path| path.exists())
            .expect("gitea is not installed; scripts/test installs it");
        // Not under TMPDIR, and with a copy of the program: its user may be unable to enter either folder.
        let folder = TempDir::new_in("/tmp").unwrap();
        std::fs::set_permissions(&folder, std::fs::Permissions::from_mode(0o777)).unwrap();
        succeed(Command::new("cp").arg(program).arg(folder.path())).await;
        // It does not tell which port it got for 0.
        let address = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let settings = format!(
            "[server]\nHTTP_ADDR=127.0.0.1\nHTTP_PORT={}\nROOT_URL=http://{address}/\nOFFLINE_MODE=true\nDISABLE_SSH=true\n\
             [database]\nDB_TYPE=sqlite3\n[security]\nINSTALL_LOCK=true\n[cron.update_checker]\nENABLED=false\n",
            address.port()
        );
        let file = folder.path().join("app.ini");
        std::fs::write(&file, settings).unwrap();
        std::fs::set_permissions(&file, std::fs::Permissions::from_mode(0o666)).unwrap();

        let mut gitea = Self { address: address.to_string(), token: String::new(), folder, process: None };
        succeed(&mut gitea.command("migrate")).await;
        succeed(&mut gitea.command("admin user create --username acme --email acme@example.com --random-password --must-change-password=false")).await;
        gitea.token = gitea.new_token("all").await;
        gitea.process = Some(gitea.command("web").stdout(Stdio::null()).spawn().unwrap());
        eventually(async || tokio::net::TcpStream::connect(address).await.is_ok()).await;
        gitea
    }

    fn command(&self, arguments: &str) -> Command {
        let folder = self.folder.path();
        let mut command = Command::new(folder.join("gitea"));
        command.args([
            "--work-path".as_ref(),
            folder.as_os_str(),
            "--config".as_ref(),
            folder.join("app.ini").as_os_str(),
        ]);
        command
            .args(arguments.split(' '))
            .current_dir(folder)
            .env("HOME", folder)
            .env("TMPDIR", folder)
            .kill_on_drop(true);
        // Gitea refuses to run as root.
        if folder.metadata().unwrap().uid() == 0 {
            command.uid(NOBODY).gid(NOBODY).env("USER", "nobody");
        }
        command
    }

    async fn new_token(&self, scope: &str) -> String {
        let arguments = format!(
            "admin user generate-access-token --username acme --token-name {scope} --scopes {scope} --raw"
        );
        succeed(&mut self.command(&arguments)).await.trim().lines().last().unwrap().to_owned()
    }

    /// Says whether it succeeded.
    async fn post(&self, route: &str, body: Value) -> bool {
        let client = Host::default().http_client().unwrap();
        let request = client.post(format!("http://{}/api/v1/{route}", self.address)).bearer_auth(&self.token);
        request
            .header("content-type", "application/json")
            .body(body.to_string())
            .send()
            .await
            .unwrap()
            .status()
            .is_success()
    }

    async fn git(&self, arguments: &str) -> String {
        succeed(&mut self.git_command(arguments)).await.trim().to_owned()
    }

    fn git_command(&self, arguments: &str) -> Command {
        let mut command = Command::new("git");
        command.arg("--git-dir").arg(self.folder.path().join("clone")).args(arguments.split(' '));
        command.env("HOME", self.folder.path().join("clone")).env("NO_PROXY", "127.0.0.1");
        command
    }

    /// Makes the private repository `acme/api`. Each commit is a branch, perhaps where that starts, an author and a title.
    async fn push(&self, commits: &[(&str, Option<usize>, &str, String)], tags: &[(&str, usize)]) {
        let mut script = String::new();
        for (mark, (branch, parent, author, title)) in (1..).zip(commits) {
            let parent = parent.map(|mark| format!("from :{mark}\n")).unwrap_or_default();
            script += &format!(
                "commit refs/heads/{branch}\nmark :{mark}\ncommitter {author} <dev@example.com> {} +0200\ndata <<END\n{title}\nEND\n\
                 {parent}M 644 inline {branch}\ndata <<END\n{mark}\nEND\n",
                1_780_000_000 + mark
            );
        }
        for (tag, mark) in tags {
            script +=
                &format!("tag {tag}\nfrom :{mark}\ntagger Ann <dev@example.com> 1780001000 +0000\ndata 0\n");
        }
        self.git("init --quiet --bare").await;
        let mut import = self.git_command("fast-import --quiet").stdin(Stdio::piped()).spawn().unwrap();
        import.stdin.take().unwrap().write_all(script.as_bytes()).await.unwrap();
        assert!(import.wait().await.unwrap().success());
        assert!(
            self.post("user/repos", json!({"name": "api", "private": true, "default_branch": "main"})).await
        );
        self.git(&format!("push --quiet --mirror {}", self.remote())).await;
    }

    fn remote(&self) -> String {
        format!("http://acme:{}@{}/acme/api.git", self.token, self.address)
    }
}

#[tokio::test]
async fn a_real_gitea_tells_what_is_between_two_versions_and_where_a_commit_runs() {
    let (gitea, internet) = (Gitea::start().await, Internet::start().await);
    let mut commits: Vec<_> =
        (1..=270).map(|number| ("main", None, "Ann Author", format!("Change {number}"))).collect();
    commits[268] = ("main", None, "Zoë Brandt", "Speed up <b>search</b> (#41)".to_owned());
    commits.push(("hotfix", Some(268), "Ann Author", "Patch the leak".to_owned()));
    commits.push(("feature", Some(270), "Ann Author", "Begin the export".to_owned()));
    gitea.push(&commits, &[("v0.1.0", 1), ("v1.0.0", 268), ("v1.1.0", 270), ("v1.0.1", 271)]).await;
    eventually(async || {
        gitea
            .post(
                "repos/acme/api/pulls",
                json!({"title": "Add the export", "head": "feature", "base": "main"}),
            )
            .await
    })
    .await;
    let squash = json!({"Do": "squash", "MergeTitleField": "Export to CSV"});
    eventually(async || gitea.post("repos/acme/api/pulls/1/merge", squash.clone()).await).await;
    gitea.git(&format!("fetch --quiet {} main:main", gitea.remote())).await;
    let (newest, searched) = (gitea.git("rev-parse main").await, gitea.git("rev-parse v1.1.0~1").await);

    let (hosts, source) =
        (format!("{}=gitea", gitea.address), format!("http://{}/acme/api.git", gitea.address));
    let credential = format!("GOLIASH_CREDENTIAL_{}", gitea.address.replace(['.', ':'], "_"));
    let token = gitea.new_token("read:repository").await;
    let world = internet.world(&[("GOLIASH_GIT_HOSTS", &hosts), (&credential, &token)]).await;
    internet.publish("acme/api", "1.0.0 1.1.0 edge");
    internet.label("acme/api", 1, &source, "");
    internet.label("acme/api", 2, &source, "");
    internet.label("acme/api", 3, &source, &newest);
    for (environment, tag, seed) in [("prod", "1.0.0", 1), ("staging", "1.1.0", 2), ("dev", "edge", 3)] {
        world.report(environment, &[service("api", tag, 1).digest(seed)]).await;
    }

    let found = between(&world, "from_env=prod&to_env=dev").await;
    assert_eq!(found["summary"], "edge in dev has 3 commits that 1.0.0 in prod lacks.");
    assert_eq!(listed(&found), ["Export to CSV #1", "Change 270", "Speed up <b>search</b> (#41) #41"]);
    assert_eq!(found["commits"][0]["pull_request"]["title"], "Add the export");
    assert_eq!(
        found["commits"][0]["pull_request"]["url"],
        format!("http://{}/acme/api/pulls/1", gitea.address)
    );
    assert_eq!(found["commits"][2]["url"], format!("http://{}/acme/api/commit/{searched}", gitea.address));
    assert_eq!(
        (text(&found["commits"][2]["author"]), text(&found["commits"][2]["committed_at"])),
        ("Zoë Brandt", "2026-05-28T20:31:09Z")
    );

    let found = between(&world, "from=1.1.0&to=1.0.0").await;
    assert_eq!((text(&found["status"]), listed(&found).len()), ("behind", 2));
    let found = between(&world, "from=1.0.1&to=1.1.0").await;
    assert_eq!((text(&found["status"]), listed(&found)[2].as_str()), ("diverged", "-Patch the leak"));
    let found = between(&world, "from=0.1.0&to=1.1.0").await;
    let titles = listed(&found);
    assert_eq!(
        (&found["to"]["own_commits"], titles.len(), titles[249].as_str()),
        (&json!(269), 250, "Change 21")
    );
    let found = between(&world, "from=1.0.0&to=9.9.9").await;
    assert!(text(&found["summary"]).contains("has no tag 9.9.9 or tag v9.9.9"), "{found}");

    assert_eq!(
        places(&world, &searched[..8].to_uppercase()).await,
        ["dev true", "staging true", "prod false"]
    );
    assert_eq!(places(&world, &"0".repeat(40)).await, [""; 0]);
    assert!(!world.fetch("log/export").await.text.contains("Brandt"));

    // The command takes the same settings. With no token, a private repository is no repository with no commits.
    let command = |arguments: &str| {
        let mut command = goliash(&world.scratch, arguments);
        command.env("GOLIASH_GIT_HOSTS", &hosts);
        command
    };
    let refusal = fail(&mut command("commits -service api -from 1.0.1 -to 1.0.0")).await;
    assert!(refusal.contains("is missing or private"), "{refusal}");
    let table =
        succeed(command("commits -service api -from-env prod -to-env staging").env(&credential, &token))
            .await;
    assert!(table.contains("Zoë Brandt  #41"), "{table}");
    let table = succeed(command(&format!("where -commit {newest}")).env(&credential, &token)).await;
    let verdicts: Vec<&str> =
        table.lines().skip(1).map(|line| line.split_whitespace().nth(3).unwrap()).collect();
    assert_eq!(verdicts, ["yes", "no", "no"]);
}
