import { execFileSync } from "node:child_process";
import { tmpdir } from "node:os";
import path from "node:path";

import { binary, expect, settled, startDemo, test } from "../harness";
import { offline } from "../harness/process";

// Away from the checkout, so that no file there can be what makes it work.
test.beforeAll(() => process.chdir(tmpdir()));

function inShell(shell: string, script: string): string[] {
  const env = offline({ PATH: `${path.dirname(binary("goliash"))}:${process.env.PATH}` });
  return execFileSync(shell, ["-c", script], { env, encoding: "utf8" }).trim().split("\n");
}

test("the binary alone serves the whole interface, with its styles", async ({ page }) => {
  const demo = await startDemo();
  try {
    await page.goto(demo.link);
    await expect(page.getByRole("link", { name: "postgres" }).first()).toBeVisible();
    for (const route of ["/services/postgres", "/inventory", "/inbox", "/updates", "/delivery", "/agents", "/tiles"]) {
      await page.goto(new URL(route, demo.link).href);
      await settled(page);
    }
    await expect(page.locator(".tile").first()).not.toHaveCSS("border-radius", "0px");
  } finally {
    await page.close();
    await demo.process.stop();
  }
});

test("bash, fish and zsh complete commands and flags", () => {
  const bash = (typed: string): string[] =>
    inShell("bash", `source <(goliash completions bash); COMP_WORDS=(${typed}); COMP_CWORD=$((\${#COMP_WORDS[@]} - 1))
      _goliash goliash "\${COMP_WORDS[-1]}" "\${COMP_WORDS[-2]}"; echo "\${COMPREPLY[@]}"`);
  const fish = (typed: string): string[] => inShell("fish", `goliash completions fish | source; complete -C '${typed}' | cut -f 1`);
  // zsh completes only at a prompt, so this types at one, and has it print the completed line.
  const zsh = (typed: string): string[] =>
    inShell("zsh", `zmodload zsh/zpty; zpty prompt zsh -f
      zpty -w prompt 'autoload compinit; compinit -D -u; source <(goliash completions zsh); goliash() { echo "got=$@[-1]=" }; echo $((6*7))ready'
      zpty -r prompt text '*42ready*'; zpty -w prompt $'${typed}\\t'; zpty -r prompt text '*got=?*=*'; echo \${\${text##*got=}%%=*}`);
  for (const complete of [bash, fish, zsh]) {
    expect(complete("goliash hyg")).toEqual(["hygiene"]);
    expect(complete("goliash target create --pla")).toEqual(["--platform"]);
    expect(complete("goliash login-link --em")).toEqual(["--email"]);
  }
});
