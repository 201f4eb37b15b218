//! Pulumi's resource names: `urn:pulumi:STACK::PROJECT::PARENT_TYPE$TYPE::NAME`.

/// The parts of a URN.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Urn<'a> {
    /// The stack.
    pub stack: &'a str,
    /// The project.
    pub project: &'a str,
    /// The types of its ancestors and its own, joined by `$`.
    pub qualified_type: &'a str,
    /// The name, which may hold anything, `::` included.
    pub name: &'a str,
}

impl<'a> Urn<'a> {
    /// The type of the root of every stack, which qualified types leave out.
    pub const STACK_TYPE: &'static str = "pulumi:pulumi:Stack";
    /// What the types of providers start with.
    pub const PROVIDER_PREFIX: &'static str = "pulumi:providers:";

    /// Splits a URN.
    pub fn parse(text: &'a str) -> Option<Self> {
        // This runs for every resource, and searching for a two-letter pattern has a high cost of setting up.
        let split = |text: &'a str| {
            let at =
                memchr::memchr_iter(b':', text.as_bytes()).find(|at| text.as_bytes().get(at + 1) == Some(&b':'))?;
            Some((&text[..at], &text[at + 2..]))
        };
        let (stack, rest) = split(text.strip_prefix("urn:pulumi:")?)?;
        let (project, rest) = split(rest)?;
        let (qualified_type, name) = split(rest)?;
        Some(Self { stack, project, qualified_type, name })
    }

    /// The URN that a resource gets under `parent`, which is a URN or empty.
    pub fn of_child(stack: &str, project: &str, parent: &str, type_name: &str, name: &str) -> String {
        match Urn::parse(parent).map(|parent| parent.qualified_type).filter(|types| *types != Self::STACK_TYPE) {
            Some(ancestors) => format!("urn:pulumi:{stack}::{project}::{ancestors}${type_name}::{name}"),
            None => format!("urn:pulumi:{stack}::{project}::{type_name}::{name}"),
        }
    }

    /// The URN in a provider reference, which is `URN::ID`.
    pub fn of_provider(reference: &str) -> &str {
        reference.rsplit_once("::").map_or(reference, |(urn, _)| urn)
    }

    /// The resource's own type.
    pub fn type_name(&self) -> &'a str {
        self.qualified_type.rsplit('$').next().unwrap_or_default()
    }

    /// Whether this is a provider that the engine made by itself, and hides.
    pub fn is_default_provider(&self) -> bool {
        self.type_name().starts_with(Self::PROVIDER_PREFIX) && self.name.starts_with("default")
    }

    /// The plugin version in a default provider's name, such as `default_5_25_0`.
    pub fn default_provider_version(&self) -> Option<String> {
        let numbers: Vec<&str> = self.name.strip_prefix("default_")?.split('_').take(3).collect();
        (numbers.len() == 3 && numbers.iter().all(|number| number.parse::<u32>().is_ok())).then(|| numbers.join("."))
    }
}
