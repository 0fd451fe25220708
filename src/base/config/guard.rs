//! The format of rules, which built-in rules, `config.toml` and `.tenter.toml` share. See `docs/rules.md`.

use std::{collections::BTreeMap, fmt, marker::PhantomData, ops::Deref};

use serde::{
    Deserialize, Deserializer, Serialize,
    de::{self, IntoDeserializer, MapAccess, SeqAccess, Visitor, value},
};

use super::{ProjectSelector, checked::Table};
use crate::protocol::Agent;

/// The `[guard]` table.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GuardSettings {
    /// Log objections, but let every call through.
    pub observe: bool,
    /// The ids of rules that are off.
    pub disable: Many<Glob>,
    /// By rule id, what that rule leaves alone.
    pub except: BTreeMap<Glob, Many<Matcher>>,
}

/// One `[[rule]]` entry.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    pub id: String,
    /// The rule applies if one of these holds…
    #[serde(rename = "match")]
    pub matchers: Many<Matcher>,
    /// …and none of these holds for the same command and path.
    #[serde(default)]
    pub unless: Many<Matcher>,
    #[serde(default)]
    pub action: Action,
    /// Why; for `context`, the text to add.
    pub reason: String,
    /// A safer way.
    pub instead: Option<String>,
    pub rewrite: Option<Rewrite>,
    /// Empty for all.
    #[serde(default)]
    pub agents: Many<Agent>,
    /// Empty for all.
    #[serde(default)]
    pub projects: Many<ProjectSelector>,
    #[serde(default)]
    pub examples: Examples,
}

/// What a rule does, mildest first.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Context,
    Rewrite,
    #[default]
    Review,
    Cancel,
}

/// Conditions that must all hold. One that is a list holds if any entry does.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Matcher {
    /// The agent's name for the tool, or its kind.
    pub tool: Many<Glob>,
    /// Found in any value of the tool's input.
    pub input: Option<Regex>,
    /// Limits `input` and a rewrite to the values under this key.
    pub field: Option<String>,
    pub program: Many<Glob>,
    pub args: Many<Glob>,
    pub env: Many<Glob>,
    /// SQL or code in an argument or on standard input.
    pub statement: Many<Glob>,
    pub unreadable: Option<Unreadable>,
    pub effect: Many<Effect>,
    pub place: Many<Place>,
    pub paths: Many<Glob>,
    pub exists: Option<bool>,
    /// Whether the disk shows that something would be lost, or that nothing would. Neither holds if it can't tell.
    pub loses: Option<bool>,
}

/// Why a command line could not be read in full.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Unreadable {
    /// It is not valid bash. Whatever looks like a command in it is still judged.
    Syntax,
    /// Reading stopped at a limit of size, nesting or work.
    TooComplex,
}

/// What a call does to a path.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    /// Reads it, or names it with no other known effect.
    Read,
    Edit,
    Overwrite,
    Delete,
    Move,
    /// Changes its mode or owner.
    Permit,
    /// Has git throw away what is uncommitted there.
    Discard,
}

/// Where a path lies. Each path has one place.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Place {
    /// The whole project, or all of its sources.
    Project,
    /// The history in the project's `.git`.
    Repository,
    Inside,
    Outside,
    /// Build output and caches.
    Generated,
    Temporary,
    Container,
    /// tenter's config and grants.
    Tenter,
    /// Everything under a variable that may be empty, as in `$DIR/*`.
    Unset,
    Unknown,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rewrite {
    pub from: Regex,
    pub to: String,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Examples {
    #[serde(rename = "match")]
    pub matching: Vec<Example>,
    #[serde(rename = "pass")]
    pub passing: Vec<Example>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged, deny_unknown_fields, expecting = "a command, or a table with `tool` and `path` or `input`")]
pub enum Example {
    Command(String),
    Call {
        tool: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        path: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        input: Option<serde_json::Value>,
    },
}

impl Table for Rule {
    const NAME: &str = "rule";

    fn flaw(&self) -> Option<&'static str> {
        let mut matchers = self.matchers.iter().chain(self.unless.iter());
        if self.id.trim().is_empty() {
            Some("a rule's `id` is empty")
        } else if self.matchers.is_empty() || matchers.any(|matcher| *matcher == Matcher::default()) {
            Some("`match` and `unless` need at least one condition, such as `program` or `tool`")
        } else if (self.action == Action::Rewrite) != self.rewrite.is_some() {
            Some("`action = \"rewrite\"` and `rewrite = { from, to }` go together")
        } else {
            None
        }
    }
}

/// Text that may hold `*`, `?` and `[…]`, checked when it is read.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct Glob(pub String);

impl TryFrom<String> for Glob {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let words = text.split([' ', '|']).filter(|word| word.contains('[') || word.contains("**"));
        match words.filter_map(|word| glob::Pattern::new(word).err()).next() {
            Some(error) => Err(format!("{text:?} is not a valid pattern: {}", error.msg)),
            None if text.trim().is_empty() => Err("a pattern is empty".to_owned()),
            None => Ok(Self(text)),
        }
    }
}

/// A regular expression, compiled when it is read. No built-in rule has one.
#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct Regex(pub regex_lite::Regex);

impl TryFrom<String> for Regex {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let compiled = regex_lite::RegexBuilder::new(&text).size_limit(256 * 1024).build();
        compiled.map(Self).map_err(|error| format!("{text:?} is not a valid regular expression: {error}"))
    }
}

impl PartialEq for Regex {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_str() == other.0.as_str()
    }
}

/// A list, whose brackets may be left out if it has one entry. An untagged enum would hide what is wrong.
#[derive(Debug, Clone, PartialEq)]
pub struct Many<T>(pub Vec<T>);

impl<T> Default for Many<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Deref for Many<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Many<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct OneOrList<T>(PhantomData<T>);
        impl<'de, T: Deserialize<'de>> Visitor<'de> for OneOrList<T> {
            type Value = Vec<T>;

            fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.write_str("a string, a table or a list")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Vec<T>, E> {
                T::deserialize(text.into_deserializer()).map(|one| vec![one])
            }

            fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<Vec<T>, A::Error> {
                T::deserialize(value::MapAccessDeserializer::new(table)).map(|one| vec![one])
            }

            fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Vec<T>, A::Error> {
                Vec::deserialize(value::SeqAccessDeserializer::new(list))
            }
        }
        deserializer.deserialize_any(OneOrList(PhantomData)).map(Self)
    }
}
