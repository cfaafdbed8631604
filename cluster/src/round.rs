//! All the transfers between two stages, in one exchange.

use bytemuck::Pod;
use gradless_core::Result;
use gradless_core::arith::scalar::from_real;
use gradless_core::arith::word::{at_rail, product_shift, round_shift, saturate};
use gradless_core::backend::{Machine, Precision, Table};
use gradless_core::program::{MatrixId, Scalar, Slot};
use gradless_core::train::Share;
use ndarray::ArrayView2;

use crate::layout::{Block, Layout};
use crate::partition::{Combine, Transfer};
use crate::{Messages, Ranks};

/// What a transfer's numbers travel as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Wire {
    Sums,
    Words,
    Reals,
}

/// One transfer's parts of the messages that a rank sends, or of those that it receives.
#[derive(Debug)]
struct Parcels {
    /// The part of the matrix that this rank has before or after.
    own: Block,
    /// The pieces of that part, and the unit of the messages at which each starts.
    pieces: Vec<(Block, usize)>,
}

impl Parcels {
    fn pack<V: Copy, T: Pod>(&self, values: &[V], messages: &mut Messages, convert: impl Fn(V) -> T) {
        for (piece, start) in &self.pieces {
            let rows = bytemuck::cast_slice_mut(&mut messages.units[*start..]).chunks_mut(piece.cols.len());
            for (span, row) in piece.spans(self.own.cols.len()).zip(rows) {
                row.iter_mut().zip(&values[span]).for_each(|(sent, &value)| *sent = convert(value));
            }
        }
    }

    fn unpack<T: Pod>(&self, messages: &Messages, values: &mut Vec<T>, first: T, merge: impl Fn(T, T) -> T) {
        values.clear();
        values.resize(self.own.size(), first);
        for (piece, start) in &self.pieces {
            let rows = bytemuck::cast_slice(&messages.units[*start..]).chunks(piece.cols.len());
            for (span, row) in piece.spans(self.own.cols.len()).zip(rows) {
                values[span]
                    .iter_mut()
                    .zip(row)
                    .for_each(|(value, &received)| *value = merge(*value, received));
            }
        }
    }
}

/// Room that all rounds share, and what their rounding has counted.
#[derive(Debug, Default)]
pub struct Workspace {
    sums: Vec<i64>,
    words: Vec<i16>,
    reals: Vec<f64>,
    in_order: Vec<u32>,
    pub saturations: u64,
}

impl Workspace {
    fn store_words(&mut self, machine: &mut dyn Machine, matrix: MatrixId, rows: usize) -> Result<()> {
        self.in_order.extend(self.in_order.len() as u32..rows as u32);
        machine.gather(matrix, Table { words: &self.words, stable: false }, &self.in_order[..rows])
    }
}

/// A planned exchange.
#[derive(Debug)]
pub struct Round {
    transfers: Vec<(Transfer, Wire)>,
    sent: Vec<Parcels>,
    received: Vec<Parcels>,
    outgoing: Messages,
    incoming: Messages,
    /// Whether ranks only cut their own parts from what they all have.
    is_local: bool,
}

fn is_local(transfer: &Transfer) -> bool {
    transfer.combine == Combine::Assemble(Layout::Whole)
}

fn source(transfer: &Transfer) -> Layout {
    if let Combine::Assemble(layout) = transfer.combine { layout } else { Layout::Whole }
}

/// Lays out one direction. `layouts` gives a transfer's layout at this end and at the other.
fn lay_out(
    transfers: &[(Transfer, Wire)],
    share: Share,
    layouts: impl Fn(&Transfer) -> (Layout, Layout),
) -> (Vec<Parcels>, Messages) {
    let own = |transfer: &Transfer| layouts(transfer).0.block(transfer.shape, share);
    let mut all: Vec<_> =
        transfers.iter().map(|(transfer, _)| Parcels { own: own(transfer), pieces: Vec::new() }).collect();
    let (mut lengths, mut end) = (Vec::new(), 0);
    for rank in 0..share.ranks {
        let start = end;
        for ((transfer, wire), parcels) in transfers.iter().zip(&mut all) {
            let piece =
                parcels.own.overlap(&layouts(transfer).1.block(transfer.shape, Share { rank, ..share }));
            if piece.size() > 0 && (rank == share.rank || !is_local(transfer)) {
                let units = if *wire == Wire::Words { piece.size().div_ceil(4) } else { piece.size() };
                parcels.pieces.push((piece, end));
                end += units;
            }
        }
        lengths.push(end - start);
    }
    (all, Messages::new(lengths))
}

/// The word that an exact whole number is, without the range checks of a cast.
fn word_of(value: f64) -> i16 {
    (value + 1.5 * (1u64 << 52) as f64).to_bits() as i16
}

