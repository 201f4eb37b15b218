//! Gets the text of a plan: from memory, a file, a pipe, or the engine itself.

use std::borrow::Cow;
use std::io::Read;
use std::ops::Deref;
use std::path::Path;
use std::process::{Command, Stdio};

use replaceguard_core::import::MOST_BYTES;
use replaceguard_core::parallel::in_runs;
use replaceguard_core::render::plain;
use replaceguard_core::{Error, ErrorCode, Result};

use crate::Machine;

/// Where a plan comes from.
#[derive(Clone, Copy, Debug)]
pub enum Input<'a> {
    /// Its contents.
    Bytes(&'a [u8]),
    /// A file, which may be a binary Terraform plan.
    File(&'a Path),
    /// Standard input.
    Stdin,
    /// A preview of the Pulumi project in the working directory, for this stack or the selected one.
    Preview(Option<&'a str>),
}

/// Bytes that should be text.
pub struct Text<'a>(Box<dyn Deref<Target = [u8]> + Sync + 'a>);

/// From this size on, a file is mapped instead of read.
const LARGE_FILE: u64 = 4 << 20;

/// From this size on, starting threads pays.
const WORTH_THREADS: usize = 1 << 20;

/// Linux maps this many bytes at a time.
const FAULT_BYTES: usize = 64 << 10;

const ZIP_SIGNATURE: &[u8] = b"PK\x03\x04";

fn check_size(bytes: u64) -> Result<()> {
    let refusal =
        || Error::new(ErrorCode::TooLarge, format!("the input is larger than the limit of {} GiB.", MOST_BYTES >> 30));
    if bytes > MOST_BYTES { Err(refusal()) } else { Ok(()) }
}

impl Text<'_> {
    /// The contents of a file.
    pub fn of_file(path: &Path) -> Result<Self> {
        let name = plain(&path.to_string_lossy());
        let file = std::fs::File::open(path).map_err(|error| unreadable(&name, &error))?;
        let size = file.metadata().map_or(0, |metadata| metadata.len());
        check_size(size)?;
        if size < LARGE_FILE {
            Self::of_reader(&file, &name)
        } else {
            Self::of_large_file(&file).map_err(|error| unreadable(&name, &error))
        }
    }

    /// Copying a large file into fresh memory takes longer than parsing it.
    #[expect(unsafe_code, reason = "mapping a file cannot be made safe against other processes")]
    fn of_large_file(file: &std::fs::File) -> std::io::Result<Self> {
        // SAFETY: the map is only read, and only for one call. The manual says not to write a plan while it is checked.
        let map = unsafe { memmap2::Mmap::map(file) }?;
        Ok(Self(Box::new(map)))
    }

    fn of_reader(reader: impl Read, name: &str) -> Result<Self> {
        let mut bytes = Vec::new();
        reader.take(MOST_BYTES + 1).read_to_end(&mut bytes).map_err(|error| unreadable(name, &error))?;
        Ok(Self(Box::new(bytes)))
    }

    pub(crate) fn is_large(&self) -> bool {
        self.0.len() >= WORTH_THREADS
    }

    /// The text, in UTF-8 or in the encoding that a byte-order mark names.
    pub fn decoded(&self) -> Result<Cow<'_, str>> {
        check_size(self.0.len() as u64)?;
        if self.0.starts_with(ZIP_SIGNATURE) {
            return Err(Error::new(
                ErrorCode::BadInput,
                "the input is a binary Terraform plan. Pass its path, or the output of `terraform show -json`.",
            ));
        }
        // The system maps pages on first use, which takes a fifth of a check unless all cores share it.
        in_runs(&self.0, LARGE_FILE as usize, |run| {
            std::hint::black_box(run.iter().step_by(FAULT_BYTES).max().copied())
        });
        match encoding_rs::UTF_8.decode(&self.0) {
            (text, _, false) if !text.starts_with(['\0']) && text.as_bytes().get(1) != Some(&0) => Ok(text),
            _ => Err(Error::new(
                ErrorCode::BadInput,
                "the input is not UTF-8 text, nor UTF-16 with a byte-order mark. Unpack it, or save it as UTF-8.",
            )),
        }
    }
}

fn unreadable(name: &str, error: &std::io::Error) -> Error {
    Error::new(ErrorCode::BadInput, format!("cannot read {name}: {error}."))
}

impl<'a> Input<'a> {
    /// A string from a caller: the plan itself if it looks like JSON or is no possible path, else the path of one.
    pub fn text_or_path(text: &'a str) -> Self {
        let is_text = text.trim_start_matches('\u{feff}').trim_start().starts_with(['{', '['])
            || text.trim().is_empty()
            || text.contains('\n');
        if is_text { Self::Bytes(text.as_bytes()) } else { Self::File(Path::new(text)) }
    }

    /// Reads it, running the engine if need be.
    pub fn read(self, machine: &Machine) -> Result<Text<'a>> {
        match self {
            Self::Bytes(bytes) => Ok(Text(Box::new(bytes))),
            Self::Stdin => Text::of_reader(std::io::stdin().lock(), "standard input"),
            Self::File(path) => match Text::of_file(path)? {
                binary if binary.0.starts_with(ZIP_SIGNATURE) => show_binary_plan(path, machine),
                text => Ok(text),
            },
            Self::Preview(_) if machine.pulumi_project().is_none() => Err(Error::new(
                ErrorCode::BadInput,
                "no plan was given, and this is not a Pulumi project. Pass a plan file, or - for standard input.",
            )),
            // A failed preview still prints its steps, and the reader tells it from a good one.
            Self::Preview(stack) => {
                pulumi(&["preview", "--json", "--show-replacement-steps", "--show-sames"], stack, machine)
            }
        }
    }
}

/// The output of a Pulumi command. Its errors go to the user as they are.
pub(crate) fn pulumi(arguments: &[&str], stack: Option<&str>, machine: &Machine) -> Result<Text<'static>> {
    let program =
        machine.program("pulumi").ok_or_else(|| Error::new(ErrorCode::Engine, "pulumi is not on the PATH."))?;
    let mut command = Command::new(program);
    command.args(arguments).arg("--non-interactive").args(stack.map(|stack| format!("--stack={stack}")));
    let output = command
        .stdin(Stdio::null())
        .stderr(Stdio::inherit())
        .output()
        .map_err(|error| unreadable("Pulumi's output", &error))?;
    if output.stdout.is_empty() {
        return Err(Error::new(
            ErrorCode::Engine,
            format!("`pulumi {}` failed before it printed anything.", arguments[0]),
        ));
    }
    Ok(Text(Box::new(output.stdout)))
}

/// Only the tool that made a plan can read it, so each is tried in turn.
fn show_binary_plan(path: &Path, machine: &Machine) -> Result<Text<'static>> {
    let path = machine.directory.join(path);
    let mut failure = "this is a binary plan, and neither tofu nor terraform is on the PATH to read it.".to_owned();
    for program in ["tofu", "terraform"].into_iter().filter_map(|name| machine.program(name)) {
        for folder in [Some(machine.directory.as_path()), path.parent()].into_iter().flatten() {
            let mut command = Command::new(&program);
            match command
                .args(["show", "-no-color", "-json"])
                .arg(&path)
                .current_dir(folder)
                .stdin(Stdio::null())
                .output()
            {
                Ok(output) if output.status.success() => return Ok(Text(Box::new(output.stdout))),
                _ => {
                    failure = format!(
                        "`{} show -json` could not read this binary plan. Run it in the plan's initialised folder to see why.",
                        program.display()
                    )
                }
            }
        }
    }
    Err(Error::new(ErrorCode::Engine, failure))
}
