//! An algorithm as data: straight-line routines over the kernel set.
//!
//! LSMR and ADMM are written once, against a [`Builder`]. Every back end runs the [`Program`] that
//! it records: at once on the CPU, or as commands on the accelerator.

mod builder;
mod matrix;
mod op;
mod rename;
mod scalars;
mod scaled;

pub use builder::Builder;
pub use matrix::{Matrix, Transposed};
pub use op::{Factor, Fold, Merge, Op, Operand, Reduction, Scalar, Slot, Term};
pub use scalars::Scalars;
pub use scaled::{FULL_SCALE, Scaled, safe_scale};

/// Names a matrix: an index into [`Program::matrices`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct MatrixId(pub usize);

/// Names a row of scalars: an index into [`Program::scalars`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ScalarsId(pub usize);

/// Names a routine: an index into [`Program::routines`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RoutineId(pub usize);

/// How long a matrix or a row of scalars lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lifetime {
    /// Written by one operation and read later in the same routine. A back end may reuse its room.
    Temporary,
    /// Starts as zero, keeps its value between runs, and can be read and written by the host.
    Variable,
    /// Written by the host between runs, and only read by them, so a device may double-buffer it.
    Input,
    /// The exact sums of a product, whose scale is ignored and which has no bias, or of a sum or
    /// inner product over rows. No operation reads them; the host does, before the next run.
    Sums,
}

/// The shape of a matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MatrixDecl {
    /// At least 1.
    pub rows: usize,
    /// At least 1.
    pub cols: usize,
    /// How long it lives.
    pub lifetime: Lifetime,
}

/// The shape of a row of scalars.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ScalarsDecl {
    /// One for each column of some matrix, or 1, which stands for any number of equal ones.
    pub len: usize,
    /// How long it lives.
    pub lifetime: Lifetime,
}

/// Routines that share variables.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Program {
    /// Every matrix. A temporary that no operation mentions needs no room.
    pub matrices: Vec<MatrixDecl>,
    /// Every row of scalars.
    pub scalars: Vec<ScalarsDecl>,
    /// Each runs its operations as if in order.
    pub routines: Vec<Vec<Op>>,
}

impl Program {
    /// The declaration of a matrix.
    pub fn matrix(&self, id: MatrixId) -> MatrixDecl {
        self.matrices[id.0]
    }

    /// The rows and columns of a product's operand, after any transposition.
    pub fn shape(&self, operand: Operand) -> (usize, usize) {
        let MatrixDecl { rows, cols, .. } = self.matrix(operand.matrix);
        if operand.transposed { (cols, rows) } else { (rows, cols) }
    }

    /// How long a slot lives.
    pub fn lifetime(&self, slot: Slot) -> Lifetime {
        match slot {
            Slot::Matrix(id) => self.matrices[id.0].lifetime,
            Slot::Scalars(id) => self.scalars[id.0].lifetime,
        }
    }

    /// Every matrix and every row of scalars.
    pub fn slots(&self) -> impl Iterator<Item = Slot> {
        let matrices = (0..self.matrices.len()).map(|id| Slot::Matrix(MatrixId(id)));
        let scalars = (0..self.scalars.len()).map(|id| Slot::Scalars(ScalarsId(id)));
        matrices.chain(scalars)
    }

    /// The slots whose values are all that one run hands to the next.
    pub fn variables(&self) -> impl Iterator<Item = Slot> {
        self.slots().filter(|&slot| self.lifetime(slot) == Lifetime::Variable)
    }
}
