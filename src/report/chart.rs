//! Line charts as SVG.

use std::ops::Range;

use anyhow::Result;
use askama::Template;
use askama::filters::HtmlSafe;
use plotters::prelude::*;

const COLOURS: [RGBColor; 2] = [RGBColor(31, 105, 170), RGBColor(214, 110, 30)];
/// A longer series is drawn without dots.
const MOST_DOTS: usize = 40;

#[derive(Template)]
#[template(path = "chart.html")]
pub struct Chart {
    across: &'static str,
    up: &'static str,
    /// From plotters, which escapes its labels.
    svg: Option<String>,
}

impl HtmlSafe for Chart {}

pub struct Series {
    pub name: &'static str,
    pub points: Vec<(f64, f64)>,
}

fn span(values: impl Iterator<Item = f64> + Clone) -> Range<f64> {
    let (low, high) = (values.clone().fold(f64::MAX, f64::min), values.fold(f64::MIN, f64::max));
    let room = if high - low > 1e-6 { (high - low) * 0.04 } else { 0.5f64.max(high.abs() * 0.1) };
    low - room..high + room
}

fn label(value: &f64) -> String {
    let (value, unit) = if value.abs() >= 1e6 { (value / 1e6, " M") } else { (*value, "") };
    format!("{}{unit}", (value * 1e4).round() / 1e4 + 0.0)
}

pub fn chart([across, up]: [&'static str; 2], mut all: Vec<Series>) -> Result<Chart> {
    all.iter_mut().for_each(|series| series.points.retain(|(x, y)| x.is_finite() && y.is_finite()));
    all.retain(|series| !series.points.is_empty());
    if all.is_empty() {
        return Ok(Chart { across, up, svg: None });
    }
    let points = || all.iter().flat_map(|series| &series.points);
    let mut svg = String::new();
    {
        let area = SVGBackend::with_string(&mut svg, (540, 300)).into_drawing_area();
        let mut chart = ChartBuilder::on(&area)
            .margin(8)
            .margin_right(20)
            .x_label_area_size(44)
            .y_label_area_size(64)
            .build_cartesian_2d(span(points().map(|it| it.0)), span(points().map(|it| it.1)))?;
        let font = ("sans-serif", 16);
        chart
            .configure_mesh()
            .max_light_lines(0)
            .bold_line_style(BLACK.mix(0.1))
            .label_style(font)
            .x_labels(8)
            .y_labels(7)
            .x_desc(across)
            .y_desc(up)
            .x_label_formatter(&label)
            .y_label_formatter(&label)
            .draw()?;
        for (Series { name, points }, colour) in all.iter().zip(COLOURS) {
            let dots = if points.len() <= MOST_DOTS { 3 } else { 0 };
            let line = LineSeries::new(points.iter().copied(), colour.filled().stroke_width(2))
                .point_size(dots);
            let key = move |(x, y)| PathElement::new([(x, y), (x + 18, y)], colour.stroke_width(2));
            chart.draw_series(line)?.label(*name).legend(key);
        }
        if all.len() > 1 {
            chart
                .configure_series_labels()
                .position(SeriesLabelPosition::UpperMiddle)
                .label_font(font)
                .draw()?;
        }
        area.present()?;
    }
    Ok(Chart { across, up, svg: Some(svg) })
}
