//! Applies a rule's rewrite to a call, in the agent's own input.

use super::{input::strings_mut, matching, rulebook::Active, scene::Scene, subject::Subjects};
use crate::{base::config::Rewrite, guard::shell::Command, protocol::ToolCall};

/// Each place is tried by reading the line again.
const PLACE_LIMIT: usize = 32;
const CANNOT: &str = "tenter could not rewrite this call, so make that change yourself.";

/// The rewritten call; `None` if the rewrite changes nothing.
pub fn apply(active: &Active<'_>, scene: &Scene, call: &ToolCall) -> Result<Option<ToolCall>, &'static str> {
    let Some(rewrite) = &active.rule.rewrite else { return Ok(None) };
    let replace_all = |text: &str| rewrite.from.0.replace_all(text, &rewrite.to).into_owned();
    let mut new = call.clone();
    if call.commands.is_empty() {
        let field = active.rule.matchers.iter().find_map(|matcher| matcher.field.as_deref());
        for text in strings_mut(&mut new.input, field) {
            let changed = replace_all(text);
            new.paths.iter_mut().filter(|file| *file == text).for_each(|file| file.clone_from(&changed));
            *text = changed;
        }
        return Ok((new != *call).then_some(new));
    }
    let names_commands = matching::all_hits(active, &Subjects::of(call, scene))
        .iter()
        .all(|hit| hit.subject.command.is_some());
    let places = call.commands.iter().flat_map(|line| rewrite.from.0.find_iter(line));
    if places.take(PLACE_LIMIT + 1).count() > PLACE_LIMIT {
        return Err(CANNOT);
    }
    let mut in_input = strings_mut(&mut new.input, None);
    for line in new.commands.iter_mut().filter(|line| rewrite.from.0.is_match(line)) {
        let changed =
            if names_commands { in_commands(active, rewrite, scene, call, line) } else { replace_all(line) };
        if changed != *line {
            // An agent may give the command as a list of words, which has no such string.
            let position = in_input.iter().position(|text| *text == line).ok_or(CANNOT)?;
            in_input.remove(position).clone_from(&changed);
            *line = changed;
        }
    }
    Ok((new != *call).then_some(new))
}

/// Replaces only where that changes a command that the rule matches, and so not in a message or a comment.
fn in_commands(active: &Active<'_>, rewrite: &Rewrite, scene: &Scene, call: &ToolCall, line: &str) -> String {
    let places: Vec<_> = rewrite.from.0.captures_iter(line).collect();
    let mut trial = call.clone();
    let mut matched_in = |line: String| -> Vec<Option<Command>> {
        trial.commands = vec![line];
        let subjects = Subjects::of(&trial, scene);
        matching::all_hits(active, &subjects).iter().map(|hit| hit.subject.command.clone()).collect()
    };
    let before = matched_in(line.to_owned());

    let mut changed = line.to_owned();
    for place in places.iter().rev() {
        let Some(range) = place.get(0).map(|whole| whole.range()) else { continue };
        let mut replacement = String::new();
        place.expand(&rewrite.to, &mut replacement);
        if matched_in([&line[..range.start], &replacement, &line[range.end..]].concat()) != before {
            changed.replace_range(range, &replacement);
        }
    }
    changed
}
