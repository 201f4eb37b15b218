//! Edits an encoded message without decoding it, so that fields from newer engines survive.

use bytes::Bytes;
use prost::Message;
use prost::encoding::{DecodeContext, decode_key, skip_field};

/// Removes the fields with the given tags, then merges in `addition`: its scalars win, and its lists are appended.
/// `None` if `original` is not a message.
pub(crate) fn patch(original: &[u8], remove: &[u32], addition: &impl Message) -> Option<Bytes> {
    let mut patched = Vec::with_capacity(original.len() + addition.encoded_len());
    let mut rest = original;
    while !rest.is_empty() {
        let field = rest;
        let (tag, wire_type) = decode_key(&mut rest).ok()?;
        if wire_type == prost::encoding::WireType::StartGroup {
            // Pulumi has no groups, and skipping nested ones recurses without bound.
            return None;
        }
        skip_field(wire_type, tag, &mut rest, DecodeContext::default()).ok()?;
        if !remove.contains(&tag) {
            patched.extend_from_slice(&field[..field.len() - rest.len()]);
        }
    }
    patched.extend(addition.encode_to_vec());
    Some(patched.into())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::wire::messages::Options;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn fields_of_a_newer_engine_survive(tag in 30_u32..5000, payload: String, order: Option<bool>) {
            let mut original = Options { delete_before_replace: Some(true), version: "1.2.3".into(), ..Options::default() }.encode_to_vec();
            let mut future = Vec::new();
            prost::encoding::string::encode(tag, &payload, &mut future);
            original.extend(&future);

            let patched = patch(&original, &[12], &Options { delete_before_replace: order, ..Options::default() }).unwrap();

            prop_assert!(patched.windows(future.len()).any(|window| window == future));
            let options = Options::decode(patched).unwrap();
            prop_assert_eq!((options.delete_before_replace, options.version.as_str()), (order, "1.2.3"));
        }

        #[test]
        fn an_empty_patch_changes_nothing_or_refuses(bytes: Vec<u8>) {
            if let Some(patched) = patch(&bytes, &[], &()) {
                prop_assert_eq!(&patched[..], &bytes[..]);
            }
        }
    }
}
