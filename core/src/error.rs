//! The one error type. A block is a result, not an error: errors mean that nothing could be judged.

use serde::Serialize;

/// A result with this crate's error.
pub type Result<T> = std::result::Result<T, Error>;

/// Why nothing could be judged. The names are stable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ErrorCode {
    /// The input is not a plan, or not the document that was asked for.
    BadInput,
    /// The input is a plan that failed or was cut off.
    IncompletePlan,
    /// The input is past a limit on size or nesting.
    TooLarge,
    /// `replaceguard.toml` or an environment variable is wrong.
    BadSettings,
    /// A call had the wrong arguments, or came too late.
    Misuse,
    /// The engine is too old or did not answer.
    Engine,
    /// The plan's dependencies form a cycle.
    Cycle,
    /// The live guard stopped the run. The findings are already in the engine's log.
    Blocked,
    /// A bug in replaceguard.
    Internal,
}

/// An error with a stable code and a message that says what to do.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Error {
    /// What kind of error this is.
    pub code: ErrorCode,
    /// What went wrong and what to do. It never quotes a value from the input.
    pub message: String,
}

impl Error {
    /// Makes an error.
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }

    /// Describes bad JSON by position alone, because serde's own message can repeat a secret.
    pub fn from_json(what: &str, error: &serde_json::Error) -> Self {
        let place = format!("line {}, column {}", error.line(), error.column());
        if error.is_eof() {
            Self::new(ErrorCode::IncompletePlan, format!("{what} is cut off at {place}. Make it again."))
        } else if error.to_string().starts_with("recursion limit") {
            Self::too_deep()
        } else if error.is_syntax() {
            Self::new(ErrorCode::BadInput, format!("{what} is not valid JSON at {place}."))
        } else {
            Self::new(ErrorCode::BadInput, format!("{what} has a missing, repeated or wrong field at {place}."))
        }
    }

    pub(crate) fn too_deep() -> Self {
        Self::new(ErrorCode::TooLarge, "the input nests deeper than the limit of 128 levels.")
    }

    /// The form in which errors cross into other languages.
    pub fn to_json(&self) -> String {
        serde_json::json!({ "code": self.code, "message": self.message }).to_string()
    }
}

impl std::fmt::Display for Error {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
