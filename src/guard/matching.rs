//! Holds one rule against the subjects of a call.

use std::path::Path;

use super::{
    input::leaves,
    loss,
    pattern::{args_match, name_matches, statement_matches},
    rulebook::Active,
    scene::Scene,
    statements,
    subject::{Subject, Subjects},
    target::Target,
};
use crate::{
    base::config::{Effect, Glob, Matcher},
    guard::shell::{Command, Host, options},
    protocol::ToolCall,
};

pub struct Hit<'a> {
    pub subject: &'a Subject,
    pub target: Option<&'a Target>,
}

/// The first match in each command line.
pub fn hits<'a>(active: &Active<'_>, subjects: &'a Subjects<'_>) -> Vec<Hit<'a>> {
    let mut hits = all_hits(active, subjects);
    hits.sort_by_key(|hit| hit.subject.line);
    hits.dedup_by_key(|hit| hit.subject.line);
    hits
}

pub fn all_hits<'a>(active: &Active<'_>, subjects: &'a Subjects<'_>) -> Vec<Hit<'a>> {
    let Subjects { call, scene, all } = subjects;
    let mut hits = Vec::new();
    let mut exceptions: Option<Vec<&Matcher>> = None;
    for matcher in active.rule.matchers.iter().filter(|matcher| fits_call(matcher, call)) {
        // A matcher about nothing but the call matches it once, not once for each command.
        let is_about_parts = asks_for_command(matcher)
            || asks_for_path(matcher)
            || matcher.unreadable.is_some()
            || matcher.loses.is_some();
        for subject in all.iter().take(if is_about_parts { all.len() } else { 1 }) {
            if !fits_subject(matcher, subject) {
                continue;
            }
            let exceptions = exceptions.get_or_insert_with(|| {
                active.exceptions().filter(|exception| fits_call(exception, call)).collect()
            });
            let exceptions: Vec<_> =
                exceptions.iter().filter(|exception| fits_subject(exception, subject)).collect();
            // The disk is asked last, and only about what is not excepted anyway.
            let fits_loss = |matcher: &Matcher, target| {
                matcher.loses.is_none_or(|wanted| {
                    loss::of(subjects, subject, target).is_some_and(|loss| loss.is_nothing() != wanted)
                })
            };
            let stands = |target: Option<&'a Target>| {
                let fits = |exception: &Matcher| match target {
                    Some(target) => fits_target(exception, scene, target, false),
                    None => fits_whole_subject(exception, scene, subject),
                };
                let fitting = || exceptions.iter().filter(|exception| fits(exception));
                fitting().all(|exception| exception.loses.is_some())
                    && fits_loss(matcher, target)
                    && !fitting().any(|exception| fits_loss(exception, target))
            };
            if asks_for_path(matcher) {
                let targets =
                    targets(matcher, subject).filter(|target| fits_target(matcher, scene, target, true));
                hits.extend(
                    targets.map(Some).find(|target| stands(*target)).map(|target| Hit { subject, target }),
                );
            } else if stands(None) {
                hits.push(Hit { subject, target: None });
            }
        }
    }
    hits
}

fn asks_for_command(matcher: &Matcher) -> bool {
    [&matcher.program, &matcher.args, &matcher.env, &matcher.statement].iter().any(|list| !list.is_empty())
}

fn asks_for_path(matcher: &Matcher) -> bool {
    !matcher.effect.is_empty()
        || !matcher.place.is_empty()
        || !matcher.paths.is_empty()
        || matcher.exists.is_some()
}

/// A condition that is left out holds.
fn any(list: &[Glob], mut holds: impl FnMut(&str) -> bool) -> bool {
    list.is_empty() || list.iter().any(|entry| holds(&entry.0))
}

fn fits_call(matcher: &Matcher, call: &ToolCall) -> bool {
    any(&matcher.tool, |names| name_matches(names, &call.name) || name_matches(names, call.kind.name()))
        && (matcher.input.is_none() && matcher.field.is_none() || {
            let holds = |text: &str| matcher.input.as_ref().is_none_or(|regex| regex.0.is_match(text));
            leaves(&call.input, matcher.field.as_deref())
                .iter()
                .any(|leaf| leaf.as_str().map_or_else(|| holds(&leaf.to_string()), holds))
        })
}

fn fits_subject(matcher: &Matcher, subject: &Subject) -> bool {
    let fits_command = |command: &Command| {
        any(&matcher.program, |names| name_matches(names, &command.program))
            && any(&matcher.args, |pattern| args_match(pattern, &command.args))
            && any(&matcher.env, |pairs| command.env.iter().any(|pair| name_matches(pairs, pair)))
            && (matcher.statement.is_empty() || has_statement(command, &matcher.statement))
    };
    matcher.unreadable.is_none_or(|why| subject.unreadable == Some(why))
        && (!asks_for_command(matcher) || subject.command.as_ref().is_some_and(fits_command))
}

fn has_statement(command: &Command, patterns: &[Glob]) -> bool {
    let input = command.input.join("\n");
    let args = command.args.iter().map(|arg| match arg.split_once('=') {
        Some((name, value)) if name.starts_with("--") && !name.contains(' ') => value,
        // As in `-e"DROP …"`.
        _ if options::is_option(arg) && !arg.starts_with("--") => arg.get(2..).unwrap_or_default(),
        _ => arg,
    });
    args.chain([input.as_str()])
        .flat_map(statements::split)
        .any(|words| patterns.iter().any(|pattern| statement_matches(&pattern.0, &words)))
}

fn targets<'a>(matcher: &Matcher, subject: &'a Subject) -> impl Iterator<Item = &'a Target> {
    let wants_named = matcher.effect.is_empty() || matcher.effect.contains(&Effect::Read);
    subject.changed.iter().chain(if wants_named { subject.named() } else { &[] })
}

/// An exception by path to a rule that names none: it must cover all that the command changes; or if nothing
/// is known to change, its folder or a path that it names.
fn fits_whole_subject(exception: &Matcher, scene: &Scene, subject: &Subject) -> bool {
    let fits = |target: &Target| fits_target(exception, scene, target, false);
    let in_folder = |command: &Command| fits(&Target::new(Effect::Read, command.host, &command.folder, "."));
    match &subject.changed[..] {
        _ if !asks_for_path(exception) => true,
        [] => subject.command.as_ref().is_some_and(in_folder) || subject.named().iter().any(fits),
        changed => changed.iter().all(fits),
    }
}

/// With `overlaps`, it is enough that the target includes some of `paths`.
fn fits_target(matcher: &Matcher, scene: &Scene, target: &Target, overlaps: bool) -> bool {
    (matcher.effect.is_empty() || matcher.effect.contains(&target.effect))
        && (matcher.place.is_empty() || matcher.place.contains(&scene.place(target)))
        && any(&matcher.paths, |globs| globs.split('|').any(|glob| target.fits(glob, scene, overlaps)))
        && matcher
            .exists
            .is_none_or(|wanted| wanted == (target.host == Host::Local && Path::new(&target.path).exists()))
}
