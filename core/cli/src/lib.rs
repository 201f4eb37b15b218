//! The `replaceguard` command, as a library that the binary, the Python script and the Node script all call.
#![forbid(unsafe_code)]

mod arguments;
mod explain;
mod listing;

use std::ffi::OsString;
use std::io::Write;

use clap::{CommandFactory, Parser};
use replaceguard_core::provider::TargetVerdict;
use replaceguard_core::report::Verdict;
use replaceguard_core::{Error, ErrorCode, Result, import, render};
use replaceguard_host::{Machine, api};

use arguments::{Arguments, Command, DataFormat, ReportFormat, input};

const ALLOWED: u8 = 0;
const BLOCKED: u8 = 1;
const NOT_JUDGED: u8 = 2;

/// Runs the command with the arguments after its name, and returns the exit code.
pub fn run(arguments: impl IntoIterator<Item = impl Into<OsString>>) -> u8 {
    let arguments = match Arguments::try_parse_from(
        std::iter::once("replaceguard".into()).chain(arguments.into_iter().map(Into::<OsString>::into)),
    ) {
        Ok(arguments) => arguments,
        Err(error) => {
            let _ = error.print();
            return if error.use_stderr() { NOT_JUDGED } else { ALLOWED };
        }
    };
    match api::without_panic(|| execute(arguments.command)) {
        Ok(code) => code,
        Err(error) => {
            let _ = writeln!(std::io::stderr(), "error: {error}");
            NOT_JUDGED
        }
    }
}

fn execute(command: Command) -> Result<u8> {
    match command {
        Command::Check { plan, format, allow, summary } => {
            let report = api::check(plan.input(), &api::Options { allow, ..plan.options() })?;
            let colour = anstream::AutoStream::choice(&std::io::stdout()) != anstream::ColorChoice::Never;
            print(&match format {
                ReportFormat::Text => render::text(&report, render::Style { colour, command: "" }),
                ReportFormat::Json => json(&report),
                ReportFormat::Markdown => render::markdown(&report),
                ReportFormat::Sarif => render::sarif(&report, &plan.label()),
                ReportFormat::Github => render::github(&report),
            })?;
            if let Some(path) = summary {
                let file = std::fs::OpenOptions::new().create(true).append(true).open(path);
                file.and_then(|mut file| file.write_all(render::markdown(&report).as_bytes())).map_err(unwritable)?;
            }
            Ok(if report.verdict == Verdict::Block { BLOCKED } else { ALLOWED })
        }
        Command::Order { plan, format } => {
            let sequence = api::safe_order(plan.input(), &plan.options())?;
            print(&if format == DataFormat::Json { json(&sequence) } else { listing::sequence(&sequence) })
                .map(|()| ALLOWED)
        }
        Command::DiffProvider { package, old, new, config, format } => {
            let diff = api::diff_provider(
                &package,
                input(&old),
                input(&new),
                &api::Options { config, ..api::Options::default() },
            )?;
            print(&if format == DataFormat::Json { json(&diff) } else { listing::provider_diff(&diff) })?;
            Ok(match diff.verdict {
                TargetVerdict::Same => ALLOWED,
                TargetVerdict::Different => BLOCKED,
                TargetVerdict::Unknown | TargetVerdict::CannotTell => NOT_JUDGED,
            })
        }
        Command::Explain { topic } => print(&explain::explain(topic.as_deref())?).map(|()| ALLOWED),
        Command::DropLeftovers { file } => {
            let (export, dropped) =
                import::pulumi::drop_leftovers(&input(&file).read(&Machine::current())?.decoded()?)?;
            let _ = writeln!(std::io::stderr(), "Old copies taken out of the state: {dropped}. No object was touched.");
            print(&export).map(|()| ALLOWED)
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "replaceguard", &mut script);
            print(&String::from_utf8_lossy(&script)).map(|()| ALLOWED)
        }
    }
}

fn json(answer: &impl serde::Serialize) -> String {
    serde_json::to_string_pretty(answer).unwrap_or_default() + "\n"
}

/// A reader that stops early, such as `head`, must not change the exit code.
fn print(text: &str) -> Result<()> {
    // Asking for the stream switches on colours in a Windows console.
    let _ = anstream::stdout();
    let mut out = std::io::stdout().lock();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(unwritable(error)),
        _ => Ok(()),
    }
}

fn unwritable(error: std::io::Error) -> Error {
    Error::new(ErrorCode::Misuse, format!("cannot write the report: {error}."))
}
