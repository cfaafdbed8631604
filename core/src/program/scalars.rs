//! Arithmetic on rows of scalars, while a program is recorded.

use std::ops::{Add, Mul, Neg, Sub};

use super::{Builder, Fold, Lifetime, Op, Scalar, ScalarsId};
use crate::arith::scalar::ScalarOp;

/// A scalar for each column of a matrix, or one for all. Constants fold as they are recorded.
#[derive(Clone, Copy, Debug)]
pub struct Scalars<'b> {
    pub(super) builder: &'b Builder,
    pub(super) scalar: Scalar,
}

impl<'b> Scalars<'b> {
    /// The builder that records them.
    pub fn builder(self) -> &'b Builder {
        self.builder
    }

    /// The name by which a machine knows a variable or an input.
    pub fn id(self) -> ScalarsId {
        match self.scalar {
            Scalar::Stored(id) => id,
            Scalar::Constant(value) => panic!("the constant {value} is not stored"),
        }
    }

    /// How many are stored.
    pub fn width(self) -> usize {
        match self.scalar {
            Scalar::Stored(id) => self.builder.program.borrow().scalars[id.0].len,
            Scalar::Constant(_) => 1,
        }
    }

    /// Their value, where it is known while recording.
    pub fn as_constant(self) -> Option<f64> {
        match self.scalar {
            Scalar::Constant(value) => Some(value),
            Scalar::Stored(_) => None,
        }
    }

    pub(super) fn for_columns(self, cols: usize) -> Scalar {
        assert!([1, cols].contains(&self.width()), "{} scalars for {cols} columns", self.width());
        self.scalar
    }

    /// Any operation of the scalar unit.
    pub fn apply(self, op: ScalarOp, other: Self) -> Self {
        let lives_on = |s: Self| match s.scalar {
            Scalar::Stored(id) => s.builder.program.borrow().scalars[id.0].lifetime == Lifetime::Variable,
            Scalar::Constant(_) => false,
        };
        // A variable may be assigned later, so a result must not be an alias of one.
        let foldable = !lives_on(self) && !lives_on(other);
        match (op, self.as_constant(), other.as_constant()) {
            (_, Some(a), Some(b)) => self.builder.constant(op.float(a, b)),
            (ScalarOp::Mul, Some(0.0), _) | (ScalarOp::Mul, _, Some(0.0)) => self.builder.constant(0.0),
            (ScalarOp::Mul, Some(1.0), _) | (ScalarOp::Add, Some(0.0), _) if foldable => other,
            (ScalarOp::Mul, _, Some(1.0)) | (ScalarOp::Add | ScalarOp::Sub, _, Some(0.0)) if foldable => self,
            _ => {
                let len = self.width().max(other.width());
                let (a, b) = (self.for_columns(len), other.for_columns(len));
                self.builder.record_scalars(len, |out| Op::Scalar { out, op, a, b })
            }
        }
    }

    /// The larger, column by column.
    pub fn max(self, other: Self) -> Self {
        self.apply(ScalarOp::Max, other)
    }

    /// No more than `limit`.
    pub fn at_most(self, limit: f64) -> Self {
        self.apply(ScalarOp::Min, self.builder.constant(limit))
    }

    /// `1 / sqrt`, or 0 where they are not positive.
    pub fn rsqrt(self) -> Self {
        self.apply(ScalarOp::Rsqrt, self.builder.constant(0.0))
    }

    /// The square root, or 0 where they are not positive.
    pub fn sqrt(self) -> Self {
        self * self.rsqrt()
    }

    /// The reciprocal, or 0 where they are not positive.
    pub fn recip(self) -> Self {
        let root = self.rsqrt();
        root * root
    }

    /// The largest scale of a product that does not exceed this scalar.
    pub fn as_scale(self) -> Self {
        self.at_most(1.0).apply(ScalarOp::PowerOfTwo, self.builder.constant(0.0))
    }

    /// The sum of their magnitudes.
    pub fn total(self) -> Self {
        self.fold(Fold::Total)
    }

    /// The largest of their magnitudes.
    pub fn largest(self) -> Self {
        self.fold(Fold::Largest)
    }

    fn fold(self, fold: Fold) -> Self {
        match self.scalar {
            Scalar::Constant(value) => self.builder.constant(value.abs()),
            Scalar::Stored(a) => self.builder.record_scalars(1, |out| Op::Fold { out, a, fold }),
        }
    }

    /// Stores `value` in this variable.
    pub fn assign(self, value: Self) {
        let (a, b) = (value.for_columns(self.width()), Scalar::Constant(0.0));
        self.builder.open.borrow_mut().push(Op::Scalar { out: self.id(), op: ScalarOp::Add, a, b });
    }
}

macro_rules! operator {
    ($name:ident, $method:ident) => {
        impl $name for Scalars<'_> {
            type Output = Self;
            fn $method(self, other: Self) -> Self {
                self.apply(ScalarOp::$name, other)
            }
        }

        impl $name<f64> for Scalars<'_> {
            type Output = Self;
            fn $method(self, other: f64) -> Self {
                self.apply(ScalarOp::$name, self.builder.constant(other))
            }
        }
    };
}

operator!(Add, add);
operator!(Sub, sub);
operator!(Mul, mul);

impl Neg for Scalars<'_> {
    type Output = Self;
    fn neg(self) -> Self {
        self * -1.0
    }
}
