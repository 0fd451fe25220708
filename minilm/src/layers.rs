//! The encoder's operations. Each takes a text as one row of numbers for each token.

use std::io;

use multiversion::multiversion;
use rayon::prelude::*;
use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix, QuantParams};
use rten_simd::{SimdOp, SimdUnaryOp};
use rten_tensor::NdTensorView;
use rten_vecmath::{Gelu, MinMax, Normalize, NormalizeOptions, Softmax, Sum, SumSquareSub};

use crate::WIDTH;

const HEADS: usize = 12;
const HEAD_WIDTH: usize = WIDTH / HEADS;
const EPSILON: f32 = 1e-12;
/// Fewer outputs than this are not worth handing to another thread.
const SHARED_OUTPUTS: usize = 8192;

/// The matrix products that suit this processor.
#[derive(Default)]
pub struct Kernels {
    int8: GemmExecutor<u8, i8, i32>,
    float: GemmExecutor,
}

/// A quantised row for each token or position.
pub struct Table {
    pub rows: Vec<u8>,
    pub scale: f32,
    pub zero: f32,
}

impl Table {
    pub fn add(&self, row: usize, state: &mut [f32]) {
        for (sum, &part) in state.iter_mut().zip(&self.rows[row * WIDTH..][..WIDTH]) {
            *sum += (f32::from(part) - self.zero) * self.scale;
        }
    }
}

/// Layer normalisation.
pub struct Norm {
    pub scales: Vec<f32>,
    pub biases: Vec<f32>,
}

impl Norm {
    pub fn apply(&self, states: &mut [f32]) {
        for state in states.chunks_mut(WIDTH) {
            let mean = Sum::new(state).dispatch() / WIDTH as f32;
            let variance = SumSquareSub::new(state, mean).dispatch() / WIDTH as f32;
            let options = NormalizeOptions {
                pre_scale_bias: mean,
                scale: (variance + EPSILON).sqrt().recip(),
                element_scale: Some(&self.scales),
                bias: 0.0,
                element_bias: Some(&self.biases),
            };
            Normalize::new_mut(state, options).dispatch();
        }
    }
}

/// An affine map as the file has it: a row of weights for each input, and a scale and a bias for each output.
pub struct Dense {
    pub weights: Vec<u8>,
    pub scales: Vec<f32>,
    pub biases: Vec<f32>,
}

/// Affine maps of the same input, ready for the kernel.
pub struct Linear {
    inputs: usize,
    weights: PackedBMatrix<i8>,
    scales: Vec<f32>,
    biases: Vec<f32>,
}

impl Linear {
    pub fn side_by_side(kernels: &Kernels, parts: &[Dense]) -> io::Result<Self> {
        let outputs = parts[0].biases.len();
        let inputs = parts[0].weights.len() / outputs.max(1);
        if inputs == 0 || parts.iter().any(|part| part.weights.len() != inputs * outputs) {
            return Err(io::Error::other("a matrix in the model's file has the wrong size"));
        }
        let mut weights = Vec::<i8>::with_capacity(inputs * outputs * parts.len());
        for row in 0..inputs {
            for part in parts {
                weights
                    .extend(part.weights[row * outputs..][..outputs].iter().map(|byte| byte.cast_signed()));
            }
        }
        let weights = NdTensorView::from_data([inputs, outputs * parts.len()], &weights[..]);
        Ok(Self {
            inputs,
            weights: kernels.int8.prepack_b(weights),
            scales: parts.iter().flat_map(|part| &part.scales).copied().collect(),
            biases: parts.iter().flat_map(|part| &part.biases).copied().collect(),
        })
    }

    pub fn apply(&self, kernels: &Kernels, input: &[f32]) -> io::Result<Vec<f32>> {
        self.apply_then(kernels, input, |_| {})
    }

