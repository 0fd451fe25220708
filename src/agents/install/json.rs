//! Edits a JSON settings file, and keeps its comments, order and layout.

use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use jsonc_parser::{
    ParseOptions,
    cst::{CstInputValue, CstObject, CstRootNode},
};
use serde_json::Value;

use super::file;
use crate::protocol::check_width;

/// The most that any of the agents reads.
const DIALECT: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_loose_object_property_names: false,
    allow_trailing_commas: true,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// The editor keeps a node for each line, as for each value.
const MOST_LINES: usize = 2_000_000;

/// What an agent reads beyond plain JSON. Each includes those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Syntax {
    Plain,
    Comments,
    TrailingCommas,
}

impl Syntax {
    /// Why an agent that reads this much would not read `text`.
    pub fn objection(self, text: &str) -> Option<String> {
        let (allow_comments, allow_trailing_commas) = (self >= Self::Comments, self >= Self::TrailingCommas);
        let options = ParseOptions { allow_comments, allow_trailing_commas, ..DIALECT };
        CstRootNode::parse(text, &options).err().map(|error| error.to_string())
    }
}

pub struct Settings<'a> {
    root: CstRootNode,
    keep: &'a [String],
}

impl<'a> Settings<'a> {
    /// `keep` names the keys that stay even when they are left empty.
    pub fn parse(text: &str, keep: &'a [String]) -> Result<Self> {
        check_width(text.as_bytes())?;
        ensure!(text.lines().count() <= MOST_LINES, "it has more than {MOST_LINES} lines");
        let root =
            CstRootNode::parse(text, &DIALECT).map_err(|error| anyhow!("this is not valid JSON: {error}"))?;
        ensure!(root.value().is_none_or(|value| value.as_object().is_some()), "this is not a JSON object");
        Ok(Self { root, keep })
    }

    pub fn text(&self) -> String {
        self.root.to_string()
    }

    pub fn value(&self) -> Value {
        self.root.to_serde_value().unwrap_or_default()
    }

    /// The object under a top-level key, if there is one.
    pub fn section(&self, key: &str) -> Option<CstObject> {
        self.root.object_value()?.object_value(key)
    }

    pub fn section_or_create(&self, key: &str) -> Result<CstObject> {
        let top = self.root.object_value_or_set();
        ensure_single(&top, key)?;
        replace_null(&top, key, serde_json::json!({}));
        top.object_value_or_create(key).with_context(|| format!("\"{key}\" is not an object"))
    }

    pub fn add_version(&self) {
        let top = self.root.object_value_or_set();
        if top.get("version").is_none() {
            top.insert(0, "version", input(1.into()));
        }
    }

    /// Removes the version if nothing else is left.
    pub fn prune_version(&self) {
        let top = self.root.object_value().filter(|top| top.properties().len() == 1);
        if let Some(version) = top.and_then(|top| top.get("version")) {
            version.remove();
        }
    }

    /// Removes a top-level key that tenter has emptied.
    pub fn prune_section(&self, key: &str) {
        if let Some(top) = self.root.object_value() {
            self.prune(&top, key);
        }
    }

    /// Removes a key that tenter has emptied.
    pub fn prune(&self, parent: &CstObject, key: &str) {
        let Some(property) = parent.get(key).filter(|_| !self.keep.iter().any(|kept| kept == key)) else {
            return;
        };
        if property.value().is_some_and(|value| is_bare(&value.to_string())) {
            property.remove();
        }
    }
}

/// The settings in a file; null if there is none.
pub fn read(path: &Path) -> Result<Value> {
    let text = file::read(path)?.unwrap_or_default();
    Ok(Settings::parse(&text, &[]).with_context(|| path.display().to_string())?.value())
}

/// Whether this is an empty object or array without even a comment, or nothing at all.
pub fn is_bare(text: &str) -> bool {
    text.chars().all(|character| character.is_whitespace() || "{}[]".contains(character))
}

/// An agent reads the last of two equal keys, and an edit would go to the first.
pub fn ensure_single(object: &CstObject, key: &str) -> Result<()> {
    let uses =
        object.properties().iter().filter(|property| property.decoded_name().as_deref() == Some(key)).count();
    ensure!(uses < 2, "\"{key}\" appears twice");
    Ok(())
}

pub fn string(object: &CstObject, key: &str) -> Option<String> {
    object.get(key)?.value()?.as_string_lit()?.decoded_value().ok()
}

/// Leaves the text alone if the key already has this value.
pub fn update(object: &CstObject, key: &str, value: Value) {
    if let Some(property) = object.get(key).filter(|_| value_of(object, key).as_ref() != Some(&value)) {
        property.set_value(input(value));
    }
}

/// A setting that is null counts as absent.
pub fn replace_null(object: &CstObject, key: &str, empty: Value) {
    if object.get(key).and_then(|property| property.value()?.as_null_keyword()).is_some() {
        update(object, key, empty);
    }
}

fn value_of(object: &CstObject, key: &str) -> Option<Value> {
    object.get(key)?.value()?.to_serde_value()
}

/// The objects in the array under `key`.
pub fn objects(parent: &CstObject, key: &str) -> Vec<CstObject> {
    let elements = parent.array_value(key).map(|array| array.elements()).unwrap_or_default();
    elements.iter().filter_map(|element| element.as_object()).collect()
}

/// A value as the editor takes it.
pub fn input(value: Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => flag.into(),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => text.into(),
        Value::Array(items) => CstInputValue::Array(items.into_iter().map(input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.into_iter().map(|(key, value)| (key, input(value))).collect())
        }
    }
}
