//! How far a command reaches: which files at its paths it takes, and what git's commands without paths take.

use std::path::Path;

use super::{
    Inquiry, Loss,
    earlier::{Earlier, is_created, real},
    files,
    git::{ANY, Repository, State, TRACKED},
    sum, throwaway,
};
use crate::{
    base::{config::Effect, text::is_one_of},
    guard::{
        pattern::name_matches,
        scene::Scene,
        shell::{
            Command, Host, MERGED_BRANCHES, UNKNOWN,
            options::{has, operands, values},
            path,
        },
        subject::Subject,
        target::{Target, below},
    },
};

#[derive(Default)]
pub struct Reach<'a> {
    pub states: &'static [State],
    pub is_recursive: bool,
    /// Its paths are git's, in which a `*` also stands for folders.
    pub is_by_git: bool,
    /// It puts back what is committed, so even one ordinary file's edits count.
    pub discards_edits: bool,
    /// Names that it is told to leave.
    excluded: Vec<&'a str>,
    /// It leaves alone the repositories that lie inside its paths.
    pub keeps_repositories: bool,
    /// The commit that it takes files from, if it names one.
    source: Option<&'a str>,
    /// The folder that it copies into, and the one that it copies from.
    copy: Option<(String, String)>,
    /// The copy deletes the files that its source lacks, rather than replacing those that its source has.
    prunes: bool,
}

/// `None` if the path is only a guess at what the command takes.
pub fn reach<'a>(subject: &'a Subject, target: &Target) -> Option<Reach<'a>> {
    let Some(command) = &subject.command else { return Some(Reach::all()) };
    let args = &command.args[..];
    Some(match command.program.as_str() {
        "git" if is_redirected(command) => return None,
        "git" => git_reach(args.first()?, &args[1..]),
        "rm" | "unlink" | "shred" => Reach { is_recursive: has(args, "-r|-R|--recursive"), ..Reach::all() },
        "cp" | "mv" | "install" | "ln" | "scp" | "rsync"
            if command.program != "mv" || target.effect == Effect::Overwrite =>
        {
            // Which files of the destination a glob of sources replaces is not worked out.
            if !path::is_plain(&target.path) {
                return None;
            }
            let mut sources = operands(args, "-e|--exclude|--include");
            sources.pop();
            let source = sources
                .iter()
                .rfind(|source| target.contents || path::name(source) == path::name(&target.path));
            Reach {
                excluded: values(args, "--exclude").collect(),
                copy: source
                    .filter(|_| Path::new(&target.path).is_dir())
                    .map(|source| (target.real_path().to_owned(), real(command, source))),
                prunes: target.effect == Effect::Delete,
                ..Reach::all()
            }
        }
        _ => Reach { is_recursive: target.effect == Effect::Delete, ..Reach::all() },
    })
}

fn git_reach<'a>(verb: &str, args: &'a [String]) -> Reach<'a> {
    let source = match (verb, args.iter().position(|arg| arg == "--")) {
        ("checkout", Some(separator)) => operands(&args[..separator], "").first().copied(),
        ("checkout", None) if let [first, _, ..] = operands(args, "")[..] => Some(first),
        _ => values(args, "-s|--source").next(),
    };
    let from_index =
        is_one_of(verb, "checkout|restore|checkout-index") && source.is_none() && !has(args, "-S|--staged");
    let states: &[State] = match verb {
        "clean" if has(args, "-X") => &[State::Ignored],
        "clean" if has(args, "-x") => &[State::Untracked, State::Ignored],
        "clean" => &[State::Untracked],
        // Without force, it refuses to lose anything.
        "rm" if !has(args, "-f|--force") => &[],
        _ if from_index => &[State::Edited],
        _ => TRACKED,
    };
    let excluded = if verb == "clean" { values(args, "-e|--exclude").collect() } else { Vec::new() };
    let forces: usize =
        args.iter().filter(|arg| arg.starts_with('-')).map(|arg| arg.matches('f').count()).sum();
    Reach {
        states,
        is_by_git: true,
        discards_edits: !is_one_of(verb, "clean|rm"),
        excluded,
        source,
        keeps_repositories: forces < 2,
        ..Reach::all()
    }
}

