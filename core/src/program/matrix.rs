//! Kernel calls on matrices of words, while a program is recorded.

use super::{Builder, Factor, Lifetime, MatrixId, Merge, Op, Operand, Reduction, Scalar, Scalars, Term};
use crate::arith::word::{MAX_DEPTH, MAX_GAIN_SHIFT};

/// A matrix of words. Its methods record one kernel call each.
#[derive(Clone, Copy, Debug)]
pub struct Matrix<'b> {
    pub(super) builder: &'b Builder,
    pub(super) id: MatrixId,
    pub(super) rows: usize,
    pub(super) cols: usize,
}

/// A matrix as a product reads it: as stored, or transposed at no cost.
#[derive(Clone, Copy, Debug)]
pub struct Transposed<'b> {
    matrix: Matrix<'b>,
    transposed: bool,
}

impl<'b> From<Matrix<'b>> for Transposed<'b> {
    fn from(matrix: Matrix<'b>) -> Self {
        Self { matrix, transposed: false }
    }
}

impl<'b> Transposed<'b> {
    fn operand(self) -> Operand {
        Operand { matrix: self.matrix.id, transposed: self.transposed }
    }

    /// The other way round.
    pub fn t(self) -> Self {
        Self { transposed: !self.transposed, ..self }
    }

    /// `self other scale`, where `scale` comes from [`Scalars::as_scale`].
    pub fn times(self, other: impl Into<Self>, scale: impl IntoScalars<'b>) -> Matrix<'b> {
        self.product(other.into(), scale, None)
    }

    fn product(self, other: Self, scale: impl IntoScalars<'b>, bias: Option<Matrix<'b>>) -> Matrix<'b> {
        let builder = self.matrix.builder;
        let (a, b) = (self.operand(), other.operand());
        let [(rows, depth), (other_depth, cols)] = [a, b].map(|side| builder.program.borrow().shape(side));
        assert!(depth == other_depth && depth <= MAX_DEPTH, "a product of depths {depth} and {other_depth}");
        assert!(!(a.transposed && b.transposed), "both operands are transposed");
        assert!(bias.is_none_or(|bias| (bias.rows, bias.cols) == (1, cols)), "a bias of another shape");
        let scale = scale.into_scalars(builder);
        if let Some(constant) = scale.as_constant() {
            assert_eq!(scale.as_scale().as_constant(), Some(constant), "not a scale");
        }
        let (scale, bias) = (scale.for_columns(1), bias.map(|bias| bias.id));
        builder.record_matrix(rows, cols, |out| Op::Product { out, a, b, scale, bias })
    }
}

/// Scalars, or a constant that stands for them.
pub trait IntoScalars<'b> {
    fn into_scalars(self, builder: &'b Builder) -> Scalars<'b>;
}

impl<'b> IntoScalars<'b> for f64 {
    fn into_scalars(self, builder: &'b Builder) -> Scalars<'b> {
        builder.constant(self)
    }
}

impl<'b> IntoScalars<'b> for Scalars<'b> {
    fn into_scalars(self, _: &'b Builder) -> Self {
        self
    }
}

/// What a map can merge with: a matrix of the same shape, scalars or a constant.
pub trait IntoTerm<'b> {
    fn into_term(self, like: Matrix<'b>) -> Term;
}

impl<'b, S: IntoScalars<'b>> IntoTerm<'b> for S {
    fn into_term(self, like: Matrix<'b>) -> Term {
        Term::Scalar(self.into_scalars(like.builder).for_columns(like.cols))
    }
}

impl<'b> IntoTerm<'b> for Matrix<'b> {
    fn into_term(self, like: Matrix<'b>) -> Term {
        Term::Matrix(like.matching(self))
    }
}

