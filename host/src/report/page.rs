//! A page that needs no other file and runs no script. Every text is escaped.

use std::path::Path;

use anyhow::Result;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::output;

/// A page, built from top to bottom.
#[derive(Clone, Debug)]
pub struct Page {
    title: String,
    parts: Vec<Markup>,
}

impl Page {
    /// A page with only its title.
    pub fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), parts: Vec::new() }
    }

    fn add(&mut self, part: Markup) -> &mut Self {
        self.parts.push(part);
        self
    }

    /// Starts a section.
    pub fn heading(&mut self, text: &str) -> &mut Self {
        self.add(html! { h2 { (text) } })
    }

    /// Adds a paragraph.
    pub fn text(&mut self, text: &str) -> &mut Self {
        self.add(html! { p { (text) } })
    }

    /// Adds a table whose first row is its header.
    pub fn table(&mut self, rows: &[Vec<String>]) -> &mut Self {
        self.add(html! { div.wide { table {
            @for (index, row) in rows.iter().enumerate() {
                tr { @for cell in row { @if index == 0 { th { (cell) } } @else { td { (cell) } } } }
            }
        } } })
    }

    /// Adds a square of counts, each shaded by its share of its row: blue on the diagonal, else red.
    pub fn matrix(&mut self, names: &[String], counts: &[Vec<usize>]) -> &mut Self {
        let shade = |row: usize, column: usize| {
            let share = counts[row][column] as f64 / counts[row].iter().sum::<usize>().max(1) as f64;
            let colour = if row == column { "0,114,178" } else { "213,94,0" };
            format!("background:rgba({colour},{:.2})", 0.55 * share.sqrt())
        };
        self.add(html! { div.wide { table.matrix {
            tr { th {} @for name in names { th { (name) } } }
            @for (row, name) in names.iter().enumerate() {
                tr {
                    th { (name) }
                    @for (column, &count) in counts[row].iter().enumerate() {
                        @if count > 0 { td style=(shade(row, column)) { (count) } } @else { td {} }
                    }
                }
            }
        } } })
    }

    /// Adds the SVG of a [`super::Chart`] or a [`super::box_plot`].
    pub fn figure(&mut self, svg: &str) -> &mut Self {
        self.add(html! { figure { (PreEscaped(svg)) } })
    }

    /// The whole page.
    pub fn html(&self) -> String {
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (self.title) }
                    style { (PreEscaped(include_str!("style.css"))) }
                }
                body { h1 { (self.title) } @for part in &self.parts { (part) } }
            }
        };
        page.into_string()
    }

    /// Writes the page, whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        output::write(path.as_ref(), self.html())
    }
}
