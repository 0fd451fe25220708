//! SQL with its parameters. They bear their types, so that a statement takes one round trip and needs no name,
//! which a pooler could not follow.

use std::borrow::Cow;

use tokio_postgres::{
    Client, Error, Row,
    types::{ToSql, Type},
};

pub struct Statement {
    sql: Cow<'static, str>,
    parameters: Vec<(Box<dyn ToSql + Send + Sync>, Type)>,
    /// Whether it may be several statements, and returns no rows.
    is_script: bool,
    /// How many values its arrays have.
    pub size: usize,
}

pub fn sql(sql: impl Into<Cow<'static, str>>) -> Statement {
    Statement { sql: sql.into(), parameters: Vec::new(), is_script: false, size: 0 }
}

pub fn script(script: impl Into<Cow<'static, str>>) -> Statement {
    Statement { is_script: true, ..sql(script) }
}

impl Statement {
    /// Gives the next parameter.
    pub fn with<T: Value>(mut self, value: T) -> Self {
        self.parameters.push((Box::new(value), T::TYPE));
        self
    }

    /// Gives the next parameter, as an array.
    pub fn with_all<T: Value>(mut self, values: impl IntoIterator<Item = T>) -> Self {
        let values = Vec::from_iter(values);
        self.size += values.len();
        self.parameters.push((Box::new(values), T::ARRAY));
        self
    }

    pub async fn send(&self, client: &Client) -> Result<Vec<Row>, Error> {
        if self.is_script {
            return client.batch_execute(&self.sql).await.map(|()| Vec::new());
        }
        let parameters: Vec<_> = self
            .parameters
            .iter()
            .map(|(value, kind)| (&**value as &(dyn ToSql + Sync), kind.clone()))
            .collect();
        client.query_typed(&self.sql, &parameters).await
    }
}

/// What can be a parameter.
pub trait Value: ToSql + Send + Sync + 'static {
    const TYPE: Type;
    const ARRAY: Type;
}

macro_rules! values {
    ($($rust:ty: $one:ident, $many:ident;)*) => {$(
        impl Value for $rust {
            const TYPE: Type = Type::$one;
            const ARRAY: Type = Type::$many;
        }
    )*};
}

values! {
    bool: BOOL, BOOL_ARRAY;
    i32: INT4, INT4_ARRAY;
    i64: INT8, INT8_ARRAY;
    f32: FLOAT4, FLOAT4_ARRAY;
    String: TEXT, TEXT_ARRAY;
    Vec<u8>: BYTEA, BYTEA_ARRAY;
}

impl<T: Value> Value for Option<T> {
    const TYPE: Type = T::TYPE;
    const ARRAY: Type = T::ARRAY;
}
