//! Fits the models that tell kinds of sentences, and reports on each file from a fit without it.
//!
//! `cargo run --release --example fit-sentences -- FOLDER...` reads each folder's `prompts-*.tsv` and `answers-*.tsv`, whose
//! lines are a kind, a tab and a sentence. It rewrites the weights in `src/`.

use std::{
    collections::{BTreeMap, BTreeSet},
    env, fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use tenter::internal::sentence_features;

/// The usual kind comes first, and has no weights.
const MODELS: [(&str, &[&str]); 2] =
    [("prompts", &["task", "rule", "routine"]), ("answers", &["report", "caveat", "filler", "open"])];
/// A feature must be in this many sentences, and in more than one file, or it tells of one project or writer.
const LEAST_COUNT: usize = 4;
/// How hard a weight is drawn towards zero.
const RIDGE: f32 = 0.1;
const STEPS: usize = 150;
/// A feature whose weights are all smaller is not written.
const LEAST_WEIGHT: f32 = 0.2;

struct Source {
    file: PathBuf,
    /// Each sentence's kind and features.
    sentences: Vec<(usize, Vec<(String, f32)>)>,
}

type Weights<'a> = BTreeMap<&'a str, Vec<f32>>;

fn main() -> Result<()> {
    for (model, kinds) in MODELS {
        let mut sources = Vec::new();
        for folder in env::args().skip(1) {
            for file in glob::glob(&format!("{}/{model}-*.tsv", glob::Pattern::escape(&folder)))? {
                sources.push(read(file?, kinds)?);
            }
        }
        ensure!(sources.len() > 2, "name folders that hold three or more files {model}-*.tsv");
        for unseen in &sources {
            let others: Vec<_> = sources.iter().filter(|source| source.file != unseen.file).collect();
            report(unseen, &fit(&others, kinds.len()), kinds);
        }
        let line = |(feature, weights): (&str, Vec<f32>)| {
            let cells: String = weights[1..].iter().map(|it| format!("\t{:.1}", it - weights[0])).collect();
            weights.iter().any(|it| it.abs() >= LEAST_WEIGHT).then(|| format!("{feature}{cells}\n"))
        };
        let table: String =
            fit(&Vec::from_iter(&sources), kinds.len()).into_iter().filter_map(line).collect();
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/memory/recall/language/kinds");
        fs::write(folder.join(model).with_extension("tsv"), table)?;
    }
    Ok(())
}

fn read(file: PathBuf, kinds: &[&str]) -> Result<Source> {
    let sentence = |line: &str| {
        let (kind, text) = line.split_once('\t')?;
        Some((kinds.iter().position(|it| *it == kind)?, sentence_features(text, str::to_owned)))
    };
    let explained = |line| {
        sentence(line)
            .with_context(|| format!("{}: {line:?} lacks one of {kinds:?} and a tab", file.display()))
    };
    let sentences = fs::read_to_string(&file)?.lines().map(explained).collect::<Result<_>>()?;
    Ok(Source { file, sentences })
}

/// Softmax regression, by Adam on all sentences at once.
fn fit<'a>(sources: &[&'a Source], kinds: usize) -> Weights<'a> {
    let mut found = BTreeMap::<&str, (usize, BTreeSet<&Path>)>::new();
    for source in sources {
        for (feature, _) in source.sentences.iter().flat_map(|(_, features)| features) {
            let (count, files) = found.entry(feature).or_default();
            *count += 1;
            files.insert(&source.file);
        }
    }
    found.retain(|_, (count, files)| *count >= LEAST_COUNT && files.len() > 1);
    let names: Vec<_> = found.into_keys().collect();
    let mut examples = Vec::new();
    for source in sources {
        for (kind, features) in &source.sentences {
            let known = features
                .iter()
                .filter_map(|(name, value)| Some((names.binary_search(&&**name).ok()?, *value)));
            examples.push((*kind, Vec::from_iter(known)));
        }
    }

    let mut weights = vec![0.0; names.len() * kinds];
    let mut moments = vec![(0.0, 0.0); weights.len()];
    for step in 0..STEPS {
        let mut slopes: Vec<_> = weights.iter().map(|weight| RIDGE * weight).collect();
        for (kind, features) in &examples {
            let mut errors =
                chances(features.iter().map(|&(at, value)| (&weights[at * kinds..][..kinds], value)), kinds);
            errors[*kind] -= 1.0;
            for (at, value) in features {
                slopes[at * kinds..]
                    .iter_mut()
                    .zip(&errors)
                    .for_each(|(slope, error)| *slope += error * value);
            }
        }
        let rate = 0.2 * (1.0 - step as f32 / STEPS as f32);
        for ((weight, (mean, square)), slope) in weights.iter_mut().zip(&mut moments).zip(slopes) {
            (*mean, *square) = (0.9 * *mean + 0.1 * slope, 0.99 * *square + 0.01 * slope * slope);
            *weight -= rate * *mean / (square.sqrt() + 1e-6);
        }
    }
    names.into_iter().zip(weights.chunks(kinds).map(Vec::from)).collect()
}

fn chances<'a>(features: impl Iterator<Item = (&'a [f32], f32)>, kinds: usize) -> Vec<f32> {
    let mut sums = vec![0.0_f32; kinds];
    for (weights, value) in features {
        sums.iter_mut().zip(weights).for_each(|(sum, weight)| *sum += weight * value);
    }
    let total: f32 = sums.iter().map(|sum| sum.exp()).sum();
    sums.iter().map(|sum| sum.exp() / total).collect()
}

fn report(unseen: &Source, weights: &Weights<'_>, kinds: &[&str]) {
    println!("fitted without {}, of {} sentences:", unseen.file.display(), unseen.sentences.len());
    for (kind, name) in kinds.iter().enumerate().skip(1) {
        let (mut found, mut present, mut wrong) = (0, 0, 0);
        for (label, features) in &unseen.sentences {
            let known =
                features.iter().filter_map(|(name, value)| Some((&weights.get(&**name)?[..], *value)));
            let is_taken = chances(known, kinds.len())[kind] > 0.5;
            present += usize::from(*label == kind);
            *if *label == kind { &mut found } else { &mut wrong } += usize::from(is_taken);
        }
        println!("  {name}: {found} of {present} are found, and {wrong} others are taken for it");
    }
}
