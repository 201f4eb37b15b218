//! Fixes that can be pasted, in the user's language.

use super::property::{Analysis, Culprit};
use super::wording::{Speaker, same_object};
use crate::model::{Language, Path, Resource, Route, Step, Urn, Value};
use crate::render::shell_word;
use crate::report::{CauseKind, Fix};

/// A longer value is not offered as a snippet.
const LONGEST_SNIPPET: usize = 400;

/// The fixes for a replacement that nothing upstream explains, best first.
pub(crate) fn fixes(speaker: &Speaker<'_>, resource: &Resource<'_>, analysis: &Analysis) -> Vec<Fix> {
    if let Some(route) = &resource.facts().route {
        return route_fix(speaker, resource, route).into_iter().collect();
    }
    let trials = resource.facts().trials.clone().unwrap_or_default();
    let paths: Vec<Path> = analysis.culprits.iter().map(|culprit| culprit.path.clone()).collect();
    if paths.is_empty() {
        return Vec::new();
    }
    let tried = |fix: Option<Fix>, works: Option<bool>| {
        fix.filter(|_| works != Some(false)).map(|fix| Fix { checked: Some(works.is_some()), ..fix })
    };
    let pin = tried(pin(speaker, analysis), trials.pin_works);
    let ignore =
        tried(ignore(speaker, if trials.ignored.is_empty() { &paths } else { &trials.ignored }), trials.ignore_works);
    let mut fixes: Vec<Fix> = match analysis.kind() {
        CauseKind::PerpetualDiff => [ignore, pin].into_iter().flatten().collect(),
        // Ignoring an edit would hide it, so that is only offered where the old value cannot be written back.
        CauseKind::Edit => pin.or(ignore).into_iter().collect(),
        _ => [pin, ignore].into_iter().flatten().collect(),
    };
    if analysis.kind() == CauseKind::PerpetualDiff && speaker.plan.language.is_pulumi() {
        fixes.push(Fix {
            checked: Some(false),
            ..Fix::paste("or let the state catch up with the cloud", "pulumi refresh")
        });
    } else if analysis.kind() == CauseKind::Upgrade {
        fixes.push(Fix::advice(format!(
            "or keep the provider at {}",
            resource.facts().provider_versions[0].as_deref().unwrap_or("its old version")
        )));
    }
    fixes
}

fn pin(speaker: &Speaker<'_>, analysis: &Analysis) -> Option<Fix> {
    let paths = analysis.culprits.iter().map(|culprit| speaker.path(&culprit.path)).collect::<Vec<_>>().join(", ");
    let assignments: Option<Vec<String>> =
        analysis.culprits.iter().map(|culprit| assignment(speaker, culprit)).collect();
    let all_unset = analysis.culprits.iter().all(|culprit| culprit.old.is_unset());
    let summary = match analysis.kind() {
        CauseKind::PerpetualDiff if all_unset => {
            format!("leave out {paths}, or use the property that the cloud reports it in")
        }
        _ if all_unset => format!("leave out {paths}"),
        CauseKind::Edit => format!("put {paths} back"),
        CauseKind::Respelling => format!("restore the spelling of {paths}"),
        CauseKind::UnknownValue => format!("write out the present value of {paths}"),
        _ => format!("set {paths} to what the cloud has"),
    };
    Some(Fix { snippet: assignments.filter(|_| !all_unset).map(|lines| lines.join("\n")), ..Fix::advice(summary) })
}

/// The line to write where the last key of the path is set.
fn assignment(speaker: &Speaker<'_>, culprit: &Culprit) -> Option<String> {
    if speaker.is_secret(culprit, &culprit.old) || culprit.old.has_unknown() {
        return None;
    }
    let Some(Step::Key(key)) = culprit.path.0.last() else { return None };
    let free_form = culprit.path.keys().any(|key| speaker.catalog.properties().is_free_form(key));
    let is_own_key = free_form && !speaker.catalog.properties().is_free_form(key);
    let value = literal(speaker, &culprit.old, free_form)?;
    let key = if is_own_key { quoted(speaker.plan.language, key) } else { speaker.key(key) };
    let line = match speaker.plan.language {
        Language::Python if !is_own_key => format!("{key}={value}"),
        Language::Terraform => format!("{key} = {value}"),
        _ => format!("{key}: {value}"),
    };
    (line.len() <= LONGEST_SNIPPET).then_some(line)
}

fn literal(speaker: &Speaker<'_>, value: &Value, free_form: bool) -> Option<String> {
    let language = speaker.plan.language;
    Some(match (value, language) {
        (Value::String(text), Language::Go) => format!("pulumi.String({})", quoted(language, text)),
        (Value::Bool(flag), Language::Go) => format!("pulumi.Bool({flag})"),
        (Value::Number(number), Language::Go) if number.fract() == 0.0 => format!("pulumi.Int({number})"),
        (_, Language::Go) => return None,
        (Value::Null, Language::Python) => "None".into(),
        (Value::Null, Language::TypeScript) => "undefined".into(),
        (Value::Bool(flag), Language::Python) => if *flag { "True" } else { "False" }.into(),
        (Value::String(text), _) => quoted(language, text),
        (Value::List(items), _) => format!(
            "[{}]",
            items.iter().map(|item| literal(speaker, item, free_form)).collect::<Option<Vec<_>>>()?.join(", ")
        ),
        (Value::Map(map), _) => {
            let entry = |(key, item): (&String, &Value)| {
                let spelled = quoted(language, &if free_form { key.clone() } else { speaker.key(key) });
                Some(format!(
                    "{spelled}: {}",
                    literal(speaker, item, free_form || speaker.catalog.properties().is_free_form(key))?
                ))
            };
            let set = map.iter().filter(|(key, item)| !crate::model::is_bookkeeping(key) && **item != Value::Null);
            format!("{{{}}}", set.map(entry).collect::<Option<Vec<_>>>()?.join(", "))
        }
        (other, _) => other.revealed_json().to_string(),
    })
}

