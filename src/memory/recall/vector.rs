//! Arithmetic on vectors.

use multiversion::multiversion;

/// A unit vector in 8 bits a dimension, as `scale` times `parts`.
#[derive(Debug, Clone, Copy)]
pub struct Vector<Parts = Vec<i8>> {
    pub scale: f32,
    pub parts: Parts,
}

impl Vector {
    pub fn of(vector: &[f32]) -> Self {
        let scale = vector.iter().fold(f32::MIN_POSITIVE, |most, part| part.abs().max(most)) / 127.0;
        Self { scale, parts: vector.iter().map(|part| (part / scale).round() as i8).collect() }
    }
}

impl<Parts: AsRef<[i8]>> Vector<Parts> {
    pub fn cosine(&self, other: &Vector<impl AsRef<[i8]>>) -> f32 {
        dot_of_bytes(self.parts.as_ref(), other.parts.as_ref()) as f32 * self.scale * other.scale
    }

    pub fn add_to(&self, sum: &mut [f32]) {
        add_scaled(sum, self.parts.as_ref(), self.scale);
    }
}

#[multiversion(targets("x86_64+avx2"))]
pub fn dot(left: &[f32], right: &[f32]) -> f32 {
    // Separate sums, since the compiler may not reorder one to use vector instructions.
    let ((left, left_rest), (right, right_rest)) = (left.as_chunks::<32>(), right.as_chunks::<32>());
    let mut sums = [0.0; 32];
    for (left, right) in left.iter().zip(right) {
        sums = std::array::from_fn(|lane| sums[lane] + left[lane] * right[lane]);
    }
    sums.into_iter().chain(left_rest.iter().zip(right_rest).map(|(left, right)| left * right)).sum()
}

/// The vector at length 1, or zeros.
pub fn unit(mut vector: Vec<f32>) -> Vec<f32> {
    let scale = dot(&vector, &vector).sqrt().max(f32::EPSILON).recip();
    vector.iter_mut().for_each(|part| *part *= scale);
    vector
}

/// Inlined, so that it is compiled with each caller's vector instructions.
#[inline(always)]
pub fn products<T: Copy + Into<i32>>(left: &[T], right: &[i8]) -> i32 {
    left.iter()
        .zip(right)
        .fold(0, |sum, (&left, &right)| sum.wrapping_add(left.into().wrapping_mul(right.into())))
}

#[multiversion(targets("x86_64+avx2"))]
fn dot_of_bytes(left: &[i8], right: &[i8]) -> i32 {
    products(left, right)
}

#[multiversion(targets("x86_64+avx2"))]
fn add_scaled(sum: &mut [f32], parts: &[i8], scale: f32) {
    for (sum, &part) in sum.iter_mut().zip(parts) {
        *sum += f32::from(part) * scale;
    }
}
