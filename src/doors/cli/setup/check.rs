//! One line of `doctor`'s report.

use std::fmt;

use serde::Serialize;

use super::NAME_WIDTH;

#[derive(Debug, Serialize)]
pub struct Check {
    pub name: &'static str,
    pub status: Status,
    pub detail: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remedy: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Ok,
    /// Worth knowing, and perhaps as the user wants it.
    Note,
    Fail,
}

impl Check {
    pub fn ok(name: &'static str, detail: impl Into<String>) -> Self {
        Self { name, status: Status::Ok, detail: detail.into(), remedy: None }
    }

    pub fn note(name: &'static str, detail: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { status: Status::Note, ..Self::fail(name, detail, remedy) }
    }

    pub fn fail(name: &'static str, detail: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { name, status: Status::Fail, detail: detail.into(), remedy: Some(remedy.into()) }
    }

    /// One failure for each problem, or one success if there is none.
    pub fn each(
        name: &'static str,
        problems: Vec<String>,
        remedy: &str,
        fine: impl Into<String>,
    ) -> Vec<Self> {
        if problems.is_empty() {
            return vec![Self::ok(name, fine)];
        }
        problems.into_iter().map(|problem| Self::fail(name, problem, remedy)).collect()
    }
}

impl fmt::Display for Check {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let status = match self.status {
            Status::Ok => "ok",
            Status::Note => "note",
            Status::Fail => "FAIL",
        };
        write!(formatter, "{status:6}{:NAME_WIDTH$}{}", self.name, self.detail)?;
        self.remedy
            .iter()
            .try_for_each(|remedy| write!(formatter, "\n{:6}{:NAME_WIDTH$}fix: {remedy}", "", ""))
    }
}
