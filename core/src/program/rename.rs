//! The same operation on other slots.

use super::{Factor, MatrixId, Op, Operand, Reduction, Scalar, ScalarsId, Slot, Term};

/// Hands out slots in turn, each in place of one of its kind.
struct Slots<I>(I);

impl<I: Iterator<Item = Slot>> Slots<I> {
    fn matrix(&mut self, id: &mut MatrixId) {
        let Some(Slot::Matrix(next)) = self.0.next() else { unreachable!("no matrix for {id:?}") };
        *id = next;
    }

    fn scalars(&mut self, id: &mut ScalarsId) {
        let Some(Slot::Scalars(next)) = self.0.next() else { unreachable!("no scalars for {id:?}") };
        *id = next;
    }

    fn scalar(&mut self, scalar: &mut Scalar) {
        if let Scalar::Stored(id) = scalar {
            self.scalars(id);
        }
    }
}

impl Op {
    /// The same operation, writing `out` and reading `inputs`, which follow the order of [`Op::inputs`].
    pub fn renamed(mut self, out: Slot, inputs: impl IntoIterator<Item = Slot>) -> Self {
        let mut slots = Slots([out].into_iter().chain(inputs));
        match &mut self {
            Self::Product {
                out,
                a: Operand { matrix: a, .. },
                b: Operand { matrix: b, .. },
                scale,
                bias,
            } => {
                [out, a, b].into_iter().for_each(|id| slots.matrix(id));
                slots.scalar(scale);
                bias.iter_mut().for_each(|id| slots.matrix(id));
            }
            Self::Map { out, a, factor, term, .. } => {
                [out, a].into_iter().for_each(|id| slots.matrix(id));
                match factor {
                    Factor::Scalar(factor) => slots.scalar(factor),
                    Factor::Matrix(id, _) => slots.matrix(id),
                }
                match term {
                    Term::Scalar(term) => slots.scalar(term),
                    Term::Matrix(id) => slots.matrix(id),
                }
            }
            Self::Select { out, test, positive, otherwise } => {
                [out, test, positive].into_iter().chain(otherwise).for_each(|id| slots.matrix(id));
            }
            Self::Transpose { out, a } => [out, a].into_iter().for_each(|id| slots.matrix(id)),
            Self::Reduce { out, a, reduction } => {
                slots.scalars(out);
                slots.matrix(a);
                if let Reduction::Dot(b) = reduction {
                    slots.matrix(b);
                }
            }
            Self::Scalar { out, a, b, .. } => {
                slots.scalars(out);
                [a, b].into_iter().for_each(|scalar| slots.scalar(scalar));
            }
            Self::Fold { out, a, .. } => [out, a].into_iter().for_each(|id| slots.scalars(id)),
        }
        self
    }
}
