//! What common programs do to the paths that they are given.

use std::path::Path;

use crate::{
    base::{
        config::Effect::{self, Delete, Discard, Edit, Move, Overwrite, Permit, Read},
        text::is_one_of,
    },
    guard::{
        shell::{
            Command, Host,
            options::{has, operands, values},
            path,
        },
        tools,
    },
};

/// The options of rsync and scp that take a value.
const REMOTE_COPY_OPTIONS: &str = "-e|-f|--exclude|--include|--exclude-from|--filter";

/// The words that name what a command changes.
pub fn changed(command: &Command) -> Vec<(Effect, String)> {
    let args = &command.args[..];
    match command.program.as_str() {
        ">" => all(Overwrite, args),
        ">>" => all(Edit, args),
        "rm" | "unlink" | "rimraf" | "del-cli" | "srm" => all(Delete, operands(args, "")),
        "shred" => all(Delete, operands(args, "-n|-s")),
        "truncate" => all(Overwrite, operands(args, "-s|-r|--size")),
        "touch" => all(Edit, operands(args, "-d|-r|-t")),
        "tee" => all(if has(args, "-a|--append") { Edit } else { Overwrite }, operands(args, "")),
        "sed" | "perl" if edits_in_place(args) => all(Edit, files_after_script(args)),
        "dd" => all(Overwrite, args.iter().filter_map(|arg| arg.strip_prefix("of="))),
        "curl" | "pandoc" | "gpg" => all(Overwrite, values(args, "-o|--output")),
        "wget" => all(Overwrite, values(args, "-O|--output-document")),
        "ssh-keygen" if has(args, "-t") => {
            all(Overwrite, values(args, "-f").filter(|key| exists(command, key)))
        }
        "chmod" | "chown" | "chgrp" => permit(args),
        "cp" | "mv" | "install" | "scp" => copy(command),
        "tar" => all(Overwrite, archive(command)),
        "pg_dump" => all(Overwrite, values(args, "-f|--file")),
        "sqlite3" if args.iter().any(|arg| arg.starts_with(".restore")) => {
            all(Overwrite, operands(args, "").first())
        }
        "ln" if has(args, "-f|--force") => copy(command),
        "rsync" if has(args, "-n") => Vec::new(),
        "rsync" => [pruned(args), copy(command)].concat(),
        "git" => git(command),
        "sort" => all(Edit, values(args, "-o|--output")),
        "openssl" => all(Overwrite, values(args, "-out|-keyout")),
        "vercel" if let ["env", "pull", file @ ..] = &operands(args, "--environment")[..] => {
            all(Overwrite, [file.first().unwrap_or(&".env.local")])
        }
        "apply_patch" => {
            args.iter().chain(command.input.iter()).flat_map(|patch| tools::patched(patch)).collect()
        }
        _ => scaffolded(command),
    }
}

/// The paths whose edits go because what this git command prints is put in their place, by the commands beside it.
pub fn restored(commands: &[Command], position: usize) -> Vec<(Effect, String)> {
    let command = &commands[position];
    let Some((verb, args)) = command.args.split_first().filter(|_| command.program == "git") else {
        return Vec::new();
    };
    let words = operands(args, "-o|--format");
    let redirection = commands[..position].last().filter(|before| before.program == ">");
    let next = commands.get(position + 1).filter(|next| !next.input.is_empty());
    let applies = |next: &Command| {
        next.program == "patch"
            || (next.program == "git" && next.args.first().is_some_and(|verb| verb == "apply"))
    };
    match (verb.as_str(), redirection, next) {
        ("show" | "cat-file", ..) if !words.iter().any(|word| word.contains(':')) => Vec::new(),
        ("show" | "cat-file", Some(redirection), _) => {
            // It may go by way of another file.
            let copy = commands.get(position + 1).filter(|next| is_one_of(&next.program, "cp|mv"));
            let onward =
                copy.and_then(|copy| copy.args.strip_prefix(&redirection.args[..])).unwrap_or_default();
            all(Discard, redirection.args.iter().chain(onward))
        }
        ("show" | "cat-file", _, Some(next)) if next.program == "tee" => {
            all(Discard, operands(&next.args, ""))
        }
        ("diff", None, Some(next))
            if applies(next)
                && has(&next.args, "-R|--reverse") != has(args, "-R")
                && !has(&next.args, "--check|--cached") =>
        {
            let (paths, revisions): (Vec<_>, Vec<_>) =
                words.into_iter().partition(|word| exists(command, word));
            // To undo a commit discards nothing.
            match &paths[..] {
                _ if revisions.len() > 1 || revisions.iter().any(|revision| revision.contains("..")) => {
                    Vec::new()
                }
                [] => all(Discard, [":/"]),
                _ => all(Discard, paths),
            }
        }
        ("archive", None, Some(next))
            if extracts(next) && !has(&next.args, "-C|--directory") && next.folder == command.folder =>
        {
            all(Discard, words.get(1..).filter(|paths| !paths.is_empty()).unwrap_or(&["."]))
        }
        _ => Vec::new(),
    }
}

