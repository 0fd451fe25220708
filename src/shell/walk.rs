//! Follows every branch of a syntax tree, keeping track of the folder, the variables and the pipes.

use std::{collections::BTreeMap, rc::Rc};

use brush_parser::ast::{
    self, AndOr, CompoundCommand, CompoundList, IoFileRedirectKind, IoFileRedirectTarget,
};

use super::{
    Command, Gap, Host, Lines, Script, Start,
    budget::{Budget, DEPTH_LIMIT},
    mask::Masks,
    path, syntax, unknown,
};

/// What something prints, or why reading stops.
pub type Printed = Result<Lines, Gap>;

pub struct Reader<'a> {
    pub start: Start<'a>,
    pub masks: Masks,
    pub budget: Budget,
    pub shell: Shell,
    pub functions: BTreeMap<String, Rc<ast::FunctionBody>>,
    /// The functions that are running.
    pub calls: Vec<String>,
    /// What the line itself wrote to files, which it may go on to run.
    pub files: BTreeMap<String, Lines>,
    pub script: Script,
    depth: usize,
}

/// What a subshell inherits, and can't change for its parent.
#[derive(Clone)]
pub struct Shell {
    pub folder: String,
    /// The folder before a `cd` that is likely to fail.
    pub before_doubtful_cd: Option<String>,
    pub stranded: Option<String>,
    pub variables: BTreeMap<String, Lines>,
    pub env: Vec<String>,
    pub host: Host,
}

impl<'a> Reader<'a> {
    pub fn new(start: Start<'a>, text_length: usize) -> Self {
        Self {
            start,
            masks: Masks::default(),
            budget: Budget::new(text_length),
            shell: Shell {
                folder: start.folder.to_owned(),
                before_doubtful_cd: None,
                stranded: None,
                variables: BTreeMap::new(),
                env: Vec::new(),
                host: Host::Local,
            },
            functions: BTreeMap::new(),
            calls: Vec::new(),
            files: BTreeMap::new(),
            script: Script::default(),
            depth: 0,
        }
    }

    pub fn read(mut self, text: &str) -> Script {
        if let Err(gap) = self.text(text, &Lines::default()) {
            self.script.gap = Some(gap);
        }
        self.script
    }

    /// Follows shell text. If a quote in it never ends, each line is taken alone, at worst without quotes.
    pub fn text(&mut self, text: &str, input: &Lines) -> Printed {
        self.budget.spend(1, text.len())?;
        match self.masks.mask(text) {
            Err(Gap::Syntax) => self.script.gap = Some(Gap::Syntax),
            flat => return self.masked(&flat?, input),
        }
        for line in text.lines() {
            let flat = match self.masks.mask(line) {
                Err(Gap::Syntax) => {
                    let bare = line.replace(['\'', '"', '<'], " ").replace(['`', '(', '{'], ";");
                    self.masks.mask(&bare).map_err(|_| Gap::TooComplex)?
                }
                flat => flat?,
            };
            self.masked(&flat, input)?;
        }
        Ok(unknown())
    }

    pub fn masked(&mut self, flat: &str, input: &Lines) -> Printed {
        let lists = match syntax::parse(flat, &mut self.budget) {
            Err(Gap::Syntax) => {
                self.script.gap = Some(Gap::Syntax);
                let parsed =
                    syntax::fragments(flat).map(|fragment| syntax::parse(&fragment, &mut self.budget));
                let parsed = parsed.filter(|lists| !matches!(lists, Err(Gap::Syntax)));
                parsed.collect::<Result<Vec<_>, _>>()?.concat()
            }
            lists => lists?,
        };
        self.lists(&lists, input)
    }

    /// Runs `inner` one level down.
    pub fn nested(&mut self, inner: impl FnOnce(&mut Self) -> Printed) -> Printed {
        if self.depth >= DEPTH_LIMIT {
            return Err(Gap::TooComplex);
        }
        self.depth += 1;
        let printed = inner(self);
        self.depth -= 1;
        printed
    }

    pub fn subshell(&mut self, inner: impl FnOnce(&mut Self) -> Printed) -> Printed {
        let names = self.shell.variables.keys().map(String::len).sum::<usize>();
        self.budget.spend(self.shell.variables.len() / 8, names + self.shell.folder.len())?;
        self.budget.copy(&self.shell.env)?;
        let parent = self.shell.clone();
        let printed = self.nested(inner);
        self.shell = parent;
        printed
    }

    /// Adds a command to the script.
    pub fn record(&mut self, program: &str, args: &[String], input: &Lines) -> Result<(), Gap> {
        // Each argument may be resolved against the folder.
        self.budget.spend(4, self.shell.folder.len() * (1 + args.len()))?;
        [args, input, &self.shell.env].into_iter().try_for_each(|words| self.budget.copy(words))?;
        self.script.commands.push(Command {
            program: program.to_owned(),
            args: args.to_vec(),
            env: self.shell.env.clone(),
            input: input.clone(),
            folder: self.shell.folder.clone(),
            stranded: self.shell.stranded.clone(),
            host: self.shell.host,
        });
        Ok(())
    }

