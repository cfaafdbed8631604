//! `admm-full` against the equations of Algorithm 1.

use gradless_core::admm::Loss;
use gradless_core::admm::full::{Block, Constants, Full, Procedure, Session, Solver, State};
use gradless_core::backend::{Backend, Cpu, Interpreter, Precision};
use gradless_core::dataset::Dataset;
use gradless_core::network::{Activation, Layer, Network};
use gradless_core::train::{Method, Settings};
use gradless_study::direct::pseudo_inverse_times;
use ndarray::{Array1, Array2};

use crate::support::*;

const FLOAT: Interpreter = Interpreter(Precision::Float);

struct Case {
    data: Dataset,
    settings: Settings,
    constants: Constants,
}

fn cases() -> Vec<Case> {
    let paper = Constants { warm_up: 2, ..Constants::default() };
    let other = Constants { gamma: 2.0, beta: 3.0, ..paper };
    let kinds = [
        (classes(150, 5), "relu", Loss::Hinge, paper),
        (classes(150, 5), "leaky-relu", Loss::Hinge, other),
        (classes(150, 5), "hard-tanh", Loss::Squared, paper),
        (values(150, 5), "relu", Loss::Squared, other),
    ];
    let with_solvers = |(data, name, loss, constants): (Dataset, &str, Loss, Constants)| {
        let activation = Activation::named(name).unwrap();
        let settings = Settings { hidden: vec![6, 9], activation, loss: Some(loss), ..Settings::default() };
        [Solver::Lsmr, Solver::Direct].map(|solver| Case {
            data: data.clone(),
            settings: settings.clone(),
            constants: Constants { solver, ..constants },
        })
    };
    kinds.into_iter().flat_map(with_solvers).collect()
}

impl Case {
    fn method<'a>(&'a self, backend: &'a dyn Backend) -> Full<'a> {
        Full {
            backend,
            settings: &self.settings,
            constants: self.constants,
            factorisation: Some(pseudo_inverse_times),
        }
    }

    fn after(&self, sweeps: usize, backend: &dyn Backend) -> Session {
        let mut session = Session::start(&self.method(backend), &mut &self.data).unwrap();
        (0..sweeps).for_each(|_| session.sweep().unwrap());
        session
    }

    fn h(&self, z: &Array2<f64>) -> Array2<f64> {
        z.mapv(|z| self.settings.activation.value(z))
    }

    fn loss(&self, state: &State) -> f64 {
        losses(self.settings.loss.unwrap(), &state.z[2], &targets(&self.data)).iter().sum()
    }

    /// What the paper has a procedure minimise.
    fn subproblem(&self, Procedure { layer: l, block, .. }: Procedure, state: &State) -> f64 {
        let Constants { gamma, beta, .. } = self.constants;
        let linear = |l: usize| beta * gap(state, l).pow2().sum();
        let bent = |l: usize| gamma * (&state.x[l + 1] - self.h(&state.z[l])).pow2().sum();
        match block {
            Block::Weights => linear(l),
            Block::Activations => bent(l) + linear(l + 1),
            Block::Outputs => bent(l) + linear(l),
            Block::LastOutputs => self.loss(state) + linear(l) + (&state.lambda * gap(state, l)).sum(),
            Block::Multiplier => unreachable!("it ascends"),
        }
    }

    /// Runs three sweeps, showing `check` the state before and after every procedure.
    fn watch(&self, backend: &dyn Backend, mut check: impl FnMut(Procedure, &State, &State)) {
        let mut session = self.after(1, backend);
        for procedure in session.plan.procedures.repeat(3) {
            let before = session.state().unwrap();
            session.run(procedure).unwrap();
            let after = session.state().unwrap();
            if procedure.block == Block::Multiplier {
                let expected = gap(&before, 2) * self.constants.beta + &before.lambda;
                let tolerance = 1e-12 + 0.005 * backend.precision().noise();
                assert!(distance(&after.lambda, &expected) < tolerance);
            } else {
                check(procedure, &before, &after);
            }
        }
    }
}

/// `z - x W`.
fn gap(state: &State, l: usize) -> Array2<f64> {
    &state.z[l] - state.x[l].dot(&state.weights[l])
}

#[test]
fn each_update_lowers_its_own_subproblem() {
    for backend in [&FLOAT as &dyn Backend, &Cpu::new(1)] {
        for case in cases() {
            case.watch(backend, |procedure, before, after| {
                let [before, after] = [before, after].map(|state| case.subproblem(procedure, state));
                assert!(after < before, "{procedure:?} of {:?}: {before} to {after}", case.settings);
            });
        }
    }
}

