//! Tokens that their shape gives away.

use super::{Span, is_word, run_end};
use crate::text::head;

pub fn find(text: &str, secrets: &mut Vec<Span>) {
    let bytes = text.as_bytes();
    let mut at = 0;
    while at < bytes.len() {
        let end = if MAY_START[usize::from(bytes[at])] && starts_word(&bytes[..at]) {
            vendor_token(text, at).or_else(|| web_token(text, at)).or_else(|| bot_token(text, at))
        } else {
            None
        };
        secrets.extend(end.map(|end| at..end));
        at = end.unwrap_or(at + 1);
    }
}

/// The characters that follow a prefix.
#[derive(Clone, Copy)]
enum Body {
    /// Letters and digits.
    Plain,
    /// Capitals and digits.
    Capitals,
    /// Also `-` and `_`. It must look random, or a long name would pass.
    Dashed,
    /// Also `.`, `/`, `+` and `=`.
    Dotted,
}

/// Prefixes, separated by spaces, with the body that follows and its least length.
const SHAPES: [(&str, Body, usize); 12] = [
    ("ghp_ gho_ ghu_ ghs_ ghr_ sk_live_ sk_test_ rk_live_ rk_test_ whsec_", Body::Plain, 16),
    ("npm_ hf_ gsk_ r8_ sbp_ dop_v1_ doo_v1_ dor_v1_ lin_api_ ntn_ pplx- xai- dapi", Body::Plain, 30),
    ("shpat_ shpss_ shpca_ shppa_ secret_ rubygems_ pul- nfp_ sk- key-", Body::Plain, 32),
    ("AKIA ASIA ABIA ACCA", Body::Capitals, 16),
    ("AGE-SECRET-KEY-1 NRAK-", Body::Capitals, 24),
    ("xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xoxc- xapp-", Body::Dashed, 16),
    ("sk-ant- sk-proj- github_pat_ glpat- glrt- gldt- glptt- GOCSPX-", Body::Dashed, 16),
    ("sk- sq0atp- sq0csp- dckr_pat_ tskey- sb_secret_ glsa_ PMAK- figd_ hvs. hvb.", Body::Dashed, 20),
    (
        "AIza pypi- lsv2_ pcsk_ nvapi- tvly- pscale_ dp.pt. dp.st. ATATT tenter_rw_ tenter_ro_",
        Body::Dashed,
        30,
    ),
    ("SG. ya29. sntrys_ sntryu_ glc_ fm2_", Body::Dotted, 30),
    ("hooks.slack.com/services/ hooks.slack.com/workflows/", Body::Dotted, 20),
    ("discord.com/api/webhooks/ discordapp.com/api/webhooks/", Body::Dotted, 30),
];

/// Each prefix's first byte, and those of web and bot tokens.
const MAY_START: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < 256 {
        table[byte] = PAIRS[byte] != 0 || matches!(byte as u8, b'e' | b'0'..=b'9');
        byte += 1;
    }
    table
};

/// For each first byte of a prefix, a bit for each second byte. Most words are dismissed by this alone.
const PAIRS: [u128; 256] = {
    let mut table = [0; 256];
    let mut shape = 0;
    while shape < SHAPES.len() {
        let prefixes = SHAPES[shape].0.as_bytes();
        let mut at = 0;
        while at < prefixes.len() {
            if at == 0 || prefixes[at - 1] == b' ' {
                table[prefixes[at] as usize] |= 1 << prefixes[at + 1];
            }
            at += 1;
        }
        shape += 1;
    }
    table
};

/// Enough of a body to judge it by.
const JUDGED_BYTES: usize = 96;

/// Also after `\n`, `%3D` or a terminal's colour code, which end in a letter.
fn starts_word(before: &[u8]) -> bool {
    match before {
        [.., b'\\', b'n' | b'r' | b't'] | [.., b'%', _, _] => true,
        [.., b'[' | b';', b'0'..=b'9', b'm'] | [.., b'[' | b';', _, b'0'..=b'9', b'm'] => true,
        [.., last] => !last.is_ascii_alphanumeric(),
        [] => true,
    }
}

fn vendor_token(text: &str, at: usize) -> Option<usize> {
    let rest = &text[at..];
    let &[first, second @ ..128, ..] = rest.as_bytes() else { return None };
    let is_long_word = || head(rest, 16).bytes().filter(u8::is_ascii_graphic).count() == 16;
    if PAIRS[usize::from(first)] & (1 << second) == 0 || !is_long_word() {
        return None;
    }
    SHAPES.iter().find_map(|&(prefixes, body, least)| {
        let start = at + prefixes.split(' ').find(|prefix| rest.starts_with(prefix))?.len();
        let judged = head(&text[start..], JUDGED_BYTES);
        let judged = &judged[..run_end(judged, 0, |byte| body.holds(byte))];
        let fits =
            judged.len() >= least && (matches!(body, Body::Plain | Body::Capitals) || is_random(judged));
        fits.then(|| text[..run_end(text, start, |byte| body.holds(byte))].trim_end_matches('.').len())
    })
}

impl Body {
    fn holds(self, byte: u8) -> bool {
        match self {
            Self::Plain => byte.is_ascii_alphanumeric(),
            Self::Capitals => byte.is_ascii_uppercase() || byte.is_ascii_digit(),
            Self::Dashed => is_word(byte),
            Self::Dotted => is_word(byte) || matches!(byte, b'.' | b'/' | b'+' | b'='),
        }
    }
}

/// Tells a token's body from words with dashes, such as `sk-learn-pipeline-for-text-v2`.
fn is_random(body: &str) -> bool {
    body.split(['-', '_', '.', '/']).any(|part| {
        let mixed = part.bytes().skip(1).filter(|byte| !byte.is_ascii_lowercase()).count();
        part.len() >= 16 || (part.len() >= 6 && mixed >= 3)
    })
}

/// A JSON Web Token: base64 parts with dots between them, of which the first encodes `{"`.
fn web_token(text: &str, at: usize) -> Option<usize> {
    let header = head(text[at..].strip_prefix("eyJ")?, 1024);
    let length = run_end(header, 0, is_word);
    let payload = header[length..].trim_start_matches('=').strip_prefix('.')?;
    (length >= 7 && (payload.starts_with("ey") || run_end(payload, 0, is_word) >= 16)).then(|| {
        let end = run_end(text, at, |byte| is_word(byte) || byte == b'.' || byte == b'=');
        text[..end].trim_end_matches('.').len()
    })
}

/// Telegram's `123456789:AA…`.
fn bot_token(text: &str, at: usize) -> Option<usize> {
    let judged = head(&text[at..], JUDGED_BYTES);
    let digits = run_end(judged, 0, |byte| byte.is_ascii_digit());
    let body = judged[digits..].strip_prefix(":AA")?;
    (digits >= 8 && run_end(body, 0, is_word) >= 30).then(|| run_end(text, at + digits + 1, is_word))
}
