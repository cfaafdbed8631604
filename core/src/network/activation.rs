//! Piecewise-linear activation functions.

use serde::{Deserialize, Serialize};

use crate::dataset::ONE;
use crate::error::ensure;
use crate::program::{Matrix, Merge};
use crate::{Error, Result};

/// A continuous, non-decreasing, piecewise-linear function.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct Activation {
    name: String,
    kinks: Vec<f64>,
    slopes: Vec<f64>,
    at_zero: f64,
}

#[derive(Deserialize)]
struct Unchecked {
    name: String,
    kinks: Vec<f64>,
    slopes: Vec<f64>,
    at_zero: f64,
}

impl TryFrom<Unchecked> for Activation {
    type Error = Error;
    fn try_from(stored: Unchecked) -> Result<Self> {
        Self::new(&stored.name, &stored.kinks, &stored.slopes, stored.at_zero)
    }
}

/// One straight piece of an [`Activation`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Piece {
    /// Where it begins; minus infinity for the first.
    pub from: f64,
    /// Where it ends; infinity for the last.
    pub to: f64,
    /// Its slope.
    pub slope: f64,
}

impl Piece {
    /// Its point nearest to zero.
    pub fn anchor(&self) -> f64 {
        0f64.clamp(self.from, self.to)
    }
}

impl Activation {
    /// The names that [`Activation::named`] knows.
    pub const NAMES: [&str; 4] = ["relu", "leaky-relu", "hard-sigmoid", "hard-tanh"];

    /// The function with `slopes[i]` up to `kinks[i]`, the last slope beyond, and `h(0) = at_zero`.
    pub fn new(name: &str, kinks: &[f64], slopes: &[f64], at_zero: f64) -> Result<Self> {
        ensure!(
            kinks.len() <= 16
                && kinks.is_sorted_by(|a, b| a < b)
                && kinks.iter().all(|kink| kink.abs() <= 32.0),
            "an activation has at most 16 rising kinks within ±32, not {kinks:?}"
        );
        ensure!(
            slopes.len() == kinks.len() + 1
                && slopes.iter().all(|slope| (0.0..=4.0).contains(slope))
                && slopes.iter().any(|&slope| slope > 0.0),
            "an activation has one more slope than kinks, each from 0 to 4 and not all 0, not {slopes:?}"
        );
        ensure!(at_zero.abs() <= 32.0, "an activation's value at 0 is within ±32, not {at_zero}");
        Ok(Self { name: name.into(), kinks: kinks.into(), slopes: slopes.into(), at_zero })
    }

    /// A built-in activation, as PyTorch defines it.
    pub fn named(name: &str) -> Result<Self> {
        match name {
            "relu" => Self::new(name, &[0.0], &[0.0, 1.0], 0.0),
            "leaky-relu" => Self::new(name, &[0.0], &[0.01, 1.0], 0.0),
            "hard-sigmoid" => Self::new(name, &[-3.0, 3.0], &[0.0, 1.0 / 6.0, 0.0], 0.5),
            "hard-tanh" => Self::new(name, &[-1.0, 1.0], &[0.0, 1.0, 0.0], 0.0),
            _ => Err(Error::Invalid(format!("no activation {name:?}; there are {}", Self::NAMES.join(", ")))),
        }
    }

    /// `max(z, 0)`.
    pub fn relu() -> Self {
        Self::named("relu").expect("a built-in")
    }

    /// Whether it is `max(z, 0)`, whatever its name.
    pub fn is_relu(&self) -> bool {
        self.kinks == [0.0] && self.slopes == [0.0, 1.0] && self.at_zero == 0.0
    }

    /// Whether `h(c z) = c h(z)` for every positive `c`.
    pub fn is_homogeneous(&self) -> bool {
        self.kinks.iter().all(|&kink| kink == 0.0) && self.at_zero == 0.0
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its pieces, from left to right. `h(z) = h(0) + sum of slope (clamp(z, from, to) - anchor)`.
    pub fn pieces(&self) -> impl Iterator<Item = Piece> + '_ {
        self.slopes.iter().enumerate().map(|(i, &slope)| Piece {
            from: i.checked_sub(1).map_or(f64::NEG_INFINITY, |before| self.kinks[before]),
            to: self.kinks.get(i).copied().unwrap_or(f64::INFINITY),
            slope,
        })
    }

    /// Its greatest slope.
    pub fn steepest(&self) -> f64 {
        self.slopes.iter().copied().fold(0.0, f64::max)
    }

    /// `h(z)`.
    pub fn value(&self, z: f64) -> f64 {
        self.pieces().map(|p| p.slope * (z.clamp(p.from, p.to) - p.anchor())).sum::<f64>() + self.at_zero
    }

    /// Records `h(z)` on [`crate::dataset::Value`] words.
    pub fn record<'b>(&self, z: Matrix<'b>) -> Matrix<'b> {
        let sloped = || self.pieces().filter(|piece| piece.slope > 0.0);
        let offset = (self.at_zero - sloped().map(|piece| piece.slope * piece.anchor()).sum::<f64>()) * ONE;
        let limit = |z: Matrix<'b>, merge, end: f64| {
            // `z` was counted if it saturated.
            if end.is_finite() { z.map(1.0, merge, end * ONE).clamping() } else { z }
        };
        let add_piece = |sum: Option<Matrix<'b>>, piece: Piece| {
            let part = limit(limit(z, Merge::Max, piece.from), Merge::Min, piece.to);
            Some(match sum {
                Some(sum) => part.scale_add(piece.slope, sum),
                None if piece.slope == 1.0 && offset == 0.0 => part,
                None => part.scale_add(piece.slope, offset),
            })
        };
        sloped().fold(None, add_piece).expect("some piece has a slope")
    }
}
