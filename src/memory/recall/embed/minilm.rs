//! The default model: its tokens, and the threads that run it.

use std::{collections::HashMap, fs, io, num::NonZero, thread};

use rayon::{ThreadPool, ThreadPoolBuilder};
use rten_text::{
    models::{Model as _, WordPiece},
    normalizers::{self, BertOptions, Normalizer},
    pre_tokenizers::{self, PreTokenizer},
};
use serde::Deserialize;
use tenter_minilm::Encoder;

use super::{
    Extent,
    catalog::Located,
    gist::{Word, gist},
    priority::LowPriority,
};
use crate::memory::recall::language::{is_ideograph, is_stop_word};

pub struct MiniLm {
    network: Encoder,
    /// rten's whole tokenizer can't be shared between threads, but its parts can.
    vocabulary: WordPiece,
    pool: ThreadPool,
}

const START_TOKEN: u32 = 101;
const END_TOKEN: u32 = 102;
/// A gist is chosen among this many of a text's tokens.
const GIST_AMONG: usize = 200;
/// A short text gains nothing from more.
const MOST_THREADS: usize = 4;

impl MiniLm {
    pub fn load(files: &[Located]) -> io::Result<Self> {
        let (network, vocabulary) = thread::scope(|scope| {
            let vocabulary = scope.spawn(|| {
                files.iter().try_for_each(Located::verify)?;
                read_vocabulary(&files[1])
            });
            (Encoder::load(&files[0].path), vocabulary.join())
        });
        let threads = thread::available_parallelism().map_or(1, NonZero::get).min(MOST_THREADS);
        Ok(Self {
            vocabulary: vocabulary.map_err(|_| io::Error::other("the tokenizer could not be read"))??,
            network: network.map_err(failure)?,
            pool: ThreadPoolBuilder::new()
                .num_threads(threads)
                .thread_name(|_| "model".into())
                .build()
                .map_err(failure)?,
        })
    }

    /// The sum of the tokens' vectors. One text a call: in a batch, int8 results depend on the other texts.
    pub fn embed(&self, text: &str, extent: Extent, low: Option<&LowPriority>) -> io::Result<Vec<f32>> {
        let read = match extent {
            Extent::First(count) => {
                self.words(text, count)?.into_iter().flat_map(|word| word.tokens).take(count).collect()
            }
            Extent::Gist(count) => gist(self.words(text, GIST_AMONG)?, count),
        };
        let tokens = [&[START_TOKEN], &read[..], &[END_TOKEN]].concat();
        low.map_or(&self.pool, LowPriority::pool).install(|| self.network.encode(&tokens)).map_err(failure)
    }

    pub fn knows(&self, word: &str) -> bool {
        self.vocabulary.get_token_id(word).is_some()
    }

    /// Runs both at once, on the model's own threads.
    pub fn both<T: Send>(&self, one: impl FnOnce() -> T + Send, other: impl FnOnce() -> T + Send) -> (T, T) {
        self.pool.join(one, other)
    }

    /// The text's first words, until they have `tokens` tokens.
    fn words(&self, text: &str, tokens: usize) -> io::Result<Vec<Word>> {
        let normalizer = normalizers::Bert::new(BertOptions { lowercase: true, strip_accents: true });
        let (text, _) = normalizer.normalize(text).map_err(failure)?;
        let (mut words, mut total) = (Vec::new(), 0);
        let spaced = pre_tokenizers::Bert::new().pre_tokenize(&text).map_err(failure)?;
        // BERT reads each ideograph as a word, which rten leaves to its caller.
        for word in spaced.into_iter().flat_map(|word| word.split_inclusive(is_ideograph)) {
            let mut pieces = Vec::new();
            self.vocabulary.encode_with_offsets(word, &mut |_, it| pieces.push(it)).map_err(failure)?;
            total += pieces.len();
            let has_content = word.contains(char::is_alphabetic) && !is_stop_word(word);
            words.extend((!pieces.is_empty()).then_some(Word { tokens: pieces, has_content }));
            if total >= tokens {
                break;
            }
        }
        Ok(words)
    }
}

fn read_vocabulary(file: &Located) -> io::Result<WordPiece> {
    #[derive(Deserialize)]
    struct Tokenizer {
        model: Pieces,
    }
    #[derive(Deserialize)]
    struct Pieces {
        vocab: HashMap<String, u32>,
    }
    let tokenizer: Tokenizer = serde_json::from_slice(&fs::read(&file.path)?)?;
    Ok(WordPiece::from_vocab(tokenizer.model.vocab, Default::default()))
}

fn failure(cause: impl std::fmt::Display) -> io::Error {
    io::Error::other(format!("the embedding model failed: {cause}"))
}