/// The file that tar is told to create.
pub fn archive(command: &Command) -> Option<&str> {
    let args = &command.args[..];
    match args {
        [letters, file, ..] if letters.starts_with('c') && letters.contains('f') => Some(file),
        _ => values(args, "-f|--file").next().filter(|_| has(args, "-c|--create")),
    }
}

fn extracts(command: &Command) -> bool {
    let is_old_style = command.args.first().is_some_and(|first| first.starts_with('x'));
    command.program == "tar" && (is_old_style || has(&command.args, "-x|--extract"))
}

/// A program that starts a project, and is told to replace what is in its folder.
fn scaffolded(command: &Command) -> Vec<(Effect, String)> {
    let Command { program, args, .. } = command;
    if !args.iter().any(|arg| is_one_of(arg, "--overwrite|--force|-f") || arg.starts_with("--overwrite=")) {
        return Vec::new();
    }
    let words = operands(args, "-t|--template");
    let folders = match &words[..] {
        _ if program.starts_with("create-") || is_one_of(program, "degit|tiged|giget") => &words[..],
        ["create" | "init", _, folders @ ..] if is_one_of(program, "npm|pnpm|yarn|bun") => folders,
        ["create" | "new" | "init", folders @ ..]
            if is_one_of(program, "vue|cli|sv|nuxi|nuxt|ng|rails|laravel") =>
        {
            folders
        }
        _ => &[],
    };
    let folder = folders.iter().find(|word| exists(command, word));
    all(Overwrite, folder.map(|folder| format!("{folder}/**")))
}

/// The words that may name a path at all.
pub fn named(command: &Command) -> Vec<(Effect, String)> {
    let args = &command.args[..];
    match command.program.as_str() {
        "echo" | "printf" => Vec::new(),
        "grep" | "egrep" | "rg" | "sed" | "awk" | "jq" => all(Read, files_after_script(args)),
        "git" | "gh" => all(Read, operands(args, "-m|--message|--title|--body|--grep").into_iter().skip(1)),
        _ => {
            let attached = args.iter().filter_map(|arg| Some(arg.split_once('=')?.1));
            all(Read, operands(args, "").into_iter().chain(attached))
        }
    }
}

