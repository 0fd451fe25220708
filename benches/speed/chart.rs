//! The bar chart of docs/benchmarks.md.

use crate::report::significant;

pub struct Bar {
    pub label: String,
    pub ratio: f64,
}

const LEFT: f64 = 330.0;
const DECADE: f64 = 100.0;
const ROW: usize = 26;

/// A logarithmic scale from 0.01 N to 100 N, with tenter's bars in colour.
pub fn draw(mut bars: Vec<Bar>) -> String {
    bars.sort_by(|one, other| one.ratio.total_cmp(&other.ratio));
    let position = |ratio: f64| LEFT + (ratio.log10() + 2.0).max(0.0) * DECADE;
    let bottom = bars.len() * ROW + 14;
    let mut svg = format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="790" height="{}" font-family="sans-serif" font-size="13">
<rect width="100%" height="100%" rx="6" fill="#fff"/>
<text x="{}" y="{}" text-anchor="middle" fill="#555">whole-process time in N, the time of node -e 0 (log scale)</text>
"##,
        bottom + 50,
        position(1.0),
        bottom + 38
    );
    for tick in [0.01, 0.1, 1.0, 10.0, 100.0] {
        let (x, label_y) = (position(tick), bottom + 17);
        svg += &format!(
            r##"<path d="M{x} 8V{bottom}" stroke="#ddd"/><text x="{x}" y="{label_y}" text-anchor="middle" fill="#555">{tick}</text>
"##
        );
    }
    for (row, Bar { label, ratio }) in bars.iter().enumerate() {
        let colour = if label.starts_with("tenter") { "#0b7261" } else { "#9aa3ad" };
        let (top, end, value) = (row * ROW + 14, position(*ratio), significant(*ratio));
        svg += &format!(
            r#"<g transform="translate(0 {top})"><text x="{}" y="14" text-anchor="end">{label}</text><path d="M{LEFT} 0H{end:.0}V18H{LEFT}" fill="{colour}"/><text x="{:.0}" y="14">{value}</text></g>
"#,
            LEFT - 10.0,
            end + 6.0
        );
    }
    svg + "</svg>\n"
}
