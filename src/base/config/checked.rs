//! Checks each table of a list while it is being read, so that an error has that table's line.

use std::{fmt, marker::PhantomData};

use serde::{
    Deserialize, Deserializer,
    de::{DeserializeOwned, Error, MapAccess, Visitor, value::MapAccessDeserializer},
};

pub trait Table: DeserializeOwned {
    /// As in `[[NAME]]`.
    const NAME: &str;

    /// What is wrong with its keys taken together.
    fn flaw(&self) -> Option<&'static str>;
}

pub fn checked<'de, D: Deserializer<'de>, T: Table>(deserializer: D) -> Result<Vec<T>, D::Error> {
    Ok(Vec::deserialize(deserializer)?.into_iter().map(|Checked(table)| table).collect())
}

struct Checked<T>(T);

impl<'de, T: Table> Deserialize<'de> for Checked<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Checker(PhantomData)).map(Self)
    }
}

struct Checker<T>(PhantomData<T>);

impl<'de, T: Table> Visitor<'de> for Checker<T> {
    type Value = T;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "a [[{}]] table", T::NAME)
    }

    fn visit_map<A: MapAccess<'de>>(self, keys: A) -> Result<T, A::Error> {
        let table = T::deserialize(MapAccessDeserializer::new(keys))?;
        table.flaw().map_or(Ok(table), |flaw| Err(Error::custom(flaw)))
    }
}
