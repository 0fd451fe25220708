//! The index of a large project's vectors: one bit for each dimension. Reading all of these in order takes less time
//! than the jumps of a walk through a graph, and they need no building and no file.

use std::ops::Range;

use multiversion::multiversion;

use super::{best::Best, row_set::RowSet};
use crate::memory::recall::Vector;

/// The signs of the default model's 384 dimensions take this many words.
const USUAL_WORDS: usize = 6;

pub struct Signs {
    /// Of the first vectors. Some models' vectors all lean one way, and their plain signs would tell little.
    mean: Vec<f32>,
    /// For each row and dimension, whether the vector is above the mean.
    bits: Vec<u64>,
    /// The rows that have a vector.
    present: RowSet,
}

/// A query's signs. Only the half of its dimensions that are furthest from the mean count.
pub struct Probe {
    signs: Vec<u64>,
    counted: Vec<u64>,
}

impl Signs {
    pub fn around<'a>(dimensions: usize, sample: impl Iterator<Item = Vector<&'a [i8]>>) -> Self {
        let mut mean = vec![0.0; dimensions];
        let count = sample.inspect(|vector| vector.add_to(&mut mean)).count().max(1);
        mean.iter_mut().for_each(|sum| *sum /= count as f32);
        Self { mean, bits: Vec::new(), present: RowSet::default() }
    }

    pub fn set(&mut self, row: usize, vector: Option<Vector<&[i8]>>) {
        let words = self.mean.len().div_ceil(64);
        self.bits.resize(self.bits.len().max((row + 1) * words), 0);
        let bits = &mut self.bits[row * words..][..words];
        if let Some(vector) = vector {
            write_signs(vector, &self.mean, bits);
            self.present.insert(row);
        } else {
            bits.fill(0);
            self.present.remove(row);
        }
    }

    pub fn probe(&self, query: &Vector) -> Probe {
        let mut signs = vec![0; self.mean.len().div_ceil(64)];
        write_signs(Vector { scale: query.scale, parts: &query.parts }, &self.mean, &mut signs);
        let offsets =
            query.parts.iter().zip(&self.mean).map(|(&part, mean)| f32::from(part) * query.scale - mean);
        let sizes: Vec<_> = offsets.map(f32::abs).collect();
        let median = *sizes.clone().select_nth_unstable_by(sizes.len() / 2, f32::total_cmp).1;
        let counted = sizes.chunks(64).map(|sizes| pack(sizes.iter().map(|&size| size >= median))).collect();
        Probe { signs, counted }
    }

    /// The `count` admitted rows whose signs differ least from the probe's. The newer wins a tie.
    pub fn nearest(&self, rows: Range<usize>, admitted: &RowSet, probe: &Probe, count: usize) -> Vec<usize> {
        let mut best = Best::new(count, f32::MIN);
        scan(self, rows, admitted, probe, &mut best);
        best.finish()
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn write_signs(vector: Vector<&[i8]>, mean: &[f32], bits: &mut [u64]) {
    for ((word, parts), mean) in bits.iter_mut().zip(vector.parts.chunks(64)).zip(mean.chunks(64)) {
        *word = pack(parts.iter().zip(mean).map(|(&part, &mean)| f32::from(part) * vector.scale > mean));
    }
}

/// Up to 64 flags as bits, in the order that is quickest to make.
#[inline(always)]
fn pack(flags: impl Iterator<Item = bool>) -> u64 {
    let mut bytes = [0; 64];
    bytes.iter_mut().zip(flags).for_each(|(byte, flag)| *byte = flag.into());
    bytes.as_chunks().0.iter().fold(0, |bits, &eight| bits << 1 | u64::from_le_bytes(eight))
}

#[multiversion(targets("x86_64+popcnt"))]
fn scan(signs: &Signs, rows: Range<usize>, admitted: &RowSet, probe: &Probe, best: &mut Best) {
    // With the width as a constant, the loop over a row's words is unrolled.
    match probe.signs.len() {
        USUAL_WORDS => scan_by(USUAL_WORDS, signs, rows, admitted, probe, best),
        words => scan_by(words, signs, rows, admitted, probe, best),
    }
}

#[inline(always)]
fn scan_by(
    words: usize,
    signs: &Signs,
    rows: Range<usize>,
    admitted: &RowSet,
    probe: &Probe,
    best: &mut Best,
) {
    let (wanted, counted) = (&probe.signs[..words], &probe.counted[..words]);
    for row in (rows.start..rows.end.min(signs.bits.len() / words)).rev() {
        let bits = &signs.bits[row * words..][..words];
        let differing: u32 = (0..words).map(|at| ((bits[at] ^ wanted[at]) & counted[at]).count_ones()).sum();
        let score = -(differing as f32);
        if score > best.floor && admitted.contains(row) && signs.present.contains(row) {
            best.offer(row, score);
        }
    }
}
