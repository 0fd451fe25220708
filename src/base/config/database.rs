use std::{env, fmt};

/// The value of `TENTER_DATABASE_URL`. It prints without its password.
#[derive(Clone, PartialEq, Eq)]
pub struct DatabaseUrl(pub String);

impl DatabaseUrl {
    pub const VARIABLE: &str = "TENTER_DATABASE_URL";

    pub fn from_env() -> Option<Self> {
        let url = env::var_os(Self::VARIABLE)?.to_string_lossy().trim().to_owned();
        (!url.is_empty()).then_some(Self(url))
    }

    /// `HOST:PORT/NAME`, if the URL is plain enough to be sure that no part of a password is in that.
    pub fn address(&self) -> Option<&str> {
        let rest = self.0.strip_prefix("postgres://").or_else(|| self.0.strip_prefix("postgresql://"))?;
        let (place, options) = rest.split_once('?').unwrap_or((rest, ""));
        let address = place.rsplit('@').next()?;
        let is_plain =
            address.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.,:/[]%".contains(&byte));
        (is_plain && !options.contains('@') && !options.contains("host")).then_some(address)
    }
}

impl fmt::Display for DatabaseUrl {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.address().unwrap_or("the one in TENTER_DATABASE_URL"))
    }
}

impl fmt::Debug for DatabaseUrl {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_spelling_shows_the_password() {
        for (url, expected) in [
            ("postgres://app:hunter2@db:5432/memory?sslmode=require", Some("db:5432/memory")),
            ("postgresql://app:hun@ter/2@db/memory", Some("db/memory")),
            ("postgres://db/memory?password=hunter2", Some("db/memory")),
            ("postgres://db/memory&password=hunter2", None),
            ("postgres://app:hun?ter2@db/memory", None),
            ("host=db password=hunter2", None),
        ] {
            assert_eq!(DatabaseUrl(url.into()).address(), expected, "{url}");
        }
    }
}
