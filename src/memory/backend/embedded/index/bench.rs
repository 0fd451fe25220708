//! For the benchmark: projects too large to embed in minutes, and the search by signs measured against the exact scan.
//! These work on the index folder directly, so no owner may be running.

use std::{
    fs, io,
    path::Path,
    time::{Duration, Instant},
};

use super::{
    LARGE_ROWS,
    project::{ProjectIndex, State},
    row_set::RowSet,
    vectors::Vectors,
};
use crate::{
    base::digest::digest,
    memory::recall::{Embedder, ModelChoice, Vector, unit},
};

/// The nearest ten to some queries, found both ways. The times are medians.
#[derive(Debug, Clone, Copy)]
pub struct Comparison {
    pub passages: usize,
    pub scan: Duration,
    pub signs: Duration,
    /// The share of the exact ten that the search by signs found.
    pub recall: f64,
}

/// Gives a generated vector to every passage in `folder` that waits for one. Each lies near the real vector of
/// one of `seeds`, and leans towards two others. A thousand seeds or more make clusters of a natural size.
pub fn generate_vectors(folder: &Path, models: &Path, seeds: &[&str]) -> io::Result<()> {
    let seeds = embed_all(models, seeds)?;
    for index in open_all(folder)? {
        let waiting = index.next_to_embed(usize::MAX);
        let State { table, embedded, .. } = &mut *index.state.write();
        for row in waiting {
            embedded.vectors.set(row, table[row].identity, &generated_vector(&seeds, row));
        }
        embedded.vectors.save(&(0..table.len()))?;
    }
    Ok(())
}

pub fn generated_vector(seeds: &[Vec<f32>], row: usize) -> Vector {
    let random = digest(&[&row.to_le_bytes()]).0;
    let mut vector = vec![0.0; seeds[0].len()];
    for (pick, weight) in random.chunks(4).zip([1.0, 0.6, 0.4]) {
        let seed = &seeds[bytemuck::pod_read_unaligned::<u32>(pick) as usize % seeds.len()];
        vector.iter_mut().zip(seed).for_each(|(sum, part)| *sum += weight * part);
    }
    Vector::of(&unit(vector))
}

/// Compares on the largest project in `folder`.
pub fn compare(folder: &Path, models: &Path, queries: &[&str]) -> io::Result<Comparison> {
    let queries = embed_all(models, queries)?;
    let index = open_all(folder)?.into_iter().max_by_key(ProjectIndex::rows);
    let index = index.ok_or_else(|| io::Error::other("no project is indexed"))?;
    let State { table, embedded, .. } = &*index.state.read();
    let admitted = table.labelled(|_| true);
    let search = |find: fn(&Vectors, &RowSet, &Vector, usize) -> Vec<usize>| {
        let timed = queries.iter().map(|query| {
            let start = Instant::now();
            let nearest = find(&embedded.vectors, &admitted, &Vector::of(query), 10);
            (start.elapsed(), nearest)
        });
        let (mut times, nearest): (Vec<_>, Vec<_>) = timed.unzip();
        times.sort();
        (times[times.len() / 2], nearest)
    };
    let ((scan, exact), (signs, found)) = (search(Vectors::nearest_exactly), search(Vectors::nearest));
    let shared =
        exact.iter().zip(&found).flat_map(|(exact, found)| exact.iter().filter(|row| found.contains(row)));
    let recall = shared.count() as f64 / exact.iter().flatten().count() as f64;
    Ok(Comparison { passages: table.len(), scan, signs, recall })
}

pub fn embed_all(models: &Path, texts: &[&str]) -> io::Result<Vec<Vec<f32>>> {
    let embedder = Embedder::load(models, &ModelChoice::default())?;
    texts.iter().map(|text| embedder.passage(text, None)).collect()
}

fn open_all(folder: &Path) -> io::Result<Vec<ProjectIndex>> {
    let space = ModelChoice::default().space;
    let numbers =
        fs::read_dir(folder)?.flatten().filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    Ok(numbers.map(|number| ProjectIndex::open(folder, number, &space, LARGE_ROWS, None)).collect())
}
