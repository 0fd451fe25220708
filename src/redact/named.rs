//! Values that a secret's name announces: assignments, fields, flags and plain statements.

use super::{
    Span, is_one_of,
    names::{self, Secrecy},
    skip_blanks, starts_with_any_case,
    value::{self, Value},
};

pub fn secret_after(text: &str, word: &Span) -> Option<Span> {
    let name = &text[word.clone()];
    if name == "IDENTIFIED" && text[word.end..].starts_with(" BY '") {
        let value = value::read(text, word.end + " BY ".len(), b"");
        return (!value::is_placeholder(value.judged)).then(|| value.span(text));
    }
    let secrecy = names::secrecy(name)?;
    let Assignment { form, value_start } = assignment(text, word).or_else(|| statement(text, word))?;
    let stops: &[u8] = match text[..word.start].bytes().next_back() {
        Some(b'?' | b'&') => b"&#",
        Some(b';') => b";",
        _ => b"",
    };
    let value = value::read(text, value_start, stops);
    if value::is_placeholder(value.judged) || value::is_location(value.judged) {
        return None;
    }
    let is_secret = match (secrecy, value.quote) {
        (_, None) if value::is_expression(value.judged) => false,
        (Secrecy::Possible, _) => form != Form::Mention && is_generated(name, value.judged),
        (Secrecy::Likely, _) => is_token(form, value.judged),
        (Secrecy::Sure, Some(quote)) => is_secret_string(name, form, quote, value.judged),
        (Secrecy::Sure, None) => is_secret_word(text, name, form, &value),
    };
    is_secret.then(|| value.span(text))
}

