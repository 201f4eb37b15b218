//! Writes a report for people and for other tools. Renderers read only the report.

mod escape;
mod github;
mod layout;
mod markdown;
mod sarif;
mod text;

pub use escape::{plain, shell_word};
pub use github::github;
pub use markdown::markdown;
pub use sarif::sarif;
pub use text::{Style, finding_text, headline, text};