    /// `finish` gets each token's output while that is in the cache, and on all threads.
    pub fn apply_then(
        &self,
        kernels: &Kernels,
        input: &[f32],
        finish: impl Fn(&mut [f32]) + Sync,
    ) -> io::Result<Vec<f32>> {
        let (input, step, zero) = quantise(input);
        let (tokens, outputs) = (input.len() / self.inputs, self.biases.len());
        let (mut output, zeros) = (vec![0.0_f32; tokens * outputs], vec![zero; tokens]);
        let input = GemmInputA::Unpacked(NdTensorView::from_data([tokens, self.inputs], &input[..]));
        let options = GemmOptions { a_quant: Some(QuantParams { zero_point: &zeros }), ..Default::default() };
        // The integer products are written where the output will be, which halves the memory that is touched.
        let (products, weights) = (bytemuck::cast_slice_mut(&mut output), GemmInputB::Packed(&self.weights));
        kernels.int8.gemm(products, input, weights, options).map_err(io::Error::other)?;
        output.par_chunks_mut(outputs).with_min_len(SHARED_OUTPUTS / outputs).for_each(|row| {
            rescale(row, step, self);
            finish(row);
        });
        Ok(output)
    }
}

/// Turns integer products, which `row` holds as bits, into the layer's outputs.
#[multiversion(targets("x86_64+avx2"))]
fn rescale(row: &mut [f32], step: f32, layer: &Linear) {
    for ((value, scale), bias) in row.iter_mut().zip(&layer.scales).zip(&layer.biases) {
        *value = value.to_bits().cast_signed() as f32 * (step * scale) + bias;
    }
}

/// Bytes, their step and the byte for zero, as ONNX's `DynamicQuantizeLinear` gives them.
#[multiversion(targets("x86_64+avx2"))]
fn quantise(values: &[f32]) -> (Vec<u8>, f32, u8) {
    // Adding this leaves the nearest even integer in the low bits, in a way that every processor vectorises.
    const ROUND: f32 = 1.5 * (1 << 23) as f32;
    let (least, most) = MinMax::new(values).dispatch();
    let step = (most.max(0.0) - least.min(0.0)) / 255.0;
    let (per_step, zero) = (step.recip(), (-least.min(0.0) / step).round_ties_even() as u8);
    let offset = i32::from(zero) - ROUND.to_bits().cast_signed();
    let byte = |value: &f32| {
        (value * per_step + ROUND).to_bits().cast_signed().wrapping_add(offset).clamp(0, 255) as u8
    };
    let mut bytes = vec![0; values.len()];
    for (slot, value) in bytes.iter_mut().zip(values) {
        *slot = byte(value);
    }
    (bytes, step, zero)
}

/// Self-attention, from each token's query, key and value.
pub fn attend(kernels: &Kernels, projected: &[f32]) -> io::Result<Vec<f32>> {
    let tokens = projected.len() / (3 * WIDTH);
    let projected = NdTensorView::from_data([tokens, 3, HEADS, HEAD_WIDTH], projected);
    let mut by_head = vec![0.0; tokens * WIDTH];
    by_head
        .par_chunks_mut(tokens * HEAD_WIDTH)
        .enumerate()
        .try_for_each(|(head, output)| {
            let [queries, keys, values] = [0, 1, 2].map(|part| projected.slice((.., part, head)));
            let multiply = |product: &mut [f32], left, right, alpha| {
                let (left, right) = (GemmInputA::Unpacked(left), GemmInputB::Unpacked(right));
                kernels.float.gemm(product, left, right, GemmOptions { alpha, ..Default::default() })
            };
            let mut shares = vec![0.0; tokens * tokens];
            multiply(&mut shares, queries, keys.transposed(), (HEAD_WIDTH as f32).sqrt().recip())?;
            shares.chunks_mut(tokens).for_each(|row| _ = Softmax::new_mut(row).dispatch());
            multiply(output, NdTensorView::from_data([tokens, tokens], &shares[..]), values, 1.0)
        })
        .map_err(io::Error::other)?;
    let mut by_token = Vec::with_capacity(by_head.len());
    for token in 0..tokens {
        for head in by_head.chunks(tokens * HEAD_WIDTH) {
            by_token.extend_from_slice(&head[token * HEAD_WIDTH..][..HEAD_WIDTH]);
        }
    }
    Ok(by_token)
}

pub fn gelu(values: &mut [f32]) {
    Gelu {}.map_mut(values);
}

pub fn add(sums: &mut [f32], parts: &[f32]) {
    sums.iter_mut().zip(parts).for_each(|(sum, part)| *sum += part);
}
