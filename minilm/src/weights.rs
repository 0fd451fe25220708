//! Finds the layers' weights in the ONNX file, by the names that they have in PyTorch.

use std::{collections::HashMap, fs::File, io, path::Path};

use rten_onnx::onnx::{ModelProto, NodeProto, TensorProto};

use crate::layers::{Dense, Norm, Table};

pub struct Weights {
    tensors: HashMap<String, TensorProto>,
    nodes: Vec<NodeProto>,
}

impl Weights {
    pub fn read(file: &Path) -> io::Result<Self> {
        let model = ModelProto::parse_file(File::open(file)?).map_err(io::Error::other)?;
        let graph = model.graph.ok_or_else(|| missing("graph"))?;
        let tensors = graph.initializer.into_iter().filter_map(|it| Some((it.name.clone()?, it))).collect();
        Ok(Self { tensors, nodes: graph.node })
    }

    pub fn table(&mut self, name: &str) -> io::Result<Table> {
        let scale = self.take(&format!("{name}.weight_scale"))?.float_data.pop();
        let zero = self.take(&format!("{name}.weight_zero_point"))?.int32_data.pop();
        let (scale, zero) = scale.zip(zero).ok_or_else(|| missing(name))?;
        Ok(Table { rows: self.bytes(&format!("{name}.weight_quantized"))?, scale, zero: zero as f32 })
    }

    pub fn norm(&mut self, name: &str) -> io::Result<Norm> {
        Ok(Norm {
            scales: self.floats(&format!("{name}.weight"))?,
            biases: self.floats(&format!("{name}.bias"))?,
        })
    }

    /// A matrix has only a number for a name, so it is found through the node that multiplies by it.
    pub fn dense(&mut self, name: &str) -> io::Result<Dense> {
        let product = format!("{name}.MatMul_quant");
        let is_it = |node: &str| node.trim_start_matches('/').replace('/', ".") == product;
        let mut products = self.nodes.iter().filter(|node| node.op_type.as_deref() == Some("MatMulInteger"));
        let node = products.find(|node| node.name.as_deref().is_some_and(is_it));
        let matrix = node.and_then(|node| node.input.get(1)).ok_or_else(|| missing(&product))?.clone();
        Ok(Dense {
            weights: self.bytes(&matrix)?,
            scales: self.take(&matrix.replace("_quantized", "_scale"))?.float_data,
            biases: self.floats(&format!("{name}.bias"))?,
        })
    }

    fn floats(&mut self, name: &str) -> io::Result<Vec<f32>> {
        Ok(self.bytes(name)?.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect())
    }

    fn bytes(&mut self, name: &str) -> io::Result<Vec<u8>> {
        Ok(self.take(name)?.raw_data.ok_or_else(|| missing(name))?.into_inner())
    }

    fn take(&mut self, name: &str) -> io::Result<TensorProto> {
        self.tensors.remove(name).ok_or_else(|| missing(name))
    }
}

fn missing(name: &str) -> io::Error {
    io::Error::other(format!("the model's file has no {name}"))
}