impl Reach<'_> {
    fn all() -> Self {
        Self { states: ANY, is_recursive: true, ..Self::default() }
    }

    /// The target as a glob without links, in which only `**` stands for folders.
    pub fn pattern(&self, scene: &Scene, target: &Target) -> Option<String> {
        let file = target.real_path();
        Some(match file.rsplit_once('/') {
            // `:/` is the top of the worktree.
            Some((folder, ":")) if self.is_by_git => Repository::around(scene, folder)?.top,
            Some((folder, name)) if self.is_by_git && name.contains('*') => format!("{folder}/**/{name}"),
            _ if self.is_by_git || !target.contents => file.to_owned(),
            _ => format!("{}/{}", file.trim_end_matches('/'), if target.is_deep { "**/*" } else { "*" }),
        })
    }

    pub fn spares(&self, file: &str) -> bool {
        let is_excluded =
            |names: &&str| file.split('/').any(|part| name_matches(names.trim_matches('/'), part));
        let original = self.copy.as_ref().and_then(|(to, from)| Some(Path::new(from).join(below(file, to)?)));
        self.excluded.iter().any(is_excluded) || original.is_some_and(|file| file.exists() == self.prunes)
    }

    /// Whether it copies one folder's files over another's.
    pub fn merges(&self) -> bool {
        self.copy.is_some()
    }

    /// Whether git has this file in the commit that it is told to take it from.
    pub fn brings_in(&self, scene: &Scene, file: &str) -> bool {
        let found = || {
            let (source, repository) = (revision(self.source?)?, Repository::around(scene, file)?);
            repository.ask(&["rev-parse", "--verify", &format!("{source}:{}", below(file, &repository.top)?)])
        };
        found().is_some()
    }
}

/// What a git command without paths would lose, wherever it may run.
pub fn of_command(inquiry: Inquiry<'_>, command: &Command) -> Option<Loss> {
    if command.host != Host::Local || is_redirected(command) {
        return None;
    }
    let folders = [&command.folder].into_iter().chain(&command.stranded);
    sum(folders.map(|folder| in_folder(inquiry, command, &real(command, folder))))
}

fn in_folder(inquiry: Inquiry<'_>, command: &Command, folder: &str) -> Option<Loss> {
    if throwaway::is_temporary(inquiry.scene, folder) {
        return Some(Loss::default());
    }
    // A new worktree has no edits, but shares its branches and its stash.
    if is_created(inquiry, folder, true)
        && !command.args.iter().any(|arg| is_one_of(arg, "branch|stash|update-ref"))
    {
        return Some(Loss::default());
    }
    let repository = Repository::around(inquiry.scene, folder).filter(|_| Path::new(folder).is_dir())?;
    let earlier = Earlier::of(inquiry, Some(&repository.top))?;
    let (verb, args) = command.args.split_first()?;
    let edits = || {
        let reach = Reach { states: TRACKED, ..git_reach("reset", &[]) };
        files::survey(inquiry, &reach, &repository.top, false)
    };
    let history = History { inquiry, repository: &repository, earlier: &earlier };
    let words = operands(args, "");
    match (verb.as_str(), &words[..]) {
        ("reset", [] | ["HEAD" | "@"]) | ("read-tree" | "checkout-index", _) => edits(),
        ("reset", [to, ..]) => sum([edits(), history.moved(earlier.head(), to)]),
        ("checkout" | "switch", [branch, start @ ..]) if has(args, "-B|-C|--force-create") => {
            let moved = history.moved(branch, start.first().unwrap_or(&"HEAD"));
            if has(args, "-f|--force|--discard-changes") { sum([edits(), moved]) } else { moved }
        }
        ("checkout" | "switch", _) => edits(),
        ("branch", [_, ..]) if words.iter().all(|word| *word == MERGED_BRANCHES) => Some(Loss::default()),
        ("branch", _) if earlier.has_committed && earlier.held.is_empty() => None,
        ("branch" | "update-ref", [_, ..]) if has(args, "-d|-D|--delete") => history.dropped(&words, &[]),
        ("branch", [old, new]) if has(args, "-M|-m|-C|-c") => history.moved(new, old),
        ("branch", [branch, start @ ..]) => history.moved(branch, start.first().unwrap_or(&"HEAD")),
        ("stash", ["drop", ..]) if earlier.has_applied_stash => Some(Loss::default()),
        ("stash", _) if !earlier.has_stashed() => {
            repository.ask(&["for-each-ref", "refs/stash"])?.is_empty().then(Loss::default)
        }
        ("worktree", ["remove", name]) => {
            let tops = worktrees_named(command, &repository, name)?;
            sum(tops.iter().map(|top| files::survey(inquiry, &Reach::all(), top, false)))
        }
        _ => None,
    }
}

