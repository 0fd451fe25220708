//! Turns shell text into the commands that would run. It runs nothing.
//!
//! `mask` takes quoting and substitutions out, `syntax` has brush-parser parse the rest, `walk` follows every
//! branch of the tree, `expand` gives words their values, and `run` follows a command into what it starts.
//! Globs are never expanded: a word such as `./**/*.o` stands for all the files that it would name.

mod budget;
mod expand;
mod find;
mod mask;
pub mod options;
mod output;
pub mod path;
mod run;
mod syntax;
mod walk;
mod wrappers;

use std::rc::Rc;

/// Stands in a word for text that is known only once the command runs.
pub const UNKNOWN: &str = "\u{fffc}";
/// Stands in a word for a variable that nothing is known to set, and so may be empty.
pub const UNSET: &str = "\u{fffb}";

/// The values of a variable, or what flows through a pipe.
pub type Lines = Rc<[String]>;

/// Where a command line starts. All paths are absolute.
#[derive(Debug, Clone, Copy)]
pub struct Start<'a> {
    pub folder: &'a str,
    pub project: &'a str,
    pub home: &'a str,
}

/// What a command line would run.
#[derive(Debug, Default)]
pub struct Script {
    /// Both a wrapper and what it wraps are listed.
    pub commands: Vec<Command>,
    /// Why the list may be incomplete.
    pub gap: Option<Gap>,
}

/// One program with its arguments. A redirection is a command named `>`, `>>` or `<`.
#[derive(Debug, Clone, PartialEq)]
pub struct Command {
    /// Without its folder.
    pub program: String,
    pub args: Vec<String>,
    /// `NAME=value` for each variable that the line exports to it.
    pub env: Vec<String>,
    pub input: Lines,
    pub folder: String,
    /// Where it runs instead, if a `cd` before it fails.
    pub stranded: Option<String>,
    pub host: Host,
}

/// Whose files a command sees.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Host {
    Local,
    Remote,
    Container,
}

/// Why a command line was not read in full.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Gap {
    /// It is not valid bash. Whatever looks like a command in it is still listed.
    Syntax,
    /// Reading stopped at a limit of size, nesting or work.
    TooComplex,
}

/// Reads a command line, in time and memory that are bounded by its length.
pub fn read(text: &str, start: Start<'_>) -> Script {
    walk::Reader::new(start, text.len()).read(text)
}

/// A word or path as people should see it.
pub fn display(word: &str) -> String {
    word.replace(UNKNOWN, "…").replace(UNSET, "$…")
}

fn unknown() -> Lines {
    Rc::new([UNKNOWN.to_owned()])
}
