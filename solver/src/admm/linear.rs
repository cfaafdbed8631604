//! ADMM's linear step, on any engine.

use gradless_core::Result;
use gradless_core::backend::Counters;
use ndarray::{Array2, ArrayView2};

use crate::fixed::{Core, Given};
use crate::float::{self, Normal};
use crate::system::System;
use crate::{Engine, Matrix};

/// Solves with `sum of w B'B` over some blocks `B`, for weights `w` that change now and then.
pub struct Linear<'a> {
    blocks: Vec<&'a Matrix>,
    normals: Vec<Normal<'a>>,
    weights: Vec<f64>,
    core: Option<Core>,
}

impl<'a> Linear<'a> {
    /// Every weight starts at 1.
    pub fn new(blocks: Vec<&'a Matrix>, width: usize, engine: Engine) -> Result<Self> {
        let normals = blocks.iter().map(|block| Normal::of(block)).collect();
        let mut linear = Self { weights: vec![1.0; blocks.len()], blocks, normals, core: None };
        if !matches!(engine, Engine::Float) {
            linear.core = Some(Core::load(engine, &linear.system(), width)?);
        }
        Ok(linear)
    }

    fn system(&self) -> System<'a> {
        System { blocks: self.weights.iter().map(|weight| weight.sqrt()).zip(self.blocks.clone()).collect() }
    }

    pub fn reweigh(&mut self, weights: Vec<f64>) -> Result<()> {
        self.weights = weights;
        let system = self.system();
        self.core.iter_mut().try_for_each(|core| core.write(&system))
    }

    /// `B'B x` for one block.
    pub fn normal_times(&self, block: usize, x: ArrayView2<f64>) -> Array2<f64> {
        self.normals[block].times(x)
    }

    /// A step that explains all but `share` of `g`, and the iterations that it took.
    pub fn correct(&mut self, g: ArrayView2<f64>, share: f64) -> Result<(Array2<f64>, usize)> {
        let limit = 20 + 4 * g.nrows();
        let Some(core) = &mut self.core else {
            let sum: Vec<_> = self.weights.iter().copied().zip(&self.normals).collect();
            return Ok(float::correct(&sum, g, share, limit));
        };
        core.solve(Given::Gradient, g, share, limit).map(|correction| (correction.x, correction.iterations))
    }

    pub fn counters(&mut self) -> Result<Option<Counters>> {
        self.core.as_mut().map(Core::counters).transpose()
    }
}