/// A string literal. JSON's escapes are valid in all the languages; HCL also expands templates.
fn quoted(language: Language, text: &str) -> String {
    let json = serde_json::Value::from(text).to_string();
    if language == Language::Terraform { json.replace("${", "$${").replace("%{", "%%{") } else { json }
}

fn ignore(speaker: &Speaker<'_>, paths: &[Path]) -> Option<Fix> {
    let language = speaker.plan.language;
    // Pulumi's SDKs translate at most a whole top-level name, so deeper paths need the engine's spelling.
    let spell = |path: &Path| match language {
        Language::Terraform => speaker.path(path),
        _ => quoted(language, &path.to_string()),
    };
    if paths
        .iter()
        .flat_map(Path::keys)
        .any(|key| speaker.secrets.appear_in(key) && paths.iter().all(|path| path.top() != key))
    {
        return None;
    }
    let list = paths.iter().map(spell).collect::<Vec<_>>().join(", ");
    let snippet = match language {
        Language::Python => format!("ignore_changes=[{list}]"),
        Language::TypeScript => format!("ignoreChanges: [{list}]"),
        Language::Go => format!("pulumi.IgnoreChanges([]string{{{list}}})"),
        Language::Terraform => format!("lifecycle {{ ignore_changes = [{list}] }}"),
        Language::Other => return None,
    };
    Some(Fix::paste(if language.is_pulumi() { "ignore it, in the resource's options" } else { "ignore it" }, snippet))
}

fn route_fix(speaker: &Speaker<'_>, resource: &Resource<'_>, route: &Route) -> Option<Fix> {
    let language = speaker.plan.language;
    Some(match route {
        Route::Flag => Fix::advice("run without the replace flag"),
        Route::Taint if language == Language::Other => Fix::advice("if it is healthy, clear the taint"),
        Route::Taint => {
            let command = if language.is_pulumi() { "pulumi state untaint" } else { "terraform untaint" };
            Fix::paste("if it is healthy, clear the taint", format!("{command} {}", shell_word(&resource.address)))
        }
        Route::Trigger | Route::UnknownTrigger => Fix::advice("put the trigger's value back, or remove the trigger"),
        Route::Provider => Fix::advice("put the provider's config back"),
        Route::Import(id) if same_object(id, &resource.id().unwrap_or_default()) => Fix::advice(format!(
            "remove the {} option: the object is already in the stack",
            if language == Language::Python { "import_" } else { "import" }
        )),
        Route::Import(_) => Fix::advice("put the import id back, or import the other object under a new name"),
        Route::Read(_) => Fix::advice("declare it as a resource again"),
        Route::With(_) | Route::Upstream => return None,
    })
}

/// Tells the engine that `new` is `old` under another name.
pub(crate) fn rename_fix(speaker: &Speaker<'_>, old: &Resource<'_>, new: &Resource<'_>) -> Fix {
    let language = speaker.plan.language;
    let same_parents = Urn::parse(&old.address)
        .zip(Urn::parse(&new.address))
        .is_some_and(|(old, new)| old.qualified_type == new.qualified_type && !old.qualified_type.contains('$'));
    let (name, urn) = (quoted(language, old.name()), quoted(language, &old.address));
    let snippet = match (language, same_parents) {
        (Language::Python, true) => format!("aliases=[pulumi.Alias(name={name})]"),
        (Language::Python, false) => format!("aliases=[{urn}]"),
        (Language::TypeScript, true) => format!("aliases: [{{ name: {name} }}]"),
        (Language::TypeScript, false) => format!("aliases: [{urn}]"),
        (Language::Go, _) => format!("pulumi.Aliases([]pulumi.Alias{{{{URN: pulumi.URN({urn})}}}})"),
        (Language::Terraform, _) => return Fix::paste("add a moved block", moved_block(&old.address, &new.address)),
        (Language::Other, _) => return Fix::advice("tell the engine that the resource was renamed"),
    };
    Fix::paste(format!("add an alias to the options of \"{}\"", new.name()), snippet)
}

fn moved_block(from: &str, to: &str) -> String {
    format!("moved {{\n  from = {from}\n  to   = {to}\n}}")
}

/// Keys each item by its own value instead of its position. `kept` has the resource that holds each item now.
pub(crate) fn index_shift_fix(speaker: &Speaker<'_>, family: &str, kept: &[(&Resource<'_>, String)]) -> Fix {
    let language = speaker.plan.language;
    let line = |(resource, item): &(&Resource<'_>, String)| {
        let item = if speaker.secrets.appear_in(item) { "KEY" } else { item };
        match language {
            Language::Terraform => moved_block(&resource.address, &format!("{family}[{}]", quoted(language, item))),
            _ => {
                let alias = rename_fix(speaker, resource, resource).snippet.unwrap_or_default();
                format!("{}: {alias}", quoted(language, &format!("{family}{item}")))
            }
        }
    };
    let summary = match language {
        Language::Terraform => "use for_each instead of count, and move each item that stays",
        _ => "name each resource after its item instead of its position, with these aliases",
    };
    Fix::paste(summary, kept.iter().map(line).collect::<Vec<_>>().join("\n"))
}
