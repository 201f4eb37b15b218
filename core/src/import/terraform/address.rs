//! Terraform addresses and references, such as `module.app["a.b"].aws_instance.web[0]`.

/// A name with its instance key: `web` and `[0]`.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Segment<'a> {
    pub(super) name: &'a str,
    pub(super) key: &'a str,
    /// Where it ends in the whole text.
    pub(super) end: usize,
}

/// Splits at the dots that are outside quotes.
pub(super) fn segments(text: &str) -> impl Iterator<Item = Segment<'_>> {
    let mut start = 0;
    std::iter::from_fn(move || {
        let rest = text.get(start..).filter(|rest| !rest.is_empty())?;
        let (mut quoted, mut escaped) = (false, false);
        let length = rest.bytes().position(|byte| {
            quoted ^= byte == b'"' && !escaped;
            escaped = byte == b'\\' && !escaped;
            byte == b'.' && !quoted
        });
        let whole = &rest[..length.unwrap_or(rest.len())];
        let (name, key) = whole.split_at(whole.find('[').unwrap_or(whole.len()));
        let end = start + whole.len();
        start = end + 1;
        Some(Segment { name, key, end })
    })
}

/// The address of a resource instance.
#[derive(Clone, Copy, Debug)]
pub(super) struct Address<'a> {
    /// The module instance with its final dot, or empty in the root.
    pub(super) module: &'a str,
    /// The block within the module: `aws_instance.web`.
    pub(super) block: &'a str,
    /// The instance key with its brackets, or empty.
    pub(super) key: &'a str,
}

impl<'a> Address<'a> {
    pub(super) fn parse(text: &'a str) -> Self {
        let mut parts = segments(text);
        let mut start = 0;
        let mut last = Segment::default();
        while let Some(part) = parts.next() {
            last = part;
            if part.name == "module" && part.end == start + "module".len() {
                start = parts.next().map_or(start, |call| (call.end + 1).min(text.len()));
            }
        }
        let block = text.get(start..text.len() - last.key.len()).unwrap_or_default();
        Self { module: &text[..start], block, key: last.key }
    }
}

/// The calls that lead to a module instance, outermost first.
pub(super) fn calls(module: &str) -> impl Iterator<Item = Segment<'_>> {
    segments(module).skip(1).step_by(2)
}
