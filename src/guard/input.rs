//! The values in a tool's input or output, at any depth.

use serde_json::Value;

/// The strings, numbers and other single values in `value`; only those under the key `field` if there is one.
pub fn leaves<'a>(value: &'a Value, field: Option<&str>) -> Vec<&'a Value> {
    match value {
        Value::Object(map) => {
            map.iter().flat_map(|(key, value)| leaves(value, field.filter(|field| field != key))).collect()
        }
        Value::Array(list) => list.iter().flat_map(|value| leaves(value, field)).collect(),
        _ => Vec::from_iter(field.is_none().then_some(value)),
    }
}

/// Those of the [`leaves`] that are strings.
pub fn strings<'a>(value: &'a Value, field: Option<&str>) -> impl Iterator<Item = &'a str> + use<'a> {
    leaves(value, field).into_iter().filter_map(Value::as_str)
}

/// Like [`strings`], to change them.
pub fn strings_mut<'a>(value: &'a mut Value, field: Option<&str>) -> Vec<&'a mut String> {
    match value {
        Value::Object(map) => map
            .iter_mut()
            .flat_map(|(key, value)| strings_mut(value, field.filter(|field| field != key)))
            .collect(),
        Value::Array(list) => list.iter_mut().flat_map(|value| strings_mut(value, field)).collect(),
        Value::String(text) if field.is_none() => vec![text],
        _ => Vec::new(),
    }
}
