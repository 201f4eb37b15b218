//! Converts between protobuf's `Struct` and the model's values.

use bytes::Bytes;
use prost::Message;
use prost_types::value::Kind;
use prost_types::{ListValue, Struct};
use replaceguard_core::model::{SECRET_SIGNATURE, SIGNATURE_KEY, UNKNOWN_MARKER, Value};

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
