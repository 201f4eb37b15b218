//! The Pulumi process that runs this program.
//!
//! The protocol does not say whether a run is a destroy, is targeted or refreshes, and an inline program does not get
//! the engine's environment. The process shows both. Where it cannot be found, the guard assumes the worst.

use std::path::PathBuf;

use replaceguard_core::pattern::wildcard_match;
use replaceguard_host::Machine;
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

use super::Project;

/// Flags whose value could be mistaken for the command.
const VALUE_FLAGS: [&str; 7] = ["-C", "--cwd", "-s", "--stack", "-m", "--message", "--color"];
const MOST_ANCESTORS: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operation {
    Update,
    Refresh,
    Destroy,
}

pub(crate) struct Process {
    pub(crate) executable: Option<PathBuf>,
    pub(crate) machine: Machine,
    /// In seconds since 1970.
    pub(crate) started: u64,
    arguments: Vec<String>,
}

impl Process {
    /// The nearest Pulumi CLI above this process.
    pub(crate) fn above() -> Option<Self> {
        let mut system = System::new().ok()?;
        let mut pid = sysinfo::get_current_pid().ok()?;
        for _ in 0..MOST_ANCESTORS {
            let process = Self::inspect(&mut system, pid)?;
            if process.executable.is_some() && process.command().is_some() {
                return Some(process);
            }
            pid = system.process(pid)?.parent()?;
        }
        None
    }

    /// The Pulumi CLI that this process started for an inline program, if only one fits.
    pub(crate) fn below(project: &str, stack: &str) -> Option<Self> {
        let mut system = System::new().ok()?;
        let own = sysinfo::get_current_pid().ok();
        system.refresh_processes_specifics(ProcessesToUpdate::All, true, ProcessRefreshKind::nothing().without_tasks());
        let children: Vec<_> =
            system.processes().values().filter(|process| process.parent() == own).map(sysinfo::Process::pid).collect();
        let mut fitting = children.into_iter().filter_map(|pid| Self::inspect(&mut system, pid)).filter(|process| {
            !process.values(&["client"]).is_empty()
                && process.values(&["stack", "s"]).iter().any(|name| name.rsplit('/').next() == Some(stack))
                && Project::of(&process.machine).name == project
        });
        fitting.next().filter(|_| fitting.next().is_none())
    }

    fn inspect(system: &mut System, pid: sysinfo::Pid) -> Option<Self> {
        let always = UpdateKind::Always;
        let details = ProcessRefreshKind::nothing()
            .without_tasks()
            .with_cmd(always)
            .with_environ(always)
            .with_cwd(always)
            .with_exe(always);
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, details);
        let process = system.process(pid)?;
        let variables = process
            .environ()
            .iter()
            .filter_map(|entry| entry.to_str()?.split_once('='))
            .map(|(name, value)| (name.into(), value.into()));
        let is_cli = |name: &str| {
            name.starts_with("pulumi") && !name.starts_with("pulumi-language-") && !name.starts_with("pulumi-resource-")
        };
        Some(Self {
            executable: process
                .exe()
                .filter(|path| path.file_name().is_some_and(|name| is_cli(&name.to_string_lossy())))
                .map(Into::into),
            machine: Machine {
                variables: variables.collect(),
                directory: process.cwd().map(Into::into).unwrap_or_default(),
            },
            started: process.start_time(),
            arguments: process.cmd().iter().skip(1).map(|argument| argument.to_string_lossy().into()).collect(),
        })
    }

    fn command(&self) -> Option<Operation> {
        let previous = std::iter::once("").chain(self.arguments.iter().map(String::as_str));
        previous.zip(&self.arguments).filter(|(previous, _)| !VALUE_FLAGS.contains(previous)).find_map(|(_, word)| {
            match word.as_str() {
                "up" | "update" | "preview" | "pre" | "watch" => Some(Operation::Update),
                "refresh" => Some(Operation::Refresh),
                "destroy" | "down" | "dn" => Some(Operation::Destroy),
                _ => None,
            }
        })
    }

    pub(crate) fn operation(&self) -> Operation {
        self.command().unwrap_or(Operation::Update)
    }

    /// Each use of a flag: its attached value if it has one, and the word after it.
    fn uses<'s>(&'s self, names: &'s [&str]) -> impl Iterator<Item = (Option<&'s str>, Option<&'s str>)> {
        let given = self.arguments.iter().enumerate().filter_map(|(at, argument)| {
            let (flag, value) =
                argument.split_once('=').map_or((argument.as_str(), None), |(flag, value)| (flag, Some(value)));
            let is_named = |name: &&str| flag.strip_prefix(if name.len() == 1 { "-" } else { "--" }) == Some(name);
            names.iter().any(is_named).then(|| (value, self.arguments.get(at + 1).map(String::as_str)))
        });
        let variable = |name: &&str| {
            self.machine.variables.get(&format!("PULUMI_OPTION_{}", name.to_uppercase().replace('-', "_")))
        };
        given.chain(
            names.iter().filter_map(variable).flat_map(|values| values.split(',')).map(|value| (Some(value), None)),
        )
    }

    fn values<'s>(&'s self, names: &'s [&str]) -> Vec<&'s str> {
        self.uses(names).filter_map(|(attached, next)| attached.or(next)).collect()
    }

    fn switch(&self, names: &[&str]) -> Option<bool> {
        self.uses(names).next().map(|(value, _)| !matches!(value, Some("false" | "0" | "")))
    }

    pub(crate) fn refreshes(&self) -> Option<bool> {
        self.switch(&["refresh", "r"])
    }

    pub(crate) fn prints_json(&self) -> bool {
        self.switch(&["json", "j"]) == Some(true)
    }

    pub(crate) fn asks_to_replace(&self, urn: &str) -> bool {
        self.values(&["replace", "target-replace"]).iter().any(|pattern| wildcard_match(pattern, urn))
    }

    /// Whether the run certainly leaves this resource alone.
    pub(crate) fn skips(&self, urn: &str) -> bool {
        let targets = self.values(&["target", "t", "target-replace"]);
        // Pulumi's `*` stops at a colon and ours does not, so only a literal exclusion is certain.
        self.values(&["exclude"]).contains(&urn)
            || !(targets.is_empty()
                || self.switch(&["target-dependents"]) == Some(true)
                || targets.iter().any(|pattern| wildcard_match(pattern, urn)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn process(line: &str) -> Process {
        Process {
            executable: None,
            machine: Machine::default(),
            started: 0,
            arguments: line.split(' ').map(Into::into).collect(),
        }
    }

    #[test]
    fn a_value_is_not_taken_for_the_command() {
        assert_eq!(process("-s destroy up -m destroy").operation(), Operation::Update);
        assert_eq!(process("--cwd up destroy --run-program").operation(), Operation::Destroy);
    }

    #[test]
    fn only_what_is_certainly_untargeted_is_skipped() {
        assert!(process("up -t urn:a").skips("urn:b"));
        assert!(process("up --exclude=urn:b").skips("urn:b"));
        assert!(!process("up --target=urn:** --target urn:a").skips("urn:b"));
        assert!(!process("up -t urn:a --target-dependents").skips("urn:b"));
        assert!(!process("up --replace urn:a").skips("urn:b"));
    }
}
