//! One model's int8 vectors for a project's rows, and the search among them.

use std::{io, ops::Range, path::PathBuf};

use multiversion::multiversion;
use rayon::prelude::*;

use super::{best::Best, files, row_set::RowSet, signs::Signs, table::Row};
use crate::memory::recall::{Vector, products};

/// The image of the file: for each row a checksum, a scale and the parts. A row without a vector is zeros.
/// It is read, not mapped, so that nothing done to the file can hurt a running process.
pub struct Vectors {
    pub path: PathBuf,
    bytes: Vec<u8>,
    dimensions: usize,
    /// How many more vectors make the project large.
    until_large: usize,
    /// Once it is.
    signs: Option<Signs>,
}

const CHECK: usize = 4;
const HEADER: usize = CHECK + 4;
/// A large project is searched in parts of this many rows, side by side.
const PART_ROWS: usize = 1 << 16;
/// In each part, at least this many of the rows with the nearest signs are measured exactly.
const MEASURED_ROWS: usize = 500;
/// The signs are relative to the mean of this many vectors.
const MEAN_OF: usize = 4096;

impl Vectors {
    /// Keeps the vectors that are sound and belong to their rows. The others leave the file too, since no erasure
    /// would find them.
    pub fn load(path: PathBuf, dimensions: usize, rows: &[Row], large_rows: usize) -> Self {
        let bytes = files::read_for_random_access(&path).unwrap_or_default();
        let mut vectors = Self { bytes, path, dimensions, until_large: large_rows, signs: None };
        vectors.resize(rows.len());
        files::log_failure(vectors.shorten_file());
        for (at, row) in rows.iter().enumerate() {
            let (check, content) = vectors.bytes[vectors.span(&(at..at + 1))].split_at(CHECK);
            let is_sound =
                !row.is(Row::ERASED) && check == files::checksum(row.identity, content).to_le_bytes();
            if !is_sound && content.iter().fold(0, |any, byte| any | byte) != 0 {
                vectors.clear(at);
                files::log_failure(vectors.save(&(at..at + 1)));
            }
        }
        vectors.count_new((0..rows.len()).filter(|&row| vectors.get(row).is_some()).count());
        vectors
    }

    pub fn len(&self) -> usize {
        self.bytes.len() / (HEADER + self.dimensions)
    }

    pub fn resize(&mut self, rows: usize) {
        self.bytes.resize(self.span(&(0..rows)).end, 0);
    }

    pub fn set(&mut self, row: usize, identity: u32, vector: &Vector) {
        let span = self.span(&(row..row + 1));
        let record = &mut self.bytes[span];
        record[CHECK..HEADER].copy_from_slice(&vector.scale.to_le_bytes());
        record[HEADER..].iter_mut().zip(&vector.parts).for_each(|(byte, &part)| *byte = part as u8);
        let check = files::checksum(identity, &record[CHECK..]);
        record[..CHECK].copy_from_slice(&check.to_le_bytes());
        self.update_signs(row);
        self.count_new(1);
    }

    pub fn clear(&mut self, row: usize) {
        let span = self.span(&(row..row + 1));
        self.bytes[span].fill(0);
        self.update_signs(row);
    }

    pub fn save(&self, rows: &Range<usize>) -> io::Result<()> {
        let span = self.span(rows);
        files::write_at(&self.path, span.start, &self.bytes[span])
    }

    /// Cuts off what the file has past the last row.
    pub fn shorten_file(&self) -> io::Result<()> {
        files::shorten(&self.path, self.bytes.len())
    }

    /// The admitted rows that are nearest to `query`, best first.
    pub fn nearest(&self, admitted: &RowSet, query: &Vector, count: usize) -> Vec<usize> {
        let Some(signs) = &self.signs else { return self.nearest_exactly(admitted, query, count) };
        let (probe, measured) = (signs.probe(query), MEASURED_ROWS.max(count.saturating_mul(2)));
        let in_part = |part: usize| {
            let mut best = Best::new(count, f32::MIN);
            let rows = signs.nearest(part * PART_ROWS..(part + 1) * PART_ROWS, admitted, &probe, measured);
            measure(self, rows.into_iter(), query, &mut best);
            best
        };
        let parts = (0..self.len().div_ceil(PART_ROWS)).into_par_iter().map(in_part);
        parts.reduce(|| Best::new(count, f32::MIN), Best::merge).finish()
    }

    /// The newer wins a tie.
    pub fn nearest_exactly(&self, admitted: &RowSet, query: &Vector, count: usize) -> Vec<usize> {
        let mut best = Best::new(count, f32::MIN);
        measure(self, (0..self.len()).rev().filter(|&row| admitted.contains(row)), query, &mut best);
        best.finish()
    }

    pub fn is_large(&self) -> bool {
        self.signs.is_some()
    }

    #[inline]
    pub fn get(&self, row: usize) -> Option<Vector<&[i8]>> {
        let (header, parts) = self.bytes[self.span(&(row..row + 1))].split_at(HEADER);
        let scale = bytemuck::pod_read_unaligned(&header[CHECK..]);
        (scale != 0.0).then(|| Vector { scale, parts: bytemuck::cast_slice(parts) })
    }

    pub fn owned(&self, row: usize) -> Option<Vector> {
        self.get(row).map(|Vector { scale, parts }| Vector { scale, parts: parts.to_vec() })
    }

    fn count_new(&mut self, vectors: usize) {
        self.until_large = self.until_large.saturating_sub(vectors);
        if self.until_large == 0 && self.signs.is_none() {
            let sample = (0..self.len()).filter_map(|row| self.get(row)).take(MEAN_OF);
            let mut signs = Signs::around(self.dimensions, sample);
            (0..self.len()).rev().for_each(|row| signs.set(row, self.get(row)));
            self.signs = Some(signs);
        }
    }

    fn update_signs(&mut self, row: usize) {
        if let Some(mut signs) = self.signs.take() {
            signs.set(row, self.get(row));
            self.signs = Some(signs);
        }
    }

    #[inline]
    fn span(&self, rows: &Range<usize>) -> Range<usize> {
        rows.start * (HEADER + self.dimensions)..rows.end * (HEADER + self.dimensions)
    }
}

/// Offers each row that has a vector, with its cosine.
#[multiversion(targets("x86_64+avx2"))]
fn measure<Rows: Iterator<Item = usize>>(vectors: &Vectors, rows: Rows, query: &Vector, best: &mut Best) {
    let wide: Vec<i16> = query.parts.iter().map(|&part| part.into()).collect();
    for row in rows {
        if let Some(vector) = vectors.get(row) {
            best.offer(row, products(&wide, vector.parts) as f32 * vector.scale * query.scale);
        }
    }
}
