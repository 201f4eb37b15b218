//! Property paths in Pulumi's syntax: `a.b[0]["odd key"]`.

use std::fmt::{self, Write};

use serde::Deserialize;

/// One step of a path.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(untagged)]
pub enum Step {
    /// A position in a list.
    Index(usize),
    /// A key of an object. `*` matches any step.
    Key(String),
}

/// A path from the top of a resource's properties.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(from = "String")]
pub struct Path(pub Vec<Step>);

impl From<String> for Path {
    fn from(text: String) -> Self {
        Self::parse(&text)
    }
}

impl Path {
    /// The path of one top-level property.
    pub fn key(key: &str) -> Self {
        Self(vec![Step::Key(key.into())])
    }

    /// Reads a path. Text that is no path is one key, as in Pulumi's own display.
    pub fn parse(text: &str) -> Self {
        parse_steps(text).filter(|steps| !steps.is_empty()).map_or_else(|| Self::key(text), Self)
    }

    /// The top-level property.
    pub fn top(&self) -> &str {
        match self.0.first() {
            Some(Step::Key(key)) => key,
            _ => "",
        }
    }

    /// The keys along the path.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|step| match step {
            Step::Key(key) => Some(key.as_str()),
            Step::Index(_) => None,
        })
    }

    /// Whether `other` is this path or lies below it, in either spelling of the keys.
    pub fn covers(&self, other: &Self) -> bool {
        self.0.len() <= other.0.len()
            && self.0.iter().zip(&other.0).all(|pair| match pair {
                (Step::Key(key), _) if key == "*" => true,
                (Step::Key(left), Step::Key(right)) => same_key(left, right),
                (left, right) => left == right,
            })
    }

    /// Whether one of the two covers the other.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.covers(other) || other.covers(self)
    }
}

fn parse_steps(mut text: &str) -> Option<Vec<Step>> {
    let mut steps = Vec::new();
    while !text.is_empty() {
        if let Some(quoted) = text.strip_prefix("[\"") {
            let end = quoted.match_indices('"').map(|(at, _)| at).find(|at| !quoted[..*at].ends_with('\\'))?;
            steps.push(Step::Key(quoted[..end].replace("\\\"", "\"")));
            text = quoted[end..].strip_prefix("\"]")?;
        } else if let Some(bracketed) = text.strip_prefix('[') {
            let (inside, rest) = bracketed.split_once(']')?;
            steps.push(if inside == "*" { Step::Key("*".into()) } else { Step::Index(inside.parse().ok()?) });
            text = rest;
        } else {
            let bare = if steps.is_empty() { text } else { text.strip_prefix('.')? };
            let (key, rest) = bare.split_at(bare.find(['.', '[']).unwrap_or(bare.len()));
            match key {
                "" if rest.starts_with('[') => {}
                "" => return None,
                key => steps.push(Step::Key(key.into())),
            }
            text = rest;
        }
    }
    Some(steps)
}

impl fmt::Display for Path {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, step) in self.0.iter().enumerate() {
            match step {
                Step::Index(index) => write!(out, "[{index}]")?,
                Step::Key(key)
                    if !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') =>
                {
                    if position > 0 {
                        out.write_char('.')?;
                    }
                    out.write_str(key)?;
                }
                Step::Key(key) => write!(out, "[\"{}\"]", key.replace('"', "\\\""))?,
            }
        }
        Ok(())
    }
}

/// A key as Python and Terraform spell it.
pub(crate) fn snake_case(key: &str) -> String {
    let is_camel =
        key.bytes().all(|byte| byte.is_ascii_alphanumeric()) && key.bytes().any(|byte| byte.is_ascii_uppercase());
    if is_camel { heck::ToSnakeCase::to_snake_case(key) } else { key.into() }
}

/// Whether two keys are one name in camel or snake case, without allocating.
pub(crate) fn same_key(left: &str, right: &str) -> bool {
    fn letters(key: &str) -> impl Iterator<Item = u8> {
        key.bytes().filter(|byte| *byte != b'_').map(|byte| byte.to_ascii_lowercase())
    }
    left.as_bytes().first() == right.as_bytes().first() && letters(left).eq(letters(right))
}