pub struct Assignment {
    form: Form,
    pub value_start: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Form {
    /// `name=value`, `--name value`, `<name>value`
    Tight,
    /// `name = value`, `name: value`
    Spaced,
    /// `name is value`
    Statement,
    /// `name value`
    Mention,
}

/// Reads the `=`, `:`, `:=` or `=>` after a name, which may be in quotes and brackets.
pub fn assignment(text: &str, name: &Span) -> Option<Assignment> {
    let mut at = name.end + value::opening_quote(&text[name.end..]).map_or(0, str::len);
    at += ["]", "**"].into_iter().find(|closer| text[at..].starts_with(closer)).map_or(0, str::len);
    let sign_at = skip_blanks(text, at);
    let rest = &text[sign_at..];
    let typed = [": str =", ": string =", ": &str =", ": String ="];
    let sign = typed
        .into_iter()
        .chain([":=", "=>", "==", "::", ":**", "=", ":", "："])
        .find(|sign| rest.starts_with(sign))?;
    // `${PASSWORD:-…}` and `${PASSWORD:?…}` are the shell's.
    if matches!(sign, "==" | "::") || (sign == ":" && text[..name.start].ends_with("${")) {
        return None;
    }
    let after = sign_at + sign.len();
    let is_tight = sign == "=" && sign_at == name.end;
    let value_start =
        if is_tight && names::is_capitals(&text[name.clone()]) { after } else { skip_blanks(text, after) };
    let form = if is_tight && value_start == after { Form::Tight } else { Form::Spaced };
    // The quote in `grep "password=" file` closes a string.
    let closes_string = value_start == after
        && value::opening_quote(&text[after..])
            .is_some_and(|quote| text[..name.start].ends_with(quote) && at == name.end);
    (!closes_string).then_some(Assignment { form, value_start })
}

/// Reads the ways to give a value without a sign.
fn statement(text: &str, name: &Span) -> Option<Assignment> {
    let (before, rest) = (&text[..name.start], &text[name.end..]);
    if before.ends_with('<') && rest.starts_with('>') {
        let content = value::read(text, name.end + 1, b"");
        let is_element = text[content.start + content.judged.len()..].starts_with("</");
        return is_element.then_some(Assignment { form: Form::Tight, value_start: name.end + 1 });
    }
    let value_start = skip_blanks(text, name.end);
    let rest = &text[value_start..];
    if value_start == name.end || rest.starts_with('-') {
        None
    } else if text[name.clone()].starts_with("--") && !text[name.clone()].starts_with("--no-") {
        let word = value::read(text, value_start, b"");
        let is_prose = word.quote.is_none() && is_one_of(word.judged, &AFTER_A_FLAG);
        (!is_prose).then_some(Assignment { form: Form::Tight, value_start })
    } else if let Some(verb) =
        ["is: ", "is ", "was ", "to "].into_iter().find(|verb| starts_with_any_case(rest, verb))
    {
        Some(Assignment { form: Form::Statement, value_start: value_start + verb.len() })
    } else {
        Some(Assignment { form: Form::Mention, value_start })
    }
}

const AFTER_A_FLAG: [&str; 17] = [
    "flag", "option", "argument", "is", "was", "and", "or", "to", "on", "in", "for", "with", "if", "when",
    "the", "takes", "instead",
];

/// Types, and what forms and errors say about a password.
const NOT_PASSWORDS: [&str; 20] = [
    "string", "str", "text", "bytes", "bool", "boolean", "int", "number", "any", "unknown", "varchar",
    "required", "optional", "missing", "invalid", "empty", "expired", "await", "new", "ok",
];

fn is_generated(name: &str, value: &str) -> bool {
    let is_id = name.eq_ignore_ascii_case("key") && value::is_hexadecimal(value);
    let has_long_part =
        value.split(['-', '_', '.', '/', ':']).any(|part| part.len() >= 12 && value::looks_random(part));
    value.len() >= 16 && has_long_part && !is_id && !value.contains(' ')
}

fn is_token(form: Form, value: &str) -> bool {
    match form {
        Form::Tight | Form::Spaced => value::looks_random(value) && !is_numbered_name(value),
        Form::Statement => value.len() >= 16 && value::looks_random(value),
        Form::Mention => is_generated("key", value),
    }
}

/// `token2`, `self.token1`
fn is_numbered_name(value: &str) -> bool {
    value
        .strip_suffix(|last: char| last.is_ascii_digit())
        .is_some_and(|name| name.to_lowercase().ends_with("token"))
}

fn is_secret_string(name: &str, form: Form, quote: &str, value: &str) -> bool {
    let is_label = value.contains(' ') && value.to_lowercase().contains(&name.to_lowercase());
    // In `"password: " + password + "!"` the string is the other way round.
    let is_between_strings = value.starts_with([' ', ',', ')']);
    let is_prose =
        quote == "`" || form == Form::Mention && !(quote == "'" && name.eq_ignore_ascii_case("password"));
    if is_prose { value::looks_random(value) } else { !is_label && !is_between_strings }
}

fn is_secret_word(text: &str, name: &str, form: Form, value: &Value<'_>) -> bool {
    let word = value.judged;
    let rest = &text[value.start + word.len()..];
    let is_variable = value::is_name(word)
        && (word.eq_ignore_ascii_case(name.trim_start_matches('-'))
            || word.contains('.')
            || rest.starts_with([',', ')']));
    match form {
        Form::Tight if names::is_capitals(name) || name.starts_with('-') => !word.starts_with("process.env."),
        Form::Tight => !is_variable,
        Form::Spaced if value::is_name(word) => {
            let ends_line = matches!(
                text.as_bytes().get(skip_blanks(text, text.len() - rest.len())),
                None | Some(b'\r' | b'\n' | b'#')
            );
            let names_secret = word.contains(|letter: char| letter == '_' || letter.is_ascii_uppercase())
                && (names::secrecy(word.trim_start_matches(['&', '*'])).is_some()
                    || word.starts_with("Secret")
                    || word.ends_with("String"));
            let is_type = is_one_of(word.trim_start_matches('&'), &NOT_PASSWORDS);
            (ends_line || word.len() >= 20) && word.len() >= 4 && !is_variable && !names_secret && !is_type
        }
        Form::Spaced => {
            word.len() >= 4
                && word.contains(|character: char| character.is_ascii_alphanumeric())
                && (word.is_ascii() || value::looks_random(word))
        }
        Form::Statement => {
            value::looks_random(word)
                && !is_algorithm(word)
                && !(word.len() == 40 && value::is_hexadecimal(word))
        }
        Form::Mention => {
            value::looks_random(word)
                && word.len() >= 8
                && !value::is_hexadecimal(word)
                && !is_algorithm(word)
                && !word.contains(['.', '='])
        }
    }
}

/// "The password is base64-encoded", "the secret is 32-byte".
fn is_algorithm(word: &str) -> bool {
    ["base64", "base32", "sha", "aes", "argon2", "pbkdf2", "utf", "md5", "oauth"]
        .iter()
        .any(|name| starts_with_any_case(word, name))
        || word.split_once('-').is_some_and(|(number, _)| number.parse::<u16>().is_ok())
}
