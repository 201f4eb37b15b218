//! The `replaceguard` command.

fn main() -> std::process::ExitCode {
    replaceguard_cli::run(std::env::args_os().skip(1)).into()
}
