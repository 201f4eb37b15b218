//! Converts between protobuf's `Struct` and the model's values.

use std::collections::BTreeMap;

use bytes::Bytes;
use prost::Message;
use prost_types::value::Kind;
use prost_types::{ListValue, Struct};
use replaceguard_core::model::{OUTPUT_SIGNATURE, SECRET_SIGNATURE, SIGNATURE_KEY, UNKNOWN_MARKER, Value};

/// Decodes a `Struct`.
pub(crate) fn decode(bytes: &[u8]) -> Result<Value, prost::DecodeError> {
    Struct::decode(bytes).map(from_struct)
}

fn from_struct(object: Struct) -> Value {
    Value::from_marked_map(object.fields.into_iter().map(|(key, value)| (key, from_wire(value))).collect())
}

pub(crate) fn from_wire(value: prost_types::Value) -> Value {
    match value.kind {
        None | Some(Kind::NullValue(_)) => Value::Null,
        Some(Kind::BoolValue(flag)) => Value::Bool(flag),
        Some(Kind::NumberValue(number)) => Value::Number(number),
        Some(Kind::StringValue(text)) if text == "[secret]" => Value::String(text),
        Some(Kind::StringValue(text)) => Value::from_marked_string(text),
        Some(Kind::ListValue(list)) => Value::List(list.values.into_iter().map(from_wire).collect()),
        Some(Kind::StructValue(object)) => from_struct(object),
    }
}

/// Encodes an object as a `Struct`. A peer that does not accept secrets gets their plain values.
pub(crate) fn encode(object: &Value, keep_secrets: bool) -> Bytes {
    to_struct(object, keep_secrets).encode_to_vec().into()
}

/// Encodes an edited copy of a transform's properties. The engine works out which property depends on what from marks
/// inside the values, which `decode` drops, so each key gets those of the original back.
pub(crate) fn encode_edited(original: &[u8], edited: &Value) -> Result<Bytes, prost::DecodeError> {
    let mut encoded = to_struct(edited, true);
    for (key, original) in Struct::decode(original)?.fields {
        let values = dependencies(&original);
        if values.is_empty() {
            continue;
        }
        let mut fields = BTreeMap::from([
            (SIGNATURE_KEY.into(), OUTPUT_SIGNATURE.into()),
            ("dependencies".into(), Kind::ListValue(ListValue { values }).into()),
        ]);
        let value = encoded.fields.remove(&key).unwrap_or_else(|| Kind::NullValue(0).into());
        // An output without a value is an unknown one.
        fields.extend((value != UNKNOWN_MARKER.into()).then(|| ("value".into(), value)));
        encoded.fields.insert(key, Kind::StructValue(Struct { fields }).into());
    }
    Ok(encoded.encode_to_vec().into())
}

/// The URNs in the marks of a value, at any depth.
fn dependencies(value: &prost_types::Value) -> Vec<prost_types::Value> {
    match &value.kind {
        Some(Kind::ListValue(list)) => list.values.iter().flat_map(dependencies).collect(),
        Some(Kind::StructValue(Struct { fields })) => {
            let is_output = fields.get(SIGNATURE_KEY) == Some(&OUTPUT_SIGNATURE.into());
            let own = match fields.get("dependencies").and_then(|urns| urns.kind.as_ref()) {
                Some(Kind::ListValue(urns)) if is_output => &urns.values[..],
                _ => &[],
            };
            own.iter().cloned().chain(fields.values().flat_map(dependencies)).collect()
        }
        _ => Vec::new(),
    }
}

pub(crate) fn to_struct(object: &Value, keep_secrets: bool) -> Struct {
    Struct {
        fields: object
            .as_map()
            .into_iter()
            .flatten()
            .map(|(key, value)| (key.clone(), to_wire(value, keep_secrets)))
            .collect(),
    }
}

pub(crate) fn to_wire(value: &Value, keep_secrets: bool) -> prost_types::Value {
    let kind = match value {
        Value::Null | Value::Masked => Kind::NullValue(0),
        Value::Bool(flag) => Kind::BoolValue(*flag),
        Value::Number(number) => Kind::NumberValue(*number),
        Value::String(text) => Kind::StringValue(text.clone()),
        Value::Unknown => Kind::StringValue(UNKNOWN_MARKER.into()),
        Value::List(items) => {
            Kind::ListValue(ListValue { values: items.iter().map(|item| to_wire(item, keep_secrets)).collect() })
        }
        Value::Map(_) => Kind::StructValue(to_struct(value, keep_secrets)),
        Value::Secret(inner) if !keep_secrets => return to_wire(inner, false),
        Value::Secret(inner) => {
            let fields = [(SIGNATURE_KEY.into(), SECRET_SIGNATURE.into()), ("value".into(), to_wire(inner, true))];
            Kind::StructValue(Struct { fields: fields.into() })
        }
    };
    prost_types::Value { kind: Some(kind) }
}

/// An object with the given fields.
pub(crate) fn object<const N: usize>(fields: [(&str, Value); N]) -> Value {
    Value::Map(fields.into_iter().map(|(key, value)| (key.into(), value)).collect())
}
