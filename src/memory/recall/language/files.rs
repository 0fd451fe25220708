//! The files that a text names.

use crate::base::text::head;

/// The words of a text that look like a file's name or path.
pub fn files_named(text: &str) -> Vec<&str> {
    let pieces = head(text, 4000)
        .split(|character: char| character.is_whitespace() || "`'\"*,;:?!<>(){}#".contains(character));
    let paths =
        pieces.map(|piece| piece.trim_start_matches('@').trim_start_matches("./").trim_end_matches('.'));
    let is_file = |path: &&str| {
        let name = path.rsplit('/').next().unwrap_or(path);
        let has_extension = name.rsplit_once('.').is_some_and(|(stem, extension)| {
            stem.len() != 1
                && extension.starts_with(|first: char| first.is_ascii_lowercase())
                && extension.chars().all(|it| it.is_ascii_alphanumeric())
        });
        !path.starts_with("//")
            && (has_extension || (name.ends_with("file") && name.starts_with(char::is_uppercase)))
    };
    paths.filter(is_file).collect()
}
