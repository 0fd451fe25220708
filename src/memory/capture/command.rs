//! What a command line is for, as far as lessons need to know. Its words are enough for that.

use crate::base::text::{head, is_one_of};

/// Programs that only look at things.
const LOOKERS: &str = "ls ll cat bat head tail less more grep egrep rg ag find fd tree pwd echo printf which \
    whereis type command file stat wc du df ps pgrep lsof ss netstat printenv whoami id uname date sleep true \
    test [ diff cmp jq sort uniq cut tr awk sed nl man cd readlink realpath env";
/// Subcommands that only look at things.
const LOOKING_VERBS: &str = "status log logs diff show ls list ps info view version help blame grep freeze \
    inspect describe rev-parse ls-files why outdated --help --version -V";
/// Programs that may take an error out of what is piped to them.
const FILTERS: &str = "grep egrep rg sed awk wc";
const INSTALL_VERBS: &str = "install i add get uninstall remove";
const FILE_TOOLS: &str = "rm mv cp touch mkdir chmod chown ln kill vim nano code open";
/// Programs that stand in for one another.
const FAMILIES: [&str; 5] =
    ["npm pnpm yarn bun", "npx pnpx bunx", "node tsx ts-node bun deno", "sh bash zsh", "docker podman"];
/// Names that projects give to the same script or target.
const TARGETS: [&str; 5] =
    ["build compile bundle", "test check spec", "dev start serve", "fmt format", "typecheck type-check tsc"];

pub struct Command<'a> {
    pub line: &'a str,
    /// The words of each command in a list, without what it is piped to and its redirections.
    pub parts: Vec<Vec<&'a str>>,
}

impl<'a> Command<'a> {
    pub fn new(line: &'a str) -> Self {
        let parts = line.split(['\n', ';']).flat_map(|part| part.split("&&")).map(|part| {
            let words = part.split('|').next().unwrap_or_default().split_whitespace();
            let words =
                words.take_while(|word| !word.trim_start_matches(['1', '2', '&']).starts_with(['>', '<']));
            words.map(|word| word.trim_matches(['"', '\'', '(', ')'])).collect::<Vec<_>>()
        });
        Self { line, parts: parts.filter(|words| !words.is_empty()).collect() }
    }

