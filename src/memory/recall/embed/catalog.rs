//! Which files make up a model, and where they may lie.

use std::{
    fs::{self, File},
    io::{self, BufRead, BufReader},
    path::{Path, PathBuf},
};

use fastembed::{EmbeddingModel, TextEmbedding};
use sha2::{Digest, Sha256};

use crate::memory::backend::VectorSpace;

/// The model that the config names.
#[derive(Debug, Clone)]
pub struct ModelChoice {
    pub name: String,
    pub space: VectorSpace,
    pub prefixes: Prefixes,
    /// `None` for the default model, which tenter runs itself.
    pub fastembed: Option<EmbeddingModel>,
    /// On Hugging Face, as `owner/name`.
    pub repository: String,
    pub revision: &'static str,
    /// The network comes first, and the tokenizer second.
    pub files: Vec<ModelFile>,
}

/// What a model was trained to find at the start of each text.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Prefixes {
    pub query: &'static str,
    pub passage: &'static str,
}

#[derive(Debug, Clone)]
pub struct ModelFile {
    /// Its path in the repository.
    pub name: String,
    pub sha256: Option<&'static str>,
}

/// A model's file on this disk.
pub struct Located {
    pub path: PathBuf,
    pub sha256: Option<&'static str>,
}

const DEFAULT_NAME: &str = "all-MiniLM-L6-v2";
const DEFAULT_REVISION: &str = "751bff37182d3f1213fa05d7196b954e230abad9";
const DEFAULT_FILES: [(&str, &str); 2] = [
    ("onnx/model_quantized.onnx", "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1"),
    ("tokenizer.json", "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0"),
];
const TOKENIZER_FILES: [&str; 4] =
    ["tokenizer.json", "config.json", "special_tokens_map.json", "tokenizer_config.json"];

impl ModelChoice {
    /// Takes fastembed's own name for a model, or that of its repository.
    pub fn named(name: Option<&str>) -> io::Result<Self> {
        let Some(name) = name.filter(|name| !name.eq_ignore_ascii_case(DEFAULT_NAME)) else {
            return Ok(Self::default());
        };
        let mut known = TextEmbedding::list_supported_models();
        known.sort_by_cached_key(|info| format!("{:?}", info.model));
        let names: Vec<_> = known.iter().map(|info| format!("{:?}", info.model)).collect();
        let (info, own_name) = (known.iter().zip(&names))
            .find(|(info, own)| own.eq_ignore_ascii_case(name) || info.model_code.eq_ignore_ascii_case(name))
            .ok_or_else(|| {
                io::Error::other(format!(
                    "fastembed has no model {name:?}; remove `model` from config.toml, or name one of {}",
                    names.join(", ")
                ))
            })?;
        let files = [info.model_file.as_str()].into_iter().chain(TOKENIZER_FILES);
        let files = files.chain(info.additional_files.iter().map(String::as_str));
        let prefixes = Prefixes::of(own_name);
        // Vectors that were made without the prefix are kept under the plain name, and so are made again.
        let suffix = if prefixes.passage.is_empty() { "" } else { "-prefixed" };
        Ok(Self {
            name: own_name.clone(),
            space: VectorSpace { model: format!("{own_name}{suffix}"), dimensions: info.dim },
            prefixes,
            fastembed: Some(info.model.clone()),
            repository: info.model_code.clone(),
            revision: "main",
            files: files.map(|name| ModelFile { name: name.to_owned(), sha256: None }).collect(),
        })
    }

    /// Where downloads go.
    pub fn folder(&self, models: &Path) -> PathBuf {
        models.join(&self.repository)
    }

    /// Every file, in the order of `files`.
    pub fn locate(&self, models: &Path) -> io::Result<Vec<Located>> {
        let missing = || io::Error::new(io::ErrorKind::NotFound, self.missing(models));
        self.files.iter().map(|file| self.locate_file(models, file).ok_or_else(missing)).collect()
    }

    /// Looks where a download, a clone, Hugging Face's own client or a person would put the file.
    pub fn locate_file(&self, models: &Path, file: &ModelFile) -> Option<Located> {
        let mut folders = vec![self.folder(models), models.join(Path::new(&self.repository).file_name()?)];
        let snapshots = models.join(format!("models--{}/snapshots", self.repository.replace('/', "--")));
        folders.extend(fs::read_dir(snapshots).into_iter().flatten().flatten().map(|entry| entry.path()));
        // Only a hash can tell whose loose files these are.
        folders.extend(file.sha256.map(|_| models.to_owned()));
        let bare = Path::new(&file.name).file_name()?;
        let mut paths = folders.iter().flat_map(|folder| [folder.join(&file.name), folder.join(bare)]);
        Some(Located { path: paths.find(|path| path.is_file())?, sha256: file.sha256 })
    }

    /// Says that the model is missing, and how to supply it by hand.
    pub fn missing(&self, models: &Path) -> String {
        let files: Vec<_> = self.files.iter().map(|file| file.name.as_str()).collect();
        format!(
            "the model {} is not downloaded; go online, or copy {} from https://huggingface.co/{} into {}",
            self.name,
            files.join(" and "),
            self.repository,
            self.folder(models).display()
        )
    }
}

impl Default for ModelChoice {
    fn default() -> Self {
        Self {
            space: VectorSpace { model: DEFAULT_NAME.to_owned(), dimensions: 384 },
            name: DEFAULT_NAME.to_owned(),
            prefixes: Prefixes::default(),
            fastembed: None,
            repository: format!("Xenova/{DEFAULT_NAME}"),
            revision: DEFAULT_REVISION,
            files: DEFAULT_FILES
                .map(|(name, hash)| ModelFile { name: name.into(), sha256: Some(hash) })
                .into(),
        }
    }
}

impl Prefixes {
    fn of(model: &str) -> Self {
        if model.contains("E5") {
            Self { query: "query: ", passage: "passage: " }
        } else if model.starts_with("Nomic") || model.starts_with("ModernBertEmbed") {
            Self { query: "search_query: ", passage: "search_document: " }
        } else {
            Self::default()
        }
    }
}

impl Located {
    /// Fails unless the file has its pinned hash, where it has one.
    pub fn verify(&self) -> io::Result<()> {
        let Some(pinned) = self.sha256 else { return Ok(()) };
        let mut file = BufReader::with_capacity(1 << 16, File::open(&self.path)?);
        let mut hasher = Sha256::new();
        while let length @ 1.. = file.fill_buf()?.len() {
            hasher.update(file.buffer());
            file.consume(length);
        }
        if hex::encode(hasher.finalize()) == pinned {
            return Ok(());
        }
        let path = self.path.display();
        Err(io::Error::other(format!("{path} is damaged or another file: its SHA-256 must be {pinned}")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_model_with_prefixes_does_not_use_the_vectors_made_without_them() {
        for (name, query) in [
            ("MultilingualE5Small", "query: "),
            ("intfloat/multilingual-e5-base", "query: "),
            ("NomicEmbedTextV15Q", "search_query: "),
            ("ModernBertEmbedLarge", "search_query: "),
            ("AllMiniLML6V2Q", ""),
            (DEFAULT_NAME, ""),
        ] {
            let choice = ModelChoice::named(Some(name)).unwrap();
            assert_eq!(choice.prefixes.query, query, "{name}");
            assert_eq!(choice.space.model == choice.name, query.is_empty(), "{name}");
        }
    }
}
