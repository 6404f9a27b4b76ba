//! Self-contained HTML pages, with no script and nothing to fetch, and tables.

mod board;
mod chart;
mod curves;
mod entropy;
mod ply_table;

pub use curves::curves_page;
pub use entropy::EntropyPage;
pub use ply_table::write_rows;

/// For all text that is not ours, in an element or an attribute.
fn escaped(text: &str) -> String {
    let escape = |letter: char| match letter {
        '&' | '<' | '>' | '"' | '\'' => format!("&#{};", u32::from(letter)),
        _ if letter.is_control() => " ".into(),
        _ => letter.into(),
    };
    text.chars().map(escape).collect()
}

fn page(title: &str, body: &str) -> String {
    let (title, style) = (escaped(title), include_str!("style.css"));
    format!(
        r#"<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{title}</title>
<style>{style}</style>
</head>
<body>
<h1>{title}</h1>
{body}
</body>
</html>
"#
    )
}

/// Large figures, each over its name.
fn headlines(figures: &[(String, String)]) -> String {
    let item = |(figure, name): &(String, String)| {
        format!("<li><b>{}</b>{}</li>", escaped(figure), escaped(name))
    };
    format!("<ul class=headlines>{}</ul>\n", figures.iter().map(item).collect::<String>())
}

fn table<const N: usize>(heads: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let row = |tag: &str, cells: [String; N]| {
        format!(
            "<tr>{}</tr>\n",
            cells.map(|cell| format!("<{tag}>{}</{tag}>", escaped(&cell))).concat()
        )
    };
    let rows: String = rows.into_iter().map(|cells| row("td", cells)).collect();
    format!("<table>{}{rows}</table>", row("th", heads.map(String::from)))
}

/// `body` is markup.
fn section(title: &str, remark: &str, body: &str) -> String {
    format!("<section><h2>{}</h2><p>{}</p>\n{body}</section>\n", escaped(title), escaped(remark))
}
