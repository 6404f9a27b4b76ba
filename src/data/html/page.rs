//! The parts of a page. The templates escape all text; only the types marked `HtmlSafe` are markup.

use askama::Template;
use askama::filters::HtmlSafe;

use super::board::Board;
use super::chart::Chart;

#[derive(Template)]
#[template(path = "page.html")]
pub struct Page<'a> {
    pub title: &'a str,
    /// What was measured, and how.
    pub method: Option<&'a str>,
    /// Large figures, each over its name.
    pub headlines: Vec<(String, String)>,
    pub sections: Vec<Section>,
    pub surprises: &'a [Surprise],
}

/// Beside a chart, the table is folded away.
pub struct Section {
    pub title: &'static str,
    pub remark: String,
    pub chart: Option<Chart>,
    pub table: Option<Table>,
}

#[derive(Template)]
#[template(path = "table.html")]
pub struct Table {
    heads: Vec<&'static str>,
    rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new<const N: usize>(
        heads: [&'static str; N],
        rows: impl IntoIterator<Item = [String; N]>,
    ) -> Self {
        Self { heads: heads.into(), rows: rows.into_iter().map(Into::into).collect() }
    }
}

/// Empty if there is none.
pub fn interval_text(interval: Option<[f64; 2]>) -> String {
    interval.map_or(String::new(), |[low, high]| format!("{low:.3} to {high:.3}"))
}

impl HtmlSafe for Table {}

pub struct Surprise {
    pub bits: f64,
    pub board: Board,
    pub played: String,
    pub expected: String,
    pub source: String,
}