fn all(effect: Effect, words: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<(Effect, String)> {
    words.into_iter().map(|word| (effect, word.as_ref().to_owned())).collect()
}

fn edits_in_place(args: &[String]) -> bool {
    has(args, "-i|--in-place") || args.iter().any(|arg| arg.starts_with("-i.") || arg.starts_with("-pi."))
}

/// The first operand is a script or a pattern, unless `-e` gives that.
fn files_after_script(args: &[String]) -> Vec<&str> {
    let words = operands(args, "-e|-f|-A|-B|-C|-g").into_iter().filter(|word| !word.is_empty());
    words.skip(usize::from(!has(args, "-e|-f"))).collect()
}

fn permit(args: &[String]) -> Vec<(Effect, String)> {
    // A mode such as `-x` looks like an option.
    let has_mode_operand =
        !args.iter().any(|arg| is_one_of(arg, "-x|-w|-r|-rwx") || arg.starts_with("--reference"));
    let suffix = if has(args, "-R|--recursive") { "/**" } else { "" };
    let files = operands(args, "").into_iter().skip(usize::from(has_mode_operand));
    all(Permit, files.map(|file| format!("{file}{suffix}")))
}

fn copy(command: &Command) -> Vec<(Effect, String)> {
    let args = &command.args[..];
    let is_remote_copy = is_one_of(&command.program, "rsync|scp");
    let mut sources = operands(
        args,
        if is_remote_copy { REMOTE_COPY_OPTIONS } else { "-t|-m|-o|-g|-S|--target-directory" },
    );
    let folder = values(args, "-t|--target-directory").next().filter(|_| !is_remote_copy);
    let Some(destination) = folder.or_else(|| sources.pop()) else { return Vec::new() };
    // What it replaces on another machine can't be known, and rsync's `folder/` names no file.
    if is_remote_copy && destination.contains(':') {
        return Vec::new();
    }
    sources.retain(|source| command.program != "rsync" || !source.ends_with('/'));
    let is_folder = folder.is_some()
        || sources.len() > 1
        || destination.ends_with('/')
        || Path::new(&path::resolve(&command.folder, destination)).is_dir();
    let mut effects = match destination {
        _ if command.program != "mv" => Vec::new(),
        "/dev/null" => all(Delete, &sources),
        _ => all(Move, &sources),
    };
    if !has(args, "-n|--no-clobber|-b|--backup|--ignore-existing") && destination.len() < 4096 {
        let file = |source: &&str| {
            if is_folder { format!("{destination}/{}", path::name(source)) } else { destination.to_owned() }
        };
        let files =
            sources.iter().filter(|source| !is_folder || !is_one_of(path::name(source), "*|.")).map(file);
        effects.extend(all(Overwrite, files));
    }
    effects
}

/// With `--delete`, what the source lacks is removed from the destination.
fn pruned(args: &[String]) -> Vec<(Effect, String)> {
    let deletes = args.iter().any(|arg| arg == "--del" || arg.starts_with("--delete"));
    match operands(args, REMOTE_COPY_OPTIONS)[..] {
        [.., source, destination] if deletes => {
            let is_contents = source.ends_with('/') || source == ".";
            let slash = if destination.ends_with(':') { "" } else { "/" };
            all(
                Delete,
                [format!("{destination}{slash}{}", if is_contents { "**" } else { path::name(source) })],
            )
        }
        _ => Vec::new(),
    }
}

fn git(command: &Command) -> Vec<(Effect, String)> {
    let Some((verb, args)) = command.args.split_first() else { return Vec::new() };
    let words = || operands(args, "-b|-B|-s|-e|--source|--exclude|--orphan|--conflict");
    match verb.as_str() {
        "rm" if !has(args, "--cached|-n") => all(Delete, words()),
        "clean" if words().is_empty() => all(Discard, ["."]),
        "clean" | "restore" | "checkout-index" => all(Discard, words()),
        "checkout" => match (args.iter().position(|arg| arg == "--"), &words()[..]) {
            (Some(separator), _) => all(Discard, &args[separator + 1..]),
            _ if has(args, "-b|-B|-t|--track|--orphan|--detach") => Vec::new(),
            (None, [first, rest @ ..]) if !names_files(command, first) => all(Discard, rest),
            (None, files) => all(Discard, files),
        },
        _ => Vec::new(),
    }
}

/// Whether a word after `git checkout` is a path rather than a branch.
fn names_files(command: &Command, word: &str) -> bool {
    let extension = Path::new(word).extension().and_then(|extension| extension.to_str()).unwrap_or_default();
    let is_file_name =
        (2..=4).contains(&extension.len()) && extension.bytes().all(|byte| byte.is_ascii_lowercase());
    let is_branch = || exists(command, &format!(".git/refs/heads/{word}"));
    word.contains('*')
        || word.ends_with('/')
        || word.starts_with('.')
        || ((is_file_name || exists(command, word)) && !is_branch())
}

fn exists(command: &Command, word: &str) -> bool {
    command.host == Host::Local && Path::new(&path::resolve(&command.folder, word)).exists()
}
