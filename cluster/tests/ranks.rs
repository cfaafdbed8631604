//! Ranks, here as threads, end with the weights of one process.

use std::sync::{Arc, Barrier, Mutex};
use std::thread;

use gradless_cluster::{Messages, Ranks, Shared, SharedRows, Traffic};
use gradless_core::admm::Loss;
use gradless_core::admm::full::{Constants, Full};
use gradless_core::admm::tiled::Tiled;
use gradless_core::backend::{Backend, Cpu, Interpreter, Precision};
use gradless_core::dataset::{Dataset, Targets};
use gradless_core::network::Activation;
use gradless_core::train::{Method, Rows, Settings, Shape, Share, Trained, fit};

#[derive(Debug)]
struct Thread {
    share: Share,
    posted: Arc<(Mutex<Vec<Messages>>, Barrier)>,
}

impl Ranks for Thread {
    fn share(&self) -> Share {
        self.share
    }

    fn exchange(&self, outgoing: &Messages, incoming: &mut Messages) {
        let ((posted, barrier), rank) = (&*self.posted, self.share.rank);
        posted.lock().unwrap()[rank] = outgoing.clone();
        barrier.wait();
        let messages: Vec<_> =
            posted.lock().unwrap().iter().map(|sent| sent.iter().nth(rank).unwrap().to_vec()).collect();
        barrier.wait();
        assert!(messages.iter().map(Vec::len).eq(incoming.lengths.iter().copied()));
        incoming.units = messages.concat();
    }
}

/// Rows that a rank may fetch only if it holds them.
struct Held<'a>(&'a Dataset, Share, usize);

impl Rows for Held<'_> {
    fn shape(&self) -> Shape {
        self.0.shape()
    }

    fn is_resident(&self) -> bool {
        true
    }

    fn fetch(&mut self, numbers: &mut [u32]) -> gradless_core::Result<&Dataset> {
        let held = self.1.held(self.0.rows(), self.2);
        assert!(numbers.iter().all(|&number| held.contains(&(number as usize))));
        Ok(self.0)
    }
}

/// Scattered inputs, with as many classes or else two numbers that follow from them.
fn rows(count: usize, width: usize, classes: Option<usize>) -> Dataset {
    let inputs: Vec<i16> = (0..count * width)
        .map(|at| (at * at * 31 + at * 7919) as i32 % 1601 - 800)
        .map(|word| word as i16)
        .collect();
    let rows = inputs.chunks(width);
    let targets = match classes {
        Some(count) => Targets::Classes {
            labels: rows.map(|row| (row[0] + 800) as u16 * count as u16 / 1601).collect(),
            count,
        },
        None => Targets::Values {
            words: rows.flat_map(|row| [row[0].abs() - row[1], row[1] / 2]).collect(),
            width: 2,
        },
    };
    Dataset { inputs, width, targets }
}

struct Case {
    data: Dataset,
    settings: Settings,
    epochs: Option<usize>,
    precision: Precision,
    is_full: bool,
}

impl Case {
    fn new(data: Dataset, hidden: &[usize], tile: usize) -> Self {
        let settings = Settings { hidden: hidden.into(), tile, ..Settings::default() };
        Self { data, settings, epochs: Some(2), precision: Precision::Fixed, is_full: false }
    }

    fn train(&self, backend: &dyn Backend, rows: &mut dyn Rows) -> gradless_core::Result<Trained> {
        let (settings, constants) = (&self.settings, Constants { warm_up: 1, ..Default::default() });
        let method: &dyn Method = match self.is_full {
            true => &Full { backend, settings, constants, factorisation: None },
            false => &Tiled { backend, settings, constants: Default::default() },
        };
        fit(method, rows, self.epochs, &mut ())
    }

    fn alone(&self) -> Trained {
        self.train(&Interpreter(self.precision), &mut &self.data).unwrap()
    }

