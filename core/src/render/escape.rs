//! Keeps users' names and values as text, wherever they are written.

/// Text that is safe on one line of a terminal, of a CI log and of Pulumi's display.
pub fn plain(text: &str) -> String {
    let is_unsafe =
        |letter: char| letter.is_control() || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~') && byte != b'%' && byte != b'#') {
        return text.into();
    }
    let mut safe = String::with_capacity(text.len());
    for letter in text.chars() {
        if is_unsafe(letter) { safe.extend(letter.escape_default()) } else { safe.push(letter) }
    }
    // Pulumi reads `<{%` as a colour directive, and CI runners read `##[` anywhere in a line as a command.
    if safe.contains(['%', '#']) {
        safe.replace("<{%", "<{\\%").replace("##[", "#\\#[").replace("##vso[", "#\\#vso[")
    } else {
        safe
    }
}

/// One word for a POSIX shell.
pub fn shell_word(text: &str) -> String {
    if !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-/:".contains(&byte)) {
        text.into()
    } else if plain(text) == text {
        format!("'{}'", text.replace('\'', r"'\''"))
    } else {
        let escaped = text.bytes().map(|byte| {
            if byte.is_ascii_alphanumeric() { char::from(byte).to_string() } else { format!("\\x{byte:02x}") }
        });
        format!("$'{}'", escaped.collect::<String>())
    }
}

/// Text for Markdown that makes no markup, link, mention or emoji.
pub(super) fn markdown(text: &str) -> String {
    let mut escaped = String::new();
    for letter in plain(text).chars() {
        match letter {
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            // GitHub makes mentions and links even of escaped text, but not across a word joiner.
            '@' | '#' => escaped.extend([letter, '\u{2060}']),
            '/' if escaped.ends_with(':') => escaped.push_str("\u{2060}/"),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' | '!' => escaped.extend(['\\', letter]),
            _ => escaped.push(letter),
        }
    }
    escaped
}

/// A fenced block that its contents cannot close.
pub(super) fn code_block(text: &str) -> String {
    let longest_run = text.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}\n{}\n{fence}\n", text.lines().map(plain).collect::<Vec<_>>().join("\n"))
}
