//! Wildcard patterns for types, addresses and stacks. Only `*` is special, since `db[0]` must match itself.

use serde::Deserialize;

/// A checked pattern.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct Pattern(String);

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let outside_quotes = || text.split('"').step_by(2);
        if text.trim().is_empty() {
            Err("a pattern cannot be empty".into())
        } else if text.trim() != text {
            Err(format!("the pattern {text:?} starts or ends with a space"))
        } else if outside_quotes().any(|part| part.contains(['?', '^', '|', '\\', '{', '(']) || part.contains(".+")) {
            Err(format!("the pattern {text:?} looks like a regular expression or a glob; only * is a wildcard"))
        } else if outside_quotes().map(bracket_balance).sum::<isize>() != 0 {
            Err(format!("the pattern {text:?} has an unclosed bracket; only * is a wildcard"))
        } else {
            Ok(Self(text))
        }
    }
}

fn bracket_balance(text: &str) -> isize {
    text.matches('[').count() as isize - text.matches(']').count() as isize
}

impl Pattern {
    /// The pattern as written.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether the whole of `text` matches.
    pub fn matches(&self, text: &str) -> bool {
        wildcard_match(&self.0, text)
    }
}

/// Whether the whole of `text` matches `pattern`, where `*` stands for any run of characters.
pub fn wildcard_match(pattern: &str, text: &str) -> bool {
    let Some((head, tail)) = pattern.split_once('*') else { return pattern == text };
    let Some(mut rest) = text.strip_prefix(head) else { return false };
    let (middle, last) = tail.rsplit_once('*').unwrap_or(("", tail));
    for piece in middle.split('*') {
        match rest.split_once(piece) {
            Some((_, after)) => rest = after,
            None => return false,
        }
    }
    rest.ends_with(last)
}

/// The candidate that shares the most pairs of letters with `text`.
pub fn nearest<'a>(text: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let pairs = |text: &str| text.to_lowercase().as_bytes().windows(2).map(<[u8]>::to_vec).collect::<Vec<_>>();
    let wanted = pairs(text);
    candidates.into_iter().max_by_key(|candidate| {
        let theirs = pairs(candidate);
        let shared = wanted.iter().filter(|pair| theirs.contains(pair)).count();
        (shared, std::cmp::Reverse((candidate.len(), *candidate)))
    })
}
