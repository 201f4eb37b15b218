//! Properties as JSON, addressed by dotted paths.

use prost_types::value::Kind;
use prost_types::{ListValue, Struct};
use serde_json::{Value, json};

pub const UNKNOWN: &str = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";
const SIGNATURE: &str = "4dabf18193072939515e22adb298388d";

pub fn json_of(object: Option<Struct>) -> Value {
    fn convert(value: prost_types::Value) -> Value {
        match value.kind {
            Some(Kind::BoolValue(flag)) => flag.into(),
            Some(Kind::NumberValue(number)) if number.fract() == 0.0 => (number as i64).into(),
            Some(Kind::NumberValue(number)) => number.into(),
            Some(Kind::StringValue(text)) => text.into(),
            Some(Kind::ListValue(list)) => list.values.into_iter().map(convert).collect(),
            Some(Kind::StructValue(object)) => json_of(Some(object)),
            _ => Value::Null,
        }
    }
    Value::Object(object.unwrap_or_default().fields.into_iter().map(|(key, value)| (key, convert(value))).collect())
}

pub fn struct_of(object: &Value) -> Option<Struct> {
    fn convert(value: &Value) -> prost_types::Value {
        let kind = match value {
            Value::Null => Kind::NullValue(0),
            Value::Bool(flag) => Kind::BoolValue(*flag),
            Value::Number(number) => Kind::NumberValue(number.as_f64().unwrap()),
            Value::String(text) => Kind::StringValue(text.clone()),
            Value::Array(items) => Kind::ListValue(ListValue { values: items.iter().map(convert).collect() }),
            Value::Object(_) => Kind::StructValue(struct_of(value).unwrap()),
        };
        prost_types::Value { kind: Some(kind) }
    }
    Some(Struct {
        fields: object
            .as_object()?
            .iter()
            .filter(|(_, value)| !value.is_null())
            .map(|(key, value)| (key.clone(), convert(value)))
            .collect(),
    })
}

pub fn is_secret(value: &Value) -> bool {
    value.get(SIGNATURE).is_some()
}

pub fn plain(value: &Value) -> Value {
    match value {
        _ if is_secret(value) => plain(&value["value"]),
        Value::Array(items) => items.iter().map(plain).collect(),
        Value::Object(map) => map.iter().map(|(key, item)| (key.clone(), plain(item))).collect(),
        other => other.clone(),
    }
}

pub fn at<'a>(value: &'a Value, path: &str) -> &'a Value {
    path.split('.').fold(value, |value, key| if is_secret(value) { &value["value"][key] } else { &value[key] })
}

pub fn text_at(value: &Value, path: &str) -> String {
    match plain(at(value, path)) {
        Value::String(text) => text,
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

pub fn set(value: &mut Value, path: &str, new: Value) {
    let slot = path.split('.').fold(value, |value, key| {
        if !value.is_object() {
            *value = json!({});
        }
        &mut value[key]
    });
    *slot = new;
}

pub fn changed_keys(old: &Value, new: &Value) -> Vec<String> {
    let keys: std::collections::BTreeSet<&String> =
        [old, new].into_iter().filter_map(Value::as_object).flat_map(|map| map.keys()).collect();
    keys.into_iter().filter(|key| !key.starts_with("__") && plain(&old[key]) != plain(&new[key])).cloned().collect()
}
