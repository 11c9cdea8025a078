//! Respells a command line for clap, so that a long flag may have one dash and a value may start with one.

use std::ffi::OsString;

use clap::error::ErrorKind;
use clap::{Arg, Command};

/// The process's arguments. Exits, as clap does, on a value that is one of the command's own flags.
pub fn of_process(program: Command) -> Vec<OsString> {
    respelt(program, std::env::args_os()).unwrap_or_else(|error| error.exit())
}

/// `-long` becomes `--long`, and `-long -value` becomes `--long=-value`.
pub fn respelt(
    mut program: Command,
    typed: impl IntoIterator<Item = OsString>,
) -> Result<Vec<OsString>, clap::Error> {
    // Gives each subcommand the global flags.
    program.build();
    let (mut command, mut typed) = (&program, typed.into_iter().peekable());
    let mut read = Vec::from_iter(typed.next());
    while let Some(argument) = typed.next_if(|argument| argument != "--") {
        let text = argument.to_string_lossy().into_owned();
        command = command.find_subcommand(&text).unwrap_or(command);
        let mut respelt = OsString::from(if has_one_dash(&text) { "-" } else { "" });
        respelt.push(argument);
        let needs_value = |flag: &Arg| flag.get_num_args().is_some_and(|count| count.min_values() > 0);
        if !text.contains('=')
            && flag(command, &text).is_some_and(needs_value)
            && let Some(value) = typed.next()
        {
            let shown = value.to_string_lossy();
            // A forgotten value, or an empty shell variable, must not swallow the next flag.
            if flag(command, &shown).is_some() {
                let advice =
                    format!("{text} needs a value; if {shown} is that value, write {text}={shown}\n");
                return Err(clap::Error::raw(ErrorKind::InvalidValue, advice));
            }
            respelt.push("=");
            respelt.push(value);
        }
        read.push(respelt);
    }
    read.extend(typed);
    Ok(read)
}

/// The flag of `command` that an argument spells, with one dash or two.
fn flag<'a>(command: &'a Command, argument: &str) -> Option<&'a Arg> {
    let spelt = argument.split_once('=').map_or(argument, |(spelt, _)| spelt);
    let name = spelt.strip_prefix("--").or(spelt.strip_prefix('-'))?;
    command.get_arguments().find(|flag| {
        flag.get_long() == Some(name)
            || flag.get_all_aliases().is_some_and(|aliases| aliases.contains(&name))
            || flag.get_short().is_some_and(|letter| spelt == format!("-{letter}"))
    })
}

fn has_one_dash(argument: &str) -> bool {
    let spelt = argument.split_once('=').map_or(argument, |(spelt, _)| spelt);
    let is_word = |word: &str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_lowercase());
    spelt.strip_prefix('-').is_some_and(|name| name.len() > 1 && name.split('-').all(is_word))
}

#[cfg(test)]
mod tests {
    use clap::ArgAction;

    use super::*;

    fn read(typed: &str) -> Result<String, String> {
        let long = |name: &'static str| Arg::new(name).long(name);
        let set = Command::new("set").args([long("tag-filter"), long("prerelease").num_args(0..=1)]);
        let json = long("json").global(true).action(ArgAction::SetTrue);
        let program = Command::new("goliash").args([json, long("database").global(true)]).subcommand(set);
        let read =
            respelt(program, typed.split(' ').map(OsString::from)).map_err(|error| error.to_string())?;
        Ok(read.join(" ".as_ref()).into_string().unwrap())
    }

    #[test]
    fn flags_gain_a_dash_and_values_stay_as_typed() {
        for (typed, expected) in [
            ("set -tag-filter -alpine -json", "set --tag-filter=-alpine --json"),
            ("set --tag-filter --slim -database -a=b", "set --tag-filter=--slim --database=-a=b"),
            ("-database set set -tag-filter=-json -h", "--database=set set --tag-filter=-json -h"),
            ("set -prerelease -json -tag-filter --", "set --prerelease --json --tag-filter=--"),
            ("set -mispelt -- -json", "set --mispelt -- -json"),
        ] {
            assert_eq!(read(&format!("goliash {typed}")), Ok(format!("goliash {expected}")));
        }
    }

    #[test]
    fn a_flag_is_not_taken_for_a_missing_value() {
        assert!(read("goliash set -tag-filter -json").unwrap_err().contains("write -tag-filter=-json"));
    }
}
