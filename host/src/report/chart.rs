//! Charts as SVG.

use std::ops::Range;

use anyhow::Result;
use plotters::coord::Shift;
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;

use super::significant;

const SIZE: (u32, u32) = (860, 380);
/// The room to the right of the plot for the names of series.
const LEGEND: u32 = 190;
const FONT: (&str, u32) = ("sans-serif", 17);
/// Okabe and Ito's palette, which colour-blind readers can tell apart.
const COLOURS: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(60, 60, 60),
];

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Plot<'a, 'b> = ChartContext<'a, SVGBackend<'b>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;

/// An axis's title and scale. Its range comes from the data.
#[derive(Clone, Debug)]
pub struct Axis {
    title: String,
    is_log: bool,
}

impl Axis {
    /// Equal steps are equal differences.
    pub fn linear(title: impl Into<String>) -> Self {
        Self { title: title.into(), is_log: false }
    }

    /// Equal steps are equal ratios. Values that are not positive are left out.
    pub fn log(title: impl Into<String>) -> Self {
        Self { title: title.into(), is_log: true }
    }

    fn place(&self, value: f64) -> f64 {
        if self.is_log { value.log10() } else { value }
    }

    fn label(&self, place: f64) -> String {
        if self.is_log { significant(10f64.powf(place), 2) } else { significant(place, 10) }
    }
}

#[derive(Clone, Debug)]
struct Series {
    name: String,
    is_line: bool,
    places: Vec<(f64, f64)>,
}

/// Lines and points between two axes.
#[derive(Clone, Debug)]
pub struct Chart {
    x: Axis,
    y: Axis,
    series: Vec<Series>,
}

impl Chart {
    /// A chart with no series yet.
    pub fn new(x: Axis, y: Axis) -> Self {
        Self { x, y, series: Vec::new() }
    }

    fn with(mut self, name: &str, is_line: bool, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        let places = points.into_iter().map(|(x, y)| (self.x.place(x), self.y.place(y)));
        let places = places.filter(|(x, y)| x.is_finite() && y.is_finite()).collect();
        self.series.push(Series { name: name.into(), is_line, places });
        self
    }

    /// Adds a line through `points`.
    pub fn line(self, name: &str, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        self.with(name, true, points)
    }

    /// Adds a dot at each of `points`.
    pub fn points(self, name: &str, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        self.with(name, false, points)
    }

    /// Draws it.
    pub fn svg(&self) -> Result<String> {
        let all = || self.series.iter().flat_map(|series| &series.places);
        let (x, y) = (span(all().map(|place| place.0)), span(all().map(|place| place.1)));
        draw(SIZE, |area| {
            let (left, legend) = area.split_horizontally(SIZE.0 - LEGEND);
            let mut plot = frame(&left, (&self.x, x), (Some(&self.y), y))?;
            for ((series, colour), row) in self.series.iter().zip(COLOURS.iter().cycle()).zip(1..) {
                let places = series.places.iter().copied();
                if series.is_line && places.len() > 1 {
                    plot.draw_series(LineSeries::new(places, colour.stroke_width(2)))?;
                } else {
                    let (radius, opacity) = if places.len() > 200 { (2, 0.35) } else { (3, 0.9) };
                    plot.draw_series(
                        places.map(|place| Circle::new(place, radius, colour.mix(opacity).filled())),
                    )?;
                }
                legend.draw(&Rectangle::new([(4, 20 * row + 2), (18, 20 * row + 8)], colour.filled()))?;
                legend.draw(&Text::new(series.name.as_str(), (24, 20 * row), FONT))?;
            }
            Ok(())
        })
    }
}