#[test]
fn in_floating_point_no_change_of_one_entry_improves_on_an_update() {
    for case in cases() {
        case.watch(&FLOAT, |procedure, _, after| {
            let (least, l) = (case.subproblem(procedure, after), procedure.layer);
            for (place, change) in (0..12).zip([1e-4, -1e-4, 0.3, -0.3].into_iter().cycle()) {
                let mut changed = after.clone();
                let block = match procedure.block {
                    Block::Weights => &mut changed.weights[l],
                    Block::Activations => &mut changed.x[l + 1],
                    _ => &mut changed.z[l],
                };
                let (rows, cols) = block.dim();
                block[(7 * place % rows, place % cols)] += change;
                assert!(case.subproblem(procedure, &changed) > least, "{procedure:?} of {:?}", case.settings);
            }
        });
    }
}

#[test]
fn the_reported_lagrangian_is_that_of_the_variables() {
    for (backend, tolerance) in [(&FLOAT as &dyn Backend, 1e-9), (&Cpu::new(1), 5e-3)] {
        for case in cases() {
            assert!(case.after(2, backend).state().unwrap().lambda.iter().all(|&lambda| lambda == 0.0));
            let mut session = case.after(5, backend);
            let (reported, state) = (session.lagrangian().unwrap(), session.state().unwrap());
            let outputs = [0, 1, 2].map(|l| gap(&state, l).pow2().sum());
            let activations = [0, 1].map(|l| (&state.x[l + 1] - case.h(&state.z[l])).pow2().sum());
            let multiplier = (&state.lambda * gap(&state, 2)).sum();
            let penalties = case.constants.beta * outputs.iter().sum::<f64>()
                + case.constants.gamma * activations.iter().sum::<f64>();
            let expected = outputs.into_iter().chain(activations).map(f64::sqrt);
            let residuals = reported.output_residuals.iter().chain(&reported.activation_residuals);
            let whole = case.loss(&state) + multiplier + penalties;
            for (ours, expected) in residuals.zip(expected).chain([(&reported.value, whole)]) {
                assert!((ours / expected - 1.0).abs() < tolerance, "{ours}, not {expected}");
            }
            assert!(multiplier != 0.0);
        }
    }
}

#[test]
fn the_vector_kernels_give_the_interpreters_bits_and_follow_floating_point() {
    for case in cases() {
        let train = |backend: &dyn Backend| case.method(backend).train(&mut &case.data, 20, &mut ()).unwrap();
        let (fixed, float) = (train(&Cpu::new(2)), train(&FLOAT));
        assert_eq!(fixed, train(&Interpreter(Precision::Fixed)));
        assert_eq!(fixed.counters.saturations, 0);
        let [fixed, float] = [fixed, float].map(|trained| outputs(&trained.network, &case.data));
        let error = ((fixed - &float).pow2().sum() / float.pow2().sum()).sqrt();
        assert!(error < 0.05, "{:?}: {error}", case.settings);
    }
}

#[test]
fn balancing_keeps_the_networks_function() {
    let case = &cases()[0];
    let mut session = case.after(10, &FLOAT);
    let layer = |weights: Array2<f64>| Layer { bias: Array1::zeros(weights.ncols()), weights };
    let layers = session.state().unwrap().weights.into_iter().map(layer).collect();
    let (raw, balanced) = (Network { layers, activation: Activation::relu() }, session.network().unwrap());
    assert_ne!(raw, balanced);
    assert_eq!(outputs(&raw, &case.data), outputs(&balanced, &case.data));
}

#[test]
fn both_solvers_give_the_pseudo_inverse_of_repeated_and_zero_columns() {
    for mut case in cases().into_iter().take(2) {
        case.data.inputs.chunks_mut(5).for_each(|row| (row[3], row[4]) = (row[0], 0));
        for (backend, tolerance) in [(&FLOAT as &dyn Backend, 1e-9), (&Cpu::new(1), 1e-3)] {
            let mut session = case.after(0, backend);
            session.run(session.plan.procedures[0]).unwrap();
            let state = session.state().unwrap();
            let (x, w) = (&state.x[0], &state.weights[0]);
            assert!(x.t().dot(&gap(&state, 0)).iter().all(|slope| slope.abs() < 150.0 * tolerance));
            assert!(distance(w.row(0), w.row(3)) < tolerance && w.row(4).iter().all(|w| w.abs() < tolerance));
        }
    }
}
