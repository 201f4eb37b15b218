//! The command line.

use std::path::{Path, PathBuf};

use clap::{Args, Parser, Subcommand, ValueEnum};
use replaceguard_host::{Input, api};

/// Stops infrastructure replacements that nobody asked for.
#[derive(Parser)]
#[command(name = "replaceguard", version, after_help = "Exit codes: 0 allowed, 1 blocked, 2 could not judge.")]
pub(crate) struct Arguments {
    #[command(subcommand)]
    pub(crate) command: Command,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Check a Pulumi, Terraform or OpenTofu plan for replacements
    Check {
        #[command(flatten)]
        plan: PlanArguments,
        /// The format of the report
        #[arg(long, value_enum, default_value_t)]
        format: ReportFormat,
        /// Approval codes, besides those in REPLACEGUARD_ALLOW
        #[arg(long, value_name = "CODES", value_delimiter = ',')]
        allow: Vec<String>,
        /// Also append the Markdown report to this file
        #[arg(long, value_name = "FILE")]
        summary: Option<PathBuf>,
    },
    /// Print the order in which a plan's steps are safe
    Order {
        #[command(flatten)]
        plan: PlanArguments,
        /// The format of the answer
        #[arg(long, value_enum, default_value_t)]
        format: DataFormat,
    },
    /// Tell whether two provider configs point at the same system
    DiffProvider {
        /// The provider's package, such as aws or kubernetes
        package: String,
        /// The old config: a JSON or YAML file, or - for standard input
        old: PathBuf,
        /// The new config
        new: PathBuf,
        /// The policy file [default: replaceguard.toml]
        #[arg(long, value_name = "FILE")]
        config: Option<PathBuf>,
        /// The format of the answer
        #[arg(long, value_enum, default_value_t)]
        format: DataFormat,
    },
    /// Explain a kind of cause, a resource type or a provider
    Explain {
        /// Such as drift, aws_db_instance or kubernetes [default: list the kinds]
        #[arg(value_name = "KIND_OR_TYPE")]
        topic: Option<String>,
    },
    /// Print a Pulumi stack export without the old copies that are the live object
    DropLeftovers {
        /// The output of `pulumi stack export`
        #[arg(default_value = "-")]
        file: PathBuf,
    },
    /// Print a completion script
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

#[derive(Args)]
pub(crate) struct PlanArguments {
    /// The plan, or - for standard input [default: preview the Pulumi project here]
    file: Option<PathBuf>,
    /// The output of `pulumi stack export`, for facts that the plan leaves out
    #[arg(long, value_name = "FILE")]
    state: Option<PathBuf>,
    /// The stack to preview, or the Terraform workspace that the plan is for
    #[arg(long, short, value_name = "NAME")]
    stack: Option<String>,
    /// The policy file [default: replaceguard.toml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub(crate) enum ReportFormat {
    #[default]
    Text,
    Json,
    Markdown,
    Sarif,
    Github,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub(crate) enum DataFormat {
    #[default]
    Text,
    Json,
}

pub(crate) fn input(path: &Path) -> Input<'_> {
    if path == Path::new("-") { Input::Stdin } else { Input::File(path) }
}

impl PlanArguments {
    pub(crate) fn input(&self) -> Input<'_> {
        self.file.as_deref().map_or(Input::Preview(self.stack.as_deref()), input)
    }

    pub(crate) fn options(&self) -> api::Options {
        api::Options {
            state: self.state.clone(),
            config: self.config.clone(),
            stack: self.stack.clone(),
            allow: Vec::new(),
        }
    }

    /// The file that a finding without a source line is attached to.
    pub(crate) fn label(&self) -> String {
        match self.input() {
            Input::File(path) => path.to_string_lossy().into(),
            Input::Preview(_) => "Pulumi.yaml".into(),
            _ => "plan.json".into(),
        }
    }
}