fn scale_of(transfer: &Transfer, machine: &mut dyn Machine) -> Result<f64> {
    Ok(match transfer.combine {
        Combine::Add(Scalar::Stored(id)) => machine.read_scalars(id)?[0],
        Combine::Add(Scalar::Constant(scale)) => scale,
        _ => 1.0,
    })
}

impl Round {
    pub fn new(transfers: &[Transfer], share: Share, precision: Precision) -> Self {
        let wire = |transfer: &Transfer| match (precision, transfer.combine, transfer.from) {
            (Precision::Fixed, Combine::Add(_), _) => Wire::Sums,
            (Precision::Fixed, _, Slot::Matrix(_)) => Wire::Words,
            _ => Wire::Reals,
        };
        let is_local = transfers.iter().all(is_local);
        let transfers: Vec<_> = transfers.iter().map(|transfer| (*transfer, wire(transfer))).collect();
        let (sent, outgoing) = lay_out(&transfers, share, |transfer| (source(transfer), transfer.layout));
        let (received, incoming) = lay_out(&transfers, share, |transfer| (transfer.layout, source(transfer)));
        Self { transfers, sent, received, outgoing, incoming, is_local }
    }

    /// The bytes that `rank` sends to the others, if they take part at all.
    pub fn bytes_sent(&self, rank: usize) -> Option<u64> {
        (!self.is_local).then(|| 8 * (self.outgoing.units.len() - self.outgoing.lengths[rank]) as u64)
    }

    pub fn run(&mut self, machine: &mut dyn Machine, ranks: &dyn Ranks, space: &mut Workspace) -> Result<()> {
        self.send(machine, space)?;
        match self.is_local {
            true => self.incoming.units.copy_from_slice(&self.outgoing.units),
            false => ranks.exchange(&self.outgoing, &mut self.incoming),
        }
        self.receive(machine, ranks.share().rank, space)
    }

    fn send(&mut self, machine: &mut dyn Machine, space: &mut Workspace) -> Result<()> {
        for (&(transfer, wire), parcels) in self.transfers.iter().zip(&self.sent) {
            if wire == Wire::Sums {
                space.sums.resize(space.sums.len().max(parcels.own.size()), 0);
                let sums = &mut space.sums[..parcels.own.size()];
                machine.read_sums(transfer.from, sums)?;
                parcels.pack(sums, &mut self.outgoing, |sum| sum);
                continue;
            }
            let values = match transfer.from {
                Slot::Matrix(id) => machine.read(id)?.into_flat().into_raw_vec_and_offset().0,
                Slot::Scalars(id) => machine.read_scalars(id)?,
            };
            match wire {
                Wire::Words => parcels.pack(&values, &mut self.outgoing, word_of),
                _ => parcels.pack(&values, &mut self.outgoing, |value| value),
            }
        }
        Ok(())
    }

    fn receive(&self, machine: &mut dyn Machine, rank: usize, space: &mut Workspace) -> Result<()> {
        for (&(transfer, wire), parcels) in self.transfers.iter().zip(&self.received) {
            let (incoming, shape) = (&self.incoming, parcels.own.shape());
            match (wire, transfer.combine) {
                (Wire::Sums, _) => parcels.unpack(incoming, &mut space.sums, 0, |total, sum| total + sum),
                (Wire::Words, _) => parcels.unpack(incoming, &mut space.words, 0, |_, word| word),
                (_, Combine::Max) => parcels.unpack(incoming, &mut space.reals, f64::MIN, f64::max),
                _ => parcels.unpack(incoming, &mut space.reals, 0.0, |total, part| total + part),
            }
            let scale = scale_of(&transfer, machine)?;
            match (wire, transfer.to) {
                (Wire::Sums, Slot::Matrix(id)) => {
                    let shift = product_shift(from_real(scale));
                    space.words.clear();
                    space.words.extend(space.sums.iter().map(|&sum| saturate(round_shift(sum, shift))));
                    if rank == 0 || transfer.layout != Layout::Whole {
                        space.saturations += space.words.iter().filter(|&&word| at_rail(word)).count() as u64;
                    }
                    space.store_words(machine, id, shape.0)?;
                }
                (Wire::Sums, Slot::Scalars(id)) => {
                    // Straight to `f32`, since a sum can pass 2^53 and must be rounded only once.
                    space.reals.clear();
                    space.reals.extend(space.sums.iter().map(|&sum| f64::from(sum as f32)));
                    machine.write_scalars(id, &space.reals)?;
                }
                (Wire::Words, Slot::Matrix(id)) => space.store_words(machine, id, shape.0)?,
                (_, Slot::Matrix(id)) => {
                    space.reals.iter_mut().for_each(|value| *value *= scale);
                    machine.write(id, ArrayView2::from_shape(shape, &space.reals).expect("as unpacked"))?;
                }
                (_, Slot::Scalars(id)) => machine.write_scalars(id, &space.reals)?,
            }
        }
        Ok(())
    }
}
