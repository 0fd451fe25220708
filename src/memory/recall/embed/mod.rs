//! Turns text into vectors: which model, where its files are, and what runs it.

mod catalog;
mod download;
mod gist;
mod minilm;
mod onnx;
mod priority;
mod slot;
mod worker;

use std::{io, path::Path};

pub use catalog::ModelChoice;
pub use worker::Worker;

use super::{
    language::Ask,
    vector::{Vector, dot, unit},
};
use catalog::Prefixes;
use minilm::MiniLm;
use onnx::OnnxModel;
use priority::LowPriority;

/// A loaded model.
pub struct Embedder {
    network: Network,
    prefixes: Prefixes,
    /// The cosine that this model gives to unrelated texts. Ranking was fitted where it is about zero.
    pub baseline: f32,
}

enum Network {
    MiniLm(Box<MiniLm>),
    Onnx(Box<OnnxModel>),
}

/// How many of a text's tokens the default model reads. Its time grows with each.
#[derive(Debug, Clone, Copy)]
pub enum Extent {
    First(usize),
    /// The most telling ones.
    Gist(usize),
}

/// With the two that mark a text's start and end.
const PASSAGE_TOKENS: usize = 256;

impl Extent {
    pub const PASSAGE: Self = Self::First(PASSAGE_TOKENS - 2);
}

impl Embedder {
    /// Loads from the disk, and fetches nothing.
    pub fn load(models: &Path, choice: &ModelChoice) -> io::Result<Self> {
        let files = choice.locate(models)?;
        let network = match &choice.fastembed {
            Some(model) => Network::Onnx(Box::new(OnnxModel::load(model, &files)?)),
            None => Network::MiniLm(Box::new(MiniLm::load(&files)?)),
        };
        let mut embedder = Self { network, prefixes: choice.prefixes, baseline: 0.0 };
        if choice.fastembed.is_some() {
            embedder.baseline = embedder.measure_baseline()?;
        }
        Ok(embedder)
    }

    /// The vectors of a prompt as a whole, and of the question apart from it. A hook waits for a gist.
    pub fn asks(
        &self,
        whole: &Ask,
        question: Option<&Ask>,
        is_gist: bool,
    ) -> io::Result<[Option<Vector>; 2]> {
        let [of_whole, of_question] = match (is_gist, question.is_some()) {
            (true, false) => [Extent::Gist(22); 2],
            (true, true) => [Extent::Gist(14); 2],
            (false, _) => [Extent::First(126), Extent::First(38)],
        };
        let whole = || self.ask(whole, of_whole);
        let Some(question) = question else { return Ok([whole()?, None]) };
        let question = || self.ask(question, of_question);
        let (whole, question) = match &self.network {
            Network::MiniLm(model) => model.both(whole, question),
            Network::Onnx(_) => (whole(), question()),
        };
        Ok([whole?, question?])
    }

    /// The unit vector of a passage. With `low`, it is computed at low priority.
    pub fn passage(&self, text: &str, low: Option<&LowPriority>) -> io::Result<Vec<f32>> {
        self.embed(&[self.prefixes.passage, text].concat(), Extent::PASSAGE, low)
    }

    /// The unit vector of a query.
    pub fn query(&self, text: &str, extent: Extent) -> io::Result<Vec<f32>> {
        self.embed(&[self.prefixes.query, text].concat(), extent, None)
    }

    /// Whether most of the text's words are none that the model has a meaning for. Only the default model can tell.
    pub fn is_baffled_by(&self, text: &str) -> bool {
        let text = text.to_lowercase();
        let words = text.split(|it: char| !it.is_alphanumeric()).filter(|word| !word.is_empty());
        matches!(self.network, Network::MiniLm(_))
            && words.clone().filter(|word| self.knows(word)).count() * 2 < words.count()
    }

    /// Whether this is a common English word. Only the default model can tell.
    pub fn knows(&self, word: &str) -> bool {
        matches!(&self.network, Network::MiniLm(model) if model.knows(word))
    }

    /// `None` if the model can't read it: the default knows only Latin letters.
    fn ask(&self, ask: &Ask, extent: Extent) -> io::Result<Option<Vector>> {
        let is_default = matches!(self.network, Network::MiniLm(_));
        let prose = if is_default { ask.latin_prose() } else { Some(ask.prose.clone()) };
        prose.map(|prose| Ok(Vector::of(&self.query(&prose, extent)?))).transpose()
    }

    fn embed(&self, text: &str, extent: Extent, low: Option<&LowPriority>) -> io::Result<Vec<f32>> {
        Ok(unit(match &self.network {
            Network::MiniLm(model) => model.embed(text, extent, low)?,
            // Its session is behind a lock, which a thread of low priority must not hold.
            Network::Onnx(model) => model.embed(text)?,
        }))
    }

    fn measure_baseline(&self) -> io::Result<f32> {
        const UNRELATED: [(&str, &str); 3] = [
            ("How long should rice be boiled?", "The linker fails on a missing symbol."),
            ("Why does the login test time out?", "Glaciers carved these valleys long ago."),
            ("Who won the match last night?", "Invoices are rounded to whole cents."),
        ];
        let mut sum = 0.0;
        for (query, passage) in UNRELATED {
            sum += dot(&self.query(query, Extent::PASSAGE)?, &self.passage(passage, None)?);
        }
        Ok((sum / UNRELATED.len() as f32).clamp(0.0, 0.9))
    }
}

/// Makes sure that the model's files are in `models`, with a progress bar on a terminal if they must be fetched.
pub fn fetch_model(models: &Path, model: Option<&str>) -> io::Result<()> {
    download::fetch(models, &ModelChoice::named(model)?)
}

/// Why the model can't be used from `models` as things stand, with the remedy. Fetches nothing.
pub fn model_problem(models: &Path, model: Option<&str>) -> Option<String> {
    let check = || {
        let choice = ModelChoice::named(model)?;
        check_runtime(&choice)?;
        choice.locate(models)?.iter().try_for_each(catalog::Located::verify)
    };
    check().err().map(|problem| problem.to_string())
}

/// Fails if what runs this model is not installed.
fn check_runtime(choice: &ModelChoice) -> io::Result<()> {
    if choice.fastembed.is_some() { onnx::load_runtime() } else { Ok(()) }
}
