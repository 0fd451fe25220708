//! all-MiniLM-L6-v2, run on rten's kernels. On a prompt's few tokens, a graph interpreter would spend as long between
//! the operations as in them.
//!
//! It is a crate of its own so that unoptimised builds of tenter can optimise it.

mod layers;
mod weights;

use std::{io, path::Path};

use self::{
    layers::{Kernels, Linear, Norm, Table},
    weights::Weights,
};

/// The length of a token's vector.
pub const WIDTH: usize = 384;
const BLOCKS: usize = 6;

/// The encoder, in the int8 form of its ONNX file.
pub struct Encoder {
    words: Table,
    segments: Table,
    positions: Table,
    norm: Norm,
    blocks: Vec<Block>,
}

struct Block {
    /// Gives each token its query, key and value, side by side.
    project: Linear,
    merge: Linear,
    attention_norm: Norm,
    widen: Linear,
    narrow: Linear,
    output_norm: Norm,
}

impl Encoder {
    /// Reads the weights from the model's ONNX file.
    pub fn load(file: &Path) -> io::Result<Self> {
        let (kernels, mut weights) = (Kernels::default(), Weights::read(file)?);
        let block = |number| {
            let part = |name: &str| format!("encoder.layer.{number}.{name}");
            let mut linear = |names: &[&str]| {
                let parts = names.iter().map(|name| weights.dense(&part(name)));
                Linear::side_by_side(&kernels, &parts.collect::<io::Result<Vec<_>>>()?)
            };
            Ok(Block {
                project: linear(&["attention.self.query", "attention.self.key", "attention.self.value"])?,
                merge: linear(&["attention.output.dense"])?,
                widen: linear(&["intermediate.dense"])?,
                narrow: linear(&["output.dense"])?,
                attention_norm: weights.norm(&part("attention.output.LayerNorm"))?,
                output_norm: weights.norm(&part("output.LayerNorm"))?,
            })
        };
        Ok(Self {
            blocks: (0..BLOCKS).map(block).collect::<io::Result<_>>()?,
            words: weights.table("embeddings.word_embeddings")?,
            segments: weights.table("embeddings.token_type_embeddings")?,
            positions: weights.table("embeddings.position_embeddings")?,
            norm: weights.norm("embeddings.LayerNorm")?,
        })
    }

    /// The sum of the tokens' final vectors. It runs on the current rayon pool, and panics beyond 512 tokens.
    pub fn encode(&self, tokens: &[u32]) -> io::Result<Vec<f32>> {
        let (kernels, mut states) = (&Kernels::default(), vec![0.0; tokens.len() * WIDTH]);
        for (position, (state, &token)) in states.chunks_mut(WIDTH).zip(tokens).enumerate() {
            self.words.add(token as usize, state);
            self.segments.add(0, state);
            self.positions.add(position, state);
        }
        self.norm.apply(&mut states);
        for block in &self.blocks {
            let attended = layers::attend(kernels, &block.project.apply(kernels, &states)?)?;
            layers::add(&mut states, &block.merge.apply(kernels, &attended)?);
            block.attention_norm.apply(&mut states);
            let wide = block.widen.apply_then(kernels, &states, layers::gelu)?;
            layers::add(&mut states, &block.narrow.apply(kernels, &wide)?);
            block.output_norm.apply(&mut states);
        }
        let mut sum = vec![0.0; WIDTH];
        states.chunks(WIDTH).for_each(|state| layers::add(&mut sum, state));
        Ok(sum)
    }
}
