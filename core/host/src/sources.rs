//! Finds the line of a Terraform block, which a plan does not record.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use replaceguard_core::model::Plan;
use replaceguard_core::report::{Report, Source};

use crate::Text;

/// Looks for the block of each finding in the `.tf` files under the first of `roots` that has it.
pub(crate) fn locate(report: &mut Report, plan: &Plan<'_>, roots: &[&Path]) {
    let mut folders: BTreeMap<&str, BTreeMap<String, Source>> = BTreeMap::new();
    for finding in report.findings.iter_mut().filter(|finding| finding.source.is_none()) {
        let Some((folder, block)) =
            plan.position(&finding.resource).and_then(|at| plan.resources[at].facts().block.as_ref())
        else {
            continue;
        };
        let blocks = folders
            .entry(folder)
            .or_insert_with(|| roots.iter().rev().flat_map(|root| blocks_in(&tidy(&root.join(folder)))).collect());
        finding.source = blocks.get(block).cloned();
    }
}

fn blocks_in(folder: &Path) -> Vec<(String, Source)> {
    let entries = std::fs::read_dir(Path::new(".").join(folder)).into_iter().flatten().flatten();
    let mut files: Vec<PathBuf> = entries.map(|entry| folder.join(entry.file_name())).collect();
    files.retain(|file| file.extension().is_some_and(|extension| extension == "tf" || extension == "tofu"));
    files.sort();
    let mut blocks = Vec::new();
    for file in files.iter().rev() {
        let Ok(text) = Text::of_file(file) else { continue };
        for (line, content) in (1..).zip(text.decoded().unwrap_or_default().lines()) {
            let mut words = content.split([' ', '\t', '"', '{']).filter(|word| !word.is_empty());
            if let (Some("resource"), Some(type_name), Some(name)) = (words.next(), words.next(), words.next()) {
                blocks.push((
                    format!("{type_name}.{name}"),
                    Source { file: file.to_string_lossy().replace('\\', "/"), line },
                ));
            }
        }
    }
    blocks
}

/// The path without `.` and `folder/..`, as code hosts expect it.
fn tidy(path: &Path) -> PathBuf {
    let mut tidied = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if tidied.file_name().is_some() => drop(tidied.pop()),
            other => tidied.push(other),
        }
    }
    tidied
}
