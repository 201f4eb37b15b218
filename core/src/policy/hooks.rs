//! The names of the live guard's hooks. They are stored in stack states, so none may ever change.

use super::Standing;

/// The hooks around a create and before an update. Their names let `check` see what a live guard covers.
const WATCH: [&str; 3] = ["replaceguard", "replaceguard-guarded", "replaceguard-excluded"];

/// The before-delete hooks. When the guard is missing, the engine's error shows the name, so it says what to do.
const DELETE: [(Standing, &str); 3] = [
    (Standing::Named, "replaceguard (named): import replaceguard in the program to delete this"),
    (Standing::Pattern, "replaceguard (pattern): import replaceguard in the program to delete this"),
    (Standing::Stack, "replaceguard (stack): import replaceguard in the program to delete this"),
];

/// The names of all hooks for creates and updates.
pub fn watch_hooks() -> impl Iterator<Item = &'static str> {
    WATCH.into_iter()
}

/// The names of all before-delete hooks.
pub fn delete_hooks() -> impl Iterator<Item = &'static str> {
    DELETE.into_iter().map(|(_, name)| name)
}

/// The hook for creates and updates of a resource.
pub fn watch_hook(standing: Standing) -> &'static str {
    match standing {
        Standing::Unguarded => WATCH[0],
        Standing::Excluded => WATCH[2],
        _ => WATCH[1],
    }
}

/// The before-delete hook of a resource, if it is guarded.
pub fn delete_hook(standing: Standing) -> Option<&'static str> {
    DELETE.iter().find(|(known, _)| *known == standing).map(|(_, name)| *name)
}

/// How a resource with these hooks stands, if any of them is the guard's.
pub fn standing_in<'a>(hooks: impl IntoIterator<Item = &'a str>) -> Option<Standing> {
    let standing = |hook: &str| {
        let by_watch = [Standing::Unguarded, Standing::Stack, Standing::Excluded]
            .into_iter()
            .find(|standing| watch_hook(*standing) == hook);
        DELETE.iter().find(|(_, name)| *name == hook).map(|(standing, _)| *standing).or(by_watch)
    };
    hooks.into_iter().filter_map(standing).max()
}