    fn among(&self, ranks: usize) -> Vec<gradless_core::Result<(Trained, Traffic)>> {
        let posted = Arc::new((Mutex::new(vec![Messages::default(); ranks]), Barrier::new(ranks)));
        let work = |rank| {
            let share = Share { rank, ranks };
            let ranks = Arc::new(Thread { share, posted: posted.clone() });
            let backend: Box<dyn Backend> = match self.precision {
                Precision::Fixed if rank != 1 => Box::new(Cpu::new(1)),
                precision => Box::new(Interpreter(precision)),
            };
            let backend = Shared::new(backend, ranks.clone());
            let mut rows = SharedRows::new(Held(&self.data, share, self.settings.tile), ranks);
            Ok((self.train(&backend, &mut rows)?, backend.traffic()))
        };
        thread::scope(|scope| {
            let threads: Vec<_> = (0..ranks).map(|rank| scope.spawn(move || work(rank))).collect();
            threads.into_iter().map(|thread| thread.join().unwrap()).collect()
        })
    }

    #[track_caller]
    fn assert_same_bits(&self) {
        let alone = self.alone();
        for ranks in 1..=4 {
            assert!(
                self.among(ranks).into_iter().all(|outcome| outcome.unwrap().0 == alone),
                "{ranks} ranks"
            );
        }
    }
}

#[test]
fn narrow_layers_give_the_same_bits() {
    Case::new(rows(203, 5, Some(3)), &[9, 2, 7], 41).assert_same_bits();
    Case::new(rows(50, 2, None), &[], 5).assert_same_bits();
    Case::new(rows(9, 3, Some(2)), &[1, 4], 256).assert_same_bits();
}

#[test]
fn layers_wider_than_the_tile_give_the_same_bits() {
    Case::new(rows(60, 45, Some(5)), &[33, 6], 20).assert_same_bits();
    Case::new(rows(24, 3, None), &[110, 115, 105], 24).assert_same_bits();
}

#[test]
fn every_loss_and_activation_gives_the_same_bits() {
    for (loss, name) in
        [Loss::Hinge, Loss::Squared, Loss::CrossEntropy].into_iter().zip(&Activation::NAMES[1..])
    {
        let mut case = Case::new(rows(90, 4, Some(3)), &[6, 6], 30);
        (case.settings.loss, case.settings.activation) = (Some(loss), Activation::named(name).unwrap());
        case.settings.class_weights = Some(vec![1.0, 5.0, 0.5]);
        case.assert_same_bits();
    }
}

#[test]
fn the_full_schedule_gives_the_same_bits() {
    for (data, hidden) in
        [(rows(101, 5, Some(3)), &[7, 4][..]), (rows(40, 3, None), &[9]), (rows(7, 9, Some(2)), &[])]
    {
        Case { is_full: true, epochs: Some(4), ..Case::new(data, hidden, 256) }.assert_same_bits();
    }
}

#[test]
fn saturations_are_counted_once() {
    let mut case = Case::new(rows(64, 6, None), &[8], 16);
    case.data.inputs.iter_mut().for_each(|word| *word *= 40);
    assert!(case.alone().counters.saturations > 0);
    case.assert_same_bits();
}

#[test]
fn ranks_choose_the_same_number_of_epochs() {
    let case = Case { epochs: None, ..Case::new(rows(230, 2, None), &[3], 64) };
    let alone = case.alone();
    assert!(alone.rows_seen > 2 * 230 * 8, "no trial was run");
    assert!(case.among(3).into_iter().all(|outcome| outcome.unwrap().0 == alone));
}

#[test]
fn floating_point_differs_only_by_the_order_of_its_sums() {
    let case = Case { precision: Precision::Float, ..Case::new(rows(120, 5, Some(3)), &[50, 7], 40) };
    let (alone, shared) = (case.alone().network, case.among(3).remove(1).unwrap().0.network);
    for (alone, shared) in alone.layers.iter().zip(&shared.layers) {
        assert!(alone.values().zip(shared.values()).all(|(a, b)| (a - b).abs() < 1e-6));
    }
}

#[test]
fn narrow_layers_exchange_no_rows() {
    let traffic = |tile| Case::new(rows(tile, 8, Some(4)), &[8, 8], tile).among(2).remove(0).unwrap().1;
    assert_eq!(traffic(64), traffic(640));
    assert!((1..=2 * 12).contains(&traffic(64).exchanges), "{:?}", traffic(64));
}

#[test]
fn more_ranks_than_rows_in_a_tile_are_refused() {
    for outcome in Case::new(rows(30, 2, None), &[2], 3).among(4) {
        assert_eq!(outcome.unwrap_err().to_string(), "4 ranks cannot share a tile of 3 rows");
    }
}