impl<'b> Matrix<'b> {
    /// The builder that records it.
    pub fn builder(self) -> &'b Builder {
        self.builder
    }

    /// The name by which a machine knows a variable or an input.
    pub fn id(self) -> MatrixId {
        self.id
    }

    /// How many rows it has.
    pub fn rows(self) -> usize {
        self.rows
    }

    /// How many columns it has.
    pub fn cols(self) -> usize {
        self.cols
    }

    fn matching(self, other: Self) -> MatrixId {
        assert_eq!((self.rows, self.cols), (other.rows, other.cols), "matrices of two shapes");
        other.id
    }

    /// Its transpose, as the operand of a product.
    pub fn t(self) -> Transposed<'b> {
        Transposed::from(self).t()
    }

    /// Its transpose, stored.
    pub fn transpose(self) -> Self {
        self.builder.record_matrix(self.cols, self.rows, |out| Op::Transpose { out, a: self.id })
    }

    /// `self other scale`, where `scale` comes from [`Scalars::as_scale`].
    pub fn times(self, other: impl Into<Transposed<'b>>, scale: impl IntoScalars<'b>) -> Self {
        Transposed::from(self).times(other, scale)
    }

    /// `self other scale`, with `bias` added to every row.
    pub fn affine(self, other: Self, scale: impl IntoScalars<'b>, bias: Self) -> Self {
        Transposed::from(self).product(other.into(), scale, Some(bias))
    }

    fn record_map(self, factor: Factor, merge: Merge, term: Term) -> Self {
        let map = |out| Op::Map { out, a: self.id, factor, merge, term, clamps: false };
        self.builder.record_matrix(self.rows, self.cols, map)
    }

    /// `merge(self factor, term)`, element by element.
    pub fn map(self, factor: impl IntoScalars<'b>, merge: Merge, term: impl IntoTerm<'b>) -> Self {
        let factor = factor.into_scalars(self.builder).for_columns(self.cols);
        self.record_map(Factor::Scalar(factor), merge, term.into_term(self))
    }

    /// `self factor`, with a factor for each column.
    pub fn scale(self, factor: impl IntoScalars<'b>) -> Self {
        self.scale_add(factor, 0.0)
    }

    /// `self factor + term`.
    pub fn scale_add(self, factor: impl IntoScalars<'b>, term: impl IntoTerm<'b>) -> Self {
        self.map(factor, Merge::Add, term)
    }

    /// `self + term`.
    pub fn plus(self, term: impl IntoTerm<'b>) -> Self {
        self.scale_add(1.0, term)
    }

    /// No less than `term`.
    pub fn at_least(self, term: impl IntoTerm<'b>) -> Self {
        self.map(1.0, Merge::Max, term)
    }

    /// No more than `term`.
    pub fn at_most(self, term: impl IntoTerm<'b>) -> Self {
        self.map(1.0, Merge::Min, term)
    }

    /// `self other / 2^shift + offset`, element by element.
    pub fn multiply(self, other: Self, shift: u32, offset: impl IntoScalars<'b>) -> Self {
        assert!(shift <= MAX_GAIN_SHIFT, "a shift of {shift}");
        self.record_map(Factor::Matrix(self.matching(other), shift), Merge::Add, offset.into_term(self))
    }

    /// Says that the map which just made this matrix may saturate by design.
    pub fn clamping(self) -> Self {
        match self.builder.open.borrow_mut().last_mut() {
            Some(Op::Map { out, clamps, .. }) if *out == self.id => *clamps = true,
            last => panic!("{last:?} is not the map that made {:?}", self.id),
        }
        self
    }

    /// `positive` where this matrix is positive, and elsewhere `otherwise` or zero.
    pub fn select(self, positive: Self, otherwise: Option<Self>) -> Self {
        let (positive, otherwise) = (self.matching(positive), otherwise.map(|m| self.matching(m)));
        self.builder.record_matrix(self.rows, self.cols, |out| Op::Select {
            out,
            test: self.id,
            positive,
            otherwise,
        })
    }

    fn reduce(self, reduction: Reduction) -> Scalars<'b> {
        assert!(self.rows <= MAX_DEPTH, "a sum over {} rows", self.rows);
        self.builder.record_scalars(self.cols, |out| Op::Reduce { out, a: self.id, reduction })
    }

    /// Each column's sum.
    pub fn sums(self) -> Scalars<'b> {
        self.reduce(Reduction::Sum)
    }

    /// Each column's largest word.
    pub fn maxima(self) -> Scalars<'b> {
        self.reduce(Reduction::Max)
    }

    /// Each column's inner product with the same column of `other`.
    pub fn dots(self, other: Self) -> Scalars<'b> {
        self.reduce(Reduction::Dot(self.matching(other)))
    }

    /// Each column's squared norm.
    pub fn squares(self) -> Scalars<'b> {
        self.dots(self)
    }

    /// Stores `value` in this variable. Use the variable from here on: where the last matrix
    /// operation was a map that made `value`, that map now writes the variable instead.
    pub fn assign(self, value: Self) {
        let value = self.matching(value);
        let temporary = self.builder.program.borrow().matrix(value).lifetime == Lifetime::Temporary;
        let mut open = self.builder.open.borrow_mut();
        let last = open.iter_mut().rfind(|op| !matches!(op, Op::Scalar { .. }));
        match last {
            Some(Op::Map { out, .. }) if temporary && *out == value => *out = self.id,
            _ => open.push(Op::Map {
                out: self.id,
                a: value,
                factor: Factor::Scalar(Scalar::Constant(1.0)),
                merge: Merge::Add,
                term: Term::Scalar(Scalar::Constant(0.0)),
                clamps: true,
            }),
        }
    }
}
