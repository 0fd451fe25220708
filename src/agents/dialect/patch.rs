//! What a patch of `apply_patch` does to each file.

use serde_json::Value;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Add,
    Update,
    Delete,
    /// The next change adds the file under its new name.
    MoveAway,
}

#[derive(Debug)]
pub struct Change<'a> {
    pub action: Action,
    pub path: &'a str,
    /// The lines of all its hunks as they were, and as they will be.
    pub old: String,
    pub new: String,
}

/// The text of the patch in the input of `apply_patch`.
pub fn text(input: &Value) -> &str {
    let places = [input, &input["command"], &input["input"], &input["patch"], &input["patchText"]];
    places.into_iter().find_map(Value::as_str).unwrap_or_default()
}

pub fn read(patch: &str) -> Vec<Change<'_>> {
    let mut changes: Vec<Change<'_>> = Vec::new();
    for line in patch.lines() {
        let header = line.strip_prefix("*** ").and_then(|header| header.split_once(':'));
        if let Some((verb, path)) = header {
            let action = match verb {
                "Add File" | "Move to" => Action::Add,
                "Update File" => Action::Update,
                "Delete File" => Action::Delete,
                _ => continue,
            };
            if let Some(moved) =
                changes.last_mut().filter(|last| verb == "Move to" && last.action == Action::Update)
            {
                moved.action = Action::MoveAway;
            }
            changes.push(Change { action, path: path.trim(), old: String::new(), new: String::new() });
        } else if let Some(change) = changes.last_mut() {
            let (mark, text) = line.split_at_checked(1).unwrap_or((" ", line));
            if matches!(mark, " " | "-") {
                change.old.extend([text, "\n"]);
            }
            if matches!(mark, " " | "+") {
                change.new.extend([text, "\n"]);
            }
        }
    }
    changes
}
