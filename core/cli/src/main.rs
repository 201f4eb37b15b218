//! The `replaceguard` command.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    replaceguard_cli::run(std::env::args_os().skip(1)).into()
}
