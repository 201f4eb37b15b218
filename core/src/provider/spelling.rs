//! Reduces each way of writing a target to one.

use crate::catalog::Comparison;

/// The one spelling of `text`, free of any password unless it [`is_ambiguous`]. `None` if it says nothing about the target.
pub(super) fn canonical(comparison: Comparison, text: &str) -> Option<String> {
    let text = text.trim();
    match comparison {
        Comparison::Exact | Comparison::KubeNamespace => Some(text.into()),
        Comparison::Caseless => Some(text.to_lowercase()),
        Comparison::Host if !text.starts_with('/') && !text.contains('@') => {
            Some(text.trim_end_matches('.').to_lowercase())
        }
        Comparison::Host | Comparison::Url => Some(url(text)),
        Comparison::KubeServer if text.contains("://") => Some(url(text)),
        Comparison::KubeServer => Some(url(&format!("https://{text}"))),
        Comparison::AwsAccount if is_account_number(text) => Some(text.into()),
        Comparison::AwsAccount => {
            arn_part(text, 4).filter(|part| is_account_number(part)).map(Into::into).or_else(|| key_account(text))
        }
        Comparison::AwsRegion if text.starts_with("arn:") => arn_part(text, 3).map(Into::into),
        Comparison::AwsRegion => Some(text.to_lowercase()),
        Comparison::AzureSubscription => {
            let lower = text.to_lowercase();
            lower.strip_prefix("/subscriptions/").unwrap_or(&lower).split('/').next().map(Into::into)
        }
    }
}

/// An `@` after the first slash is part of the path, or else the end of a password that holds a slash.
pub(super) fn is_ambiguous(comparison: Comparison, canonical: &str) -> bool {
    matches!(comparison, Comparison::Host | Comparison::Url | Comparison::KubeServer) && canonical.contains('@')
}

/// Whether a stored output shows the target. An Azure id only does if it is a path.
pub(super) fn is_evidence(comparison: Comparison, text: &str) -> bool {
    comparison != Comparison::AzureSubscription || text.to_lowercase().starts_with("/subscriptions/")
}

fn url(text: &str) -> String {
    let Some((scheme, rest)) = text.split_once("://") else {
        let (host, path) = host_and_path(text);
        return format!("{host}{path}").trim_matches('/').into();
    };
    let (authority, path) = host_and_path(rest);
    let (scheme, authority) = (scheme.to_lowercase(), authority.to_lowercase());
    let default_port = match scheme.as_str() {
        "https" => ":443",
        "http" => ":80",
        "ssh" => ":22",
        _ => "",
    };
    let host = authority.strip_suffix(default_port).unwrap_or(&authority).trim_end_matches('.');
    format!("{scheme}://{host}{}", path.trim_end_matches('/'))
}

/// Leaves out the login, and the query unless the real host may be in it.
fn host_and_path(text: &str) -> (&str, &str) {
    let (authority, tail) = text.split_at(text.find(['/', '?', '#']).unwrap_or(text.len()));
    let path = if tail.contains('@') { tail } else { tail.split(['?', '#']).next().unwrap_or_default() };
    (authority.rsplit('@').next().unwrap_or_default(), path)
}

fn is_account_number(text: &str) -> bool {
    text.len() == 12 && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn arn_part(text: &str, position: usize) -> Option<&str> {
    text.starts_with("arn:").then(|| text.split(':').nth(position))?.filter(|part| !part.is_empty())
}

/// An access key id holds its account in the 40 bits after a set flag bit. Keys from before 2019 lack the flag.
fn key_account(key: &str) -> Option<String> {
    let encoded = key.strip_prefix("AKIA").or_else(|| key.strip_prefix("ASIA")).filter(|rest| rest.len() == 16)?;
    let bytes = data_encoding::BASE32.decode(encoded.as_bytes()).ok()?;
    let bits = bytes.iter().take(6).fold(0_u64, |bits, byte| bits << 8 | u64::from(*byte));
    (bits >> 47 == 1).then(|| format!("{:012}", (bits & 0x7fff_ffff_ff80) >> 7))
}