struct History<'a> {
    inquiry: Inquiry<'a>,
    repository: &'a Repository<'a>,
    earlier: &'a Earlier,
}

impl History<'_> {
    fn moved(&self, branch: &str, to: &str) -> Option<Loss> {
        if self.earlier.has_committed {
            return None;
        }
        let head = self.earlier.head();
        let to = match to.strip_prefix("HEAD") {
            Some(rest) => format!("{head}{rest}"),
            None if to.starts_with("@{") => format!("{head}{to}"),
            None => to.to_owned(),
        };
        let name = self.repository.ask(&["rev-parse", "--symbolic-full-name", revision(branch)?, "--"])?;
        self.dropped(&[name.lines().next()?], &[&to])
    }

    /// The commits that only these branches hold, once those that the line has already deleted are gone.
    fn dropped(&self, branches: &[&str], kept: &[&str]) -> Option<Loss> {
        let full = |branch: &&str| match *branch {
            name if name == "HEAD" || name.starts_with("refs/") => name.to_owned(),
            name => format!("refs/heads/{name}"),
        };
        let before = self.inquiry.commands_before();
        let deletions = before.filter(|other| other.program == "git" && has(&other.args, "-d|-D|--delete"));
        let gone: Vec<&str> = deletions.flat_map(|other| operands(&other.args, "")).collect();
        let tips: Vec<String> = branches.iter().map(full).collect();
        let excluded: Vec<String> = branches
            .iter()
            .chain(&gone)
            .chain(&["refs/stash"])
            .map(|name| format!("--exclude={}", full(name)))
            .collect();

        let mut revisions: Vec<&str> = tips.iter().map(String::as_str).collect();
        revisions.push("--not");
        for held in kept.iter().copied().chain(self.earlier.held.iter().map(String::as_str)) {
            revisions.push(revision(held)?);
        }
        revisions.extend(excluded.iter().map(String::as_str).chain(["--glob=refs/*"]));
        Some(Loss { commits: self.repository.count(&revisions)?, ..Loss::default() })
    }
}

/// A word of the call must not become an option of git's.
fn revision(word: &str) -> Option<&str> {
    (!word.starts_with('-')).then_some(word)
}

/// git takes a worktree's path, or the last part of it. A computed name may be that of any linked worktree.
fn worktrees_named(command: &Command, repository: &Repository<'_>, name: &str) -> Option<Vec<String>> {
    let path = real(command, name);
    if name.contains('*') || Path::new(&path).exists() {
        return Some(vec![path]);
    }
    let list = repository.ask(&["worktree", "list", "--porcelain"])?;
    let linked = list.lines().filter_map(|line| line.strip_prefix("worktree ")).skip(1);
    Some(linked.filter(|top| name == UNKNOWN || Path::new(top).ends_with(name)).map(str::to_owned).collect())
}

/// Whether git is told to use another repository than that of its folder.
fn is_redirected(command: &Command) -> bool {
    let mut names = command.env.iter().filter_map(|pair| pair.split('=').next());
    names.any(|name| is_one_of(name, "GIT_DIR|GIT_WORK_TREE|GIT_INDEX_FILE"))
}