    /// The program that does its work.
    pub fn program(&self) -> &'a str {
        self.core().first().copied().unwrap_or_default()
    }

    pub fn only_looks(&self) -> bool {
        !self.edits() && self.parts.iter().all(|words| looks(words))
    }

    /// Whether it changes a file's text, as an editing tool would.
    pub fn edits(&self) -> bool {
        let writes =
            self.line.replace("2>", "").replace("> /dev/", "").contains(" > ") || self.line.contains(">>");
        self.parts.iter().any(|words| match words[0] {
            "apply_patch" | "patch" => true,
            "sed" | "perl" => words.iter().any(|word| word.starts_with("-i") || word.starts_with("-pi")),
            "cat" | "echo" | "printf" => writes || self.line.contains("| tee"),
            _ => false,
        })
    }

    /// The files that a line plainly writes: by `>`, `tee` or `sed -i`. None after a `cd`.
    pub fn written_files(line: &'a str) -> Vec<&'a str> {
        // Later lines may be a document.
        let command = Self::new(head(line, 4096).lines().next().unwrap_or_default());
        if !command.edits() || command.parts.iter().any(|words| words[0] == "cd") {
            return Vec::new();
        }
        let words: Vec<_> = command.line.split_whitespace().collect();
        let is_quoted = |at: usize| words[..at].concat().matches(['"', '\'']).count() % 2 == 1;
        let redirects = (1..words.len()).filter(|&at| is_one_of(words[at - 1], "> >> tee") && !is_quoted(at));
        let edits_in_place =
            |words: &&Vec<&str>| words[0] == "sed" && words.iter().any(|word| word.starts_with("-i"));
        let in_place = command.parts.iter().filter(edits_in_place).filter_map(|words| words.last().copied());
        let is_plain_path = |file: &&str| {
            !file.starts_with(['-', '~'])
                && !file.starts_with("/dev/")
                && !file.starts_with("s/")
                && file.chars().all(|character| character.is_alphanumeric() || "./_-".contains(character))
        };
        redirects
            .map(|at| words[at].trim_matches(['"', '\'', ';']))
            .chain(in_place)
            .filter(is_plain_path)
            .collect()
    }

    /// Whether its exit status may be another command's.
    pub fn hides_status(&self) -> bool {
        self.line.contains(['|', ';'])
    }

    /// Whether it would seem to work whatever happened.
    pub fn ignores_failure(&self) -> bool {
        let filters =
            |stage: &str| stage.split_whitespace().next().is_some_and(|name| is_one_of(name, FILTERS));
        let line = self.line.replace("> /", ">/");
        line.contains("||")
            || line.trim_end().ends_with('&')
            || ["2>/dev/null", "&>/dev/null", ">/dev/null 2>&1"].iter().any(|sink| line.contains(sink))
            || line.split('|').skip(1).any(filters)
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        self.parts == other.parts
    }

    /// Whether this is another way to do what `failed` tried, given its error in lower case.
    pub fn corrects(&self, failed: &Self, error: &str) -> bool {
        let (old, new) = (failed.core(), self.core());
        let installs = |words: &[&str]| words.iter().any(|word| is_one_of(word, INSTALL_VERBS));
        if old.is_empty() || (installs(&new) && !installs(&old)) {
            return false;
        }
        if new.is_empty() || (is_one_of(new[0], FILE_TOOLS) && new[0] != old[0]) {
            return false;
        }
        let names = |word: &str| error.contains(&word.to_lowercase());
        if let Some(start) = new.windows(old.len()).position(|window| window == old) {
            // `make clean` is not a better `make`, unless that asked for more words.
            let asked = ["usage", "required", "missing", "specif", "upstream"]
                .iter()
                .any(|word| error.contains(word));
            let is_extended = start + old.len() < new.len();
            return self.differs_in_substance(failed)
                && (!is_extended || asked || self.flags() > failed.flags());
        }
        if old.join(" ").replace('-', " ") == new.join(" ").replace('-', " ") {
            return true;
        }
        let shared_start = old.iter().zip(&new).take_while(|(one, other)| one == other).count();
        let (old_rest, new_rest) = (&old[shared_start..], &new[shared_start..]);
        let shared_end =
            old_rest.iter().rev().zip(new_rest.iter().rev()).take_while(|(one, other)| one == other).count();
        match (&old_rest[..old_rest.len() - shared_end], &new_rest[..new_rest.len() - shared_end]) {
            ([was], [.., is]) if shared_start == 0 => {
                resembles(was, is) || (shared_end > 0 && (are_kin(&FAMILIES, was, is) || names(was)))
            }
            ([was], [is]) => {
                let is_missing =
                    ["missing script", "no rule to make"].iter().any(|sign| error.contains(sign));
                let is_renamed = resembles(was, is) || (is_missing && are_kin(&TARGETS, was, is));
                (is_renamed && names(was)) || is_module_of(was, is)
            }
            ([], [_]) => shared_end > 0,
            _ => false,
        }
    }

    /// The words of its last real command, without flags and variables.
    pub fn core(&self) -> Vec<&'a str> {
        let part = self.parts.iter().rfind(|words| !looks(words)).or(self.parts.last());
        part.into_iter()
            .flatten()
            .copied()
            .filter(|word| !word.starts_with('-') && !word.contains('='))
            .collect()
    }

    /// More or less output repairs nothing, and nor does a look beforehand.
    fn differs_in_substance(&self, other: &Self) -> bool {
        let substance = |command: &Self| -> Vec<&'a str> {
            let acting = command
                .parts
                .iter()
                .filter(|words| words[0] == "cd" || !looks(words) || command.only_looks());
            acting
                .flatten()
                .copied()
                .filter(|word| !is_one_of(word, "-v -vv -q -s --verbose --quiet --silent --debug time"))
                .collect()
        };
        substance(self) != substance(other)
    }

    fn flags(&self) -> usize {
        self.parts.iter().flatten().filter(|word| word.starts_with('-')).count()
    }
}

pub fn looks(words: &[&str]) -> bool {
    let wraps = words[0] == "env" && words.len() > 1;
    (is_one_of(words[0], LOOKERS) && !wraps)
        || words.iter().skip(1).take(2).any(|word| is_one_of(word, LOOKING_VERBS))
        || words.last() == Some(&"--help")
}

fn are_kin(families: &[&str], one: &str, other: &str) -> bool {
    families.iter().any(|family| is_one_of(one, family) && is_one_of(other, family))
}

/// Whether `python -m MODULE` runs this file.
fn is_module_of(file: &str, module: &str) -> bool {
    let path = file.strip_suffix(".py").map(|path| format!(".{}", path.replace('/', ".")));
    path.is_some_and(|path| format!(".{module}").ends_with(&path))
}

/// A longer form of the word, or the same but for a slip.
fn resembles(one: &str, other: &str) -> bool {
    let is_part = one.len().min(other.len()) > 2 && (one.contains(other) || other.contains(one));
    is_part || crate::base::diff::likeness(one, other) >= 0.8
}
