//! Line charts as SVG.

use std::ops::Range;

use anyhow::Result;
use askama::Template;
use askama::filters::HtmlSafe;
use itertools::Itertools;
use plotters::prelude::*;

use crate::base::shown_name;

/// Further series take them again, in thinner lines.
const COLOURS: [RGBColor; 7] = [
    RGBColor(31, 105, 170),
    RGBColor(214, 110, 30),
    RGBColor(0, 140, 100),
    RGBColor(190, 80, 150),
    RGBColor(70, 70, 70),
    RGBColor(170, 150, 0),
    RGBColor(80, 175, 225),
];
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
    /// Series of one name share a colour and a line of the legend.
    name: String,
    points: Vec<(f64, f64)>,
    /// Intervals, each at its place across. They are cut off at the chart's edge.
    pub whiskers: Vec<(f64, [f64; 2])>,
}

impl Series {
    pub fn new(name: &str, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        let points = points.into_iter().filter(|(x, y)| x.is_finite() && y.is_finite());
        let name = format!("{:.40}", shown_name(name));
        Self { name, points: points.collect(), whiskers: vec![] }
    }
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
    all.retain(|series| !series.points.is_empty());
    if all.is_empty() {
        return Ok(Chart { across, up, svg: None });
    }
    let points = || all.iter().flat_map(|series| &series.points);
    let (mut svg, heights) = (String::new(), span(points().map(|it| it.1)));
    let names: Vec<_> = all.iter().map(|series| &series.name).unique().collect();
    {
        let area = SVGBackend::with_string(&mut svg, (540, 300)).into_drawing_area();
        let mut chart = ChartBuilder::on(&area)
            .margin(8)
            .margin_right(20)
            .x_label_area_size(44)
            .y_label_area_size(64)
            .build_cartesian_2d(span(points().map(|it| it.0)), heights.clone())?;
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
        for (index, &name) in names.iter().enumerate() {
            let colour = COLOURS[index % COLOURS.len()];
            let style = colour.filled().stroke_width(if index < COLOURS.len() { 2 } else { 1 });
            for (twin, series) in all.iter().filter(|it| it.name == *name).enumerate() {
                chart.draw_series(series.whiskers.iter().map(|&(x, ends)| {
                    let ends = ends.map(|y| (x, y.clamp(heights.start, heights.end)));
                    PathElement::new(ends, colour.mix(0.45))
                }))?;
                let dots = if series.points.len() <= MOST_DOTS { 3 } else { 0 };
                let line = LineSeries::new(series.points.iter().copied(), style).point_size(dots);
                let drawn = chart.draw_series(line)?;
                if twin == 0 {
                    let key = move |(x, y)| PathElement::new([(x, y), (x + 18, y)], style);
                    drawn.label(name).legend(key);
                }
            }
        }
        if names.iter().any(|name| !name.is_empty()) {
            chart
                .configure_series_labels()
                .position(SeriesLabelPosition::UpperMiddle)
                .background_style(WHITE.mix(0.7))
                .label_font(font)
                .draw()?;
        }
        area.present()?;
    }
    Ok(Chart { across, up, svg: Some(svg) })
}