/// A box for each named group: its quartiles, with whiskers to its extremes.
pub fn box_plot(title: &str, groups: &[(String, Vec<f64>)]) -> Result<String> {
    const ROW: u32 = 40;
    let (x, rows) = (span(groups.iter().flat_map(|group| group.1.iter().copied())), groups.len().max(1));
    draw((SIZE.0, 70 + ROW * rows as u32), |area| {
        let (left, _) = area.split_horizontally(SIZE.0 - LEGEND);
        let mut plot = frame(&left, (&Axis::linear(title), x.clone()), (None, 0.0..rows as f64))?;
        for (index, ((name, values), colour)) in groups.iter().zip(COLOURS.iter().cycle()).enumerate() {
            let y = (rows - index) as f64 - 0.5;
            let (right, middle) = plot.backend_coord(&(x.end, y));
            area.draw(&Text::new(name.as_str(), (right + 10, middle - 6), FONT))?;
            let Some([least, low, median, high, most]) = quartiles(values) else { continue };
            plot.draw_series([Rectangle::new([(low, y - 0.3), (high, y + 0.3)], colour.mix(0.3).filled())])?;
            let marks = [(least, 0.15), (median, 0.3), (most, 0.15)]
                .map(|(x, reach)| [(x, y - reach), (x, y + reach)]);
            let lines = [[(least, y), (low, y)], [(high, y), (most, y)]].into_iter().chain(marks);
            plot.draw_series(lines.map(|ends| PathElement::new(ends, colour.stroke_width(2))))?;
        }
        Ok(())
    })
}

fn quartiles(values: &[f64]) -> Option<[f64; 5]> {
    let mut sorted: Vec<_> = values.iter().copied().filter(|value| value.is_finite()).collect();
    sorted.sort_unstable_by(f64::total_cmp);
    let last = sorted.len().checked_sub(1)? as f64;
    Some([0.0, 0.25, 0.5, 0.75, 1.0].map(|share| {
        let (below, above) = (sorted[(share * last) as usize], sorted[(share * last).ceil() as usize]);
        below + (above - below) * (share * last).fract()
    }))
}

/// A range with a little room around the values, and never empty.
fn span(values: impl Iterator<Item = f64>) -> Range<f64> {
    let ends = values.filter(|value| value.is_finite()).map(|value| (value, value));
    let (low, high) = ends.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default();
    let room = if high - low > 1e-12 * high.abs() { 0.03 * (high - low) } else { 0.05 * high.abs().max(1.0) };
    low - room..high + room
}

fn draw(size: (u32, u32), paint: impl FnOnce(&Area) -> Result<()>) -> Result<String> {
    let mut svg = String::new();
    // Dropping the area closes the SVG.
    paint(&SVGBackend::with_string(&mut svg, size).into_drawing_area())?;
    Ok(svg)
}

fn frame<'a, 'b>(
    area: &'a Area<'b>,
    x: (&Axis, Range<f64>),
    y: (Option<&Axis>, Range<f64>),
) -> Result<Plot<'a, 'b>> {
    // A logarithmic axis that spans enough has its ticks on whole powers of ten.
    let ticks = |axis: &Axis, range: &Range<f64>| match (range.end - range.start) as usize {
        decades @ 2..8 if axis.is_log => decades + 1,
        _ => 8,
    };
    let (x_ticks, y_ticks) = (ticks(x.0, &x.1), y.0.map_or(0, |axis| ticks(axis, &y.1)));
    let mut plot = ChartBuilder::on(area)
        .margin(10)
        .x_label_area_size(50)
        .y_label_area_size(if y.0.is_some() { 85 } else { 10 })
        .build_cartesian_2d(x.1, y.1)?;
    plot.configure_mesh()
        .max_light_lines(0)
        .bold_line_style(BLACK.mix(0.08))
        .axis_style(BLACK.mix(0.4))
        .label_style(FONT)
        .x_labels(x_ticks)
        .y_labels(y_ticks)
        .x_desc(&x.0.title)
        .y_desc(y.0.map_or("", |axis| &axis.title))
        .x_label_formatter(&|&place| x.0.label(place))
        .y_label_formatter(&|&place| y.0.map(|axis| axis.label(place)).unwrap_or_default())
        .draw()?;
    Ok(plot)
}