    pub fn lists<'t>(&mut self, lists: impl IntoIterator<Item = &'t CompoundList>, input: &Lines) -> Printed {
        let mut printed = Vec::new();
        for ast::CompoundListItem(chain, _) in lists.into_iter().flat_map(|list| &list.0) {
            for (_, pipeline) in chain {
                let lines = self.pipeline(&pipeline.seq, input)?;
                self.budget.copy(&lines)?;
                printed.extend_from_slice(&lines);
            }
            let handles_failure = chain.additional.iter().any(|link| matches!(link, AndOr::Or(_)));
            if let Some(folder) = self.shell.before_doubtful_cd.take().filter(|_| !handles_failure) {
                self.shell.stranded = Some(folder);
            }
        }
        Ok(printed.into())
    }

    fn pipeline(&mut self, stages: &[ast::Command], input: &Lines) -> Printed {
        match stages {
            [alone] => self.command(alone, input),
            _ => stages.iter().try_fold(input.clone(), |piped, stage| {
                self.subshell(|reader| reader.command(stage, &piped))
            }),
        }
    }

    fn command(&mut self, command: &ast::Command, input: &Lines) -> Printed {
        self.budget.spend(1, 0)?;
        match command {
            ast::Command::Simple(simple) => self.simple(simple, input),
            ast::Command::Compound(compound, redirects) => {
                let redirects = redirects.iter().flat_map(|list| &list.0);
                self.redirected(redirects, input, |reader, input| reader.compound(compound, input))
            }
            ast::Command::Function(function) => {
                self.budget.spend(function.to_string().len() / 4, 0)?;
                self.functions.insert(function.fname.value.clone(), Rc::new(function.body.clone()));
                Ok(Lines::default())
            }
            ast::Command::ExtendedTest(..) => Ok(Lines::default()),
        }
    }

    pub fn compound(&mut self, compound: &CompoundCommand, input: &Lines) -> Printed {
        self.nested(|reader| match compound {
            CompoundCommand::Subshell(group) => reader.subshell(|reader| reader.lists([&group.list], input)),
            CompoundCommand::BraceGroup(group) => reader.lists([&group.list], input),
            CompoundCommand::ForClause(clause) => reader.for_loop(clause, input),
            CompoundCommand::ArithmeticForClause(clause) => reader.lists([&clause.body.list], input),
            CompoundCommand::WhileClause(clause) | CompoundCommand::UntilClause(clause) => {
                reader.lists([&clause.0, &clause.1.list], input)
            }
            CompoundCommand::IfClause(clause) => {
                let others = clause.elses.iter().flatten();
                let others = others.flat_map(|other| other.condition.iter().chain([&other.body]));
                reader.lists([&clause.condition, &clause.then].into_iter().chain(others), input)
            }
            CompoundCommand::CaseClause(clause) => {
                reader.words(&clause.value.value)?;
                reader.budget.spend(clause.cases.len(), 0)?;
                reader.lists(clause.cases.iter().filter_map(|case| case.cmd.as_ref()), input)
            }
            // `mask` and `syntax` have made plain commands of these.
            CompoundCommand::Arithmetic(_) | CompoundCommand::Coprocess(_) => Ok(Lines::default()),
        })
    }

    fn for_loop(&mut self, clause: &ast::ForClauseCommand, input: &Lines) -> Printed {
        let mut values = Vec::new();
        for word in clause.values.iter().flatten() {
            values.extend(self.words(&word.value)?);
        }
        if values.is_empty() {
            values = self.shell.variables.get("@").cloned().unwrap_or_else(unknown).to_vec();
        }
        let mut printed = Vec::new();
        for value in values {
            self.shell.variables.insert(clause.variable_name.clone(), Rc::new([value]));
            printed.extend_from_slice(&self.lists([&clause.body.list], input)?);
        }
        Ok(printed.into())
    }

    /// Runs `inner` with these redirections.
    pub fn redirected<'t>(
        &mut self,
        redirects: impl Iterator<Item = &'t ast::IoRedirect>,
        input: &Lines,
        inner: impl FnOnce(&mut Self, &Lines) -> Printed,
    ) -> Printed {
        let (mut input, mut output) = (input.clone(), None);
        for redirect in redirects {
            let (descriptor, operator, file) = match redirect {
                ast::IoRedirect::HereString(_, text) => {
                    input = self.value(&text.value)?.into();
                    continue;
                }
                ast::IoRedirect::File(_, _, IoFileRedirectTarget::ProcessSubstitution(kind, group)) => {
                    let printed = self.subshell(|reader| reader.lists([&group.list], &unknown()))?;
                    if matches!(kind, ast::ProcessSubstitutionKind::Read) {
                        input = printed;
                    }
                    continue;
                }
                ast::IoRedirect::File(descriptor, kind, IoFileRedirectTarget::Filename(file)) => match kind {
                    IoFileRedirectKind::Read => (*descriptor, "<", file),
                    IoFileRedirectKind::Write | IoFileRedirectKind::Clobber => (*descriptor, ">", file),
                    _ => (*descriptor, ">>", file),
                },
                ast::IoRedirect::OutputAndError(file, appends) => {
                    (None, if *appends { ">>" } else { ">" }, file)
                }
                _ => continue,
            };
            let files = self.words(&file.value)?;
            let Some(file) = files.first().map(|file| path::resolve(&self.shell.folder, file)) else {
                continue;
            };
            if file != "/dev/null" {
                self.record(operator, &files, &Lines::default())?;
            }
            match (descriptor, operator) {
                (_, "<") => input = self.files.get(&file).cloned().unwrap_or_else(unknown),
                (None | Some(1), _) => output = Some((file, operator)),
                _ => {}
            }
        }
        let printed = inner(self, &input)?;
        let Some((file, operator)) = output else { return Ok(printed) };
        let before = self.files.remove(&file).filter(|_| operator == ">>").unwrap_or_default();
        self.budget.spend(before.len() / 8, before.iter().map(String::len).sum())?;
        self.files.insert(file, [&before[..], &printed[..]].concat().into());
        Ok(Lines::default())
    }
}
