//! What a caller chooses.

use gradless_core::Result;
use gradless_core::backend::Backend;
use gradless_core::lsmr::Tolerances;
use ndarray::{Array2, ArrayView2};

use crate::Matrix;

/// What makes the LSMR iterations.
#[derive(Clone, Copy)]
pub enum Engine<'a> {
    /// This process, in `f64`.
    Float,
    /// A fixed-point back end in this process. A sparse matrix stays sparse, with the same bits.
    Cpu(&'a dyn Backend),
    /// A fixed-point back end that holds the whole matrix, such as an accelerator.
    Device(&'a dyn Backend),
}

/// How [`Engine::Float`] builds its basis. In exact arithmetic the iterates are the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// From `A`, as SciPy does.
    GolubKahan,
    /// From `A'A`, which is faster for a tall, dense `A`. Golub-Kahan takes over if `A` proves too
    /// ill-conditioned.
    Gram,
}

/// The options of [`crate::solve`] and [`crate::fit`].
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Adds `damp^2 |x|^2` to `|A x - b|^2`.
    pub damp: f64,
    /// Where to start: one column, or one for each right-hand side.
    pub x0: Option<Array2<f64>>,
    /// See [`Tolerances`]; by default 1e-10. For ADMM it bounds the relative primal and dual
    /// residuals, and with a penalty its default is 1e-7, or 5e-7 for total variation.
    pub atol: Option<f64>,
    /// See [`Tolerances`]; by default 1e-10.
    pub btol: Option<f64>,
    /// See [`Tolerances`]; by default 1e8.
    pub conlim: Option<f64>,
    /// The most iterations: of LSMR for each right-hand side, or of ADMM.
    pub maxiter: Option<usize>,
    /// Whether to solve for `A` with columns of one length. By default, when `A` is not wide and
    /// their lengths differ more than 100 times.
    pub scale_columns: Option<bool>,
    /// By default, whichever is faster.
    pub form: Option<Form>,
}

impl Options {
    pub(crate) fn tolerances(&self) -> Tolerances {
        let (atol, btol) = (self.atol.unwrap_or(1e-10), self.btol.unwrap_or(1e-10));
        Tolerances { atol, btol, conlim: self.conlim.unwrap_or(1e8) }
    }

    /// Refuses values out of range, and shapes that do not fit together.
    pub(crate) fn check(&self, a: &Matrix, b: ArrayView2<f64>) -> Result<()> {
        let Tolerances { atol, btol, conlim } = self.tolerances();
        for (name, value) in [("atol", atol), ("btol", btol)] {
            ensure!((0.0..1.0).contains(&value), "{name} is {value}; it must be at least 0 and under 1");
        }
        ensure!(conlim >= 0.0, "conlim is {conlim}; it must not be negative");
        let damp = self.damp;
        ensure!(damp.is_finite() && damp >= 0.0, "damp is {damp}; it must be finite and not negative");
        ensure!(self.maxiter != Some(0), "maxiter is 0; it must be at least 1");

        let ((rows, cols), (b_rows, width)) = (a.dim(), b.dim());
        ensure!(rows > 0 && cols > 0 && width > 0, "A is {rows} x {cols} and B is {b_rows} x {width}");
        ensure!(
            b_rows == rows,
            "A has {rows} rows and B has {b_rows}; each right-hand side is a column of B"
        );
        crate::matrix::check_dense("the answer", cols, width)?;
        if let Some(x0) = &self.x0 {
            let (given_rows, given_cols) = x0.dim();
            let fits = given_rows == cols && [1, width].contains(&given_cols);
            ensure!(fits, "x0 is {given_rows} x {given_cols}, and the answer is {cols} x {width}");
            ensure!(x0.iter().all(|value| value.is_finite()), "x0 holds a value that is not finite");
        }
        Ok(())
    }

    /// The starting point, of the answer's shape.
    pub(crate) fn start(&self, shape: (usize, usize)) -> Array2<f64> {
        let mut x = Array2::zeros(shape);
        self.x0.iter().for_each(|x0| x.assign(x0));
        x
    }
}
