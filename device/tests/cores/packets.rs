//! Requests, sound and unsound.

use crate::rig::*;
use gradless_device::ip::Problem;
use gradless_hdl::ip::Status;
use ndarray::Array2;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;

/// Checks the core's bits against the CPU's, and returns its solution.
#[track_caller]
fn solve(user: &mut User, problem: &Problem, keep: bool) -> Array2<f64> {
    let response = user.ask(&problem.request(keep));
    assert_eq!(response, CORE.0.response(problem).unwrap());
    solution(problem, &response)
}

#[test]
fn any_shape_gives_the_cpus_bits_and_the_optimum() {
    let (mut user, random) = (User::new(&CORE.1), &mut Pcg32::seed_from_u64(1));
    let drawn: Vec<_> =
        (0..12).map(|_| [ROWS, COLS, SIDES].map(|most| random.random_range(1..=most))).collect();
    for shape in [[ROWS, COLS, SIDES], [1, 1, 1], [1, COLS, 1], [ROWS, 1, 3]].into_iter().chain(drawn) {
        let mut problem = random_problem(random, shape, 20);
        for keep in [false, true] {
            let error = optimality(&problem, &solve(&mut user, &problem, keep));
            assert!(error < 1e-3, "{shape:?}: {error}");
            (problem.b, problem.damp_squared) = (random_problem(random, shape, 1).b, 1e9);
        }
    }
}

#[test]
fn degenerate_problems_are_solved() {
    let (mut user, random) = (User::new(&CORE.1), &mut Pcg32::seed_from_u64(2));
    let changes: [fn(&mut Problem); 8] = [
        |problem| problem.b.fill(0),
        |problem| problem.b.column_mut(1).fill(0),
        |problem| problem.a.fill(0),
        |problem| problem.a.fill(i16::MIN),
        |problem| problem.a = Array2::eye(7) * 30000,
        |problem| problem.a.column_mut(2).fill(0),
        |problem| problem.a.rows_mut().into_iter().for_each(|mut row| row[0] = row[1]),
        |problem| problem.a.mapv_inplace(|word| word >> 8),
    ];
    for (index, change) in changes.into_iter().enumerate() {
        let mut problem = random_problem(random, [7, 5, 3], 12);
        change(&mut problem);
        let error = optimality(&problem, &solve(&mut user, &problem, false));
        assert!(error < 1e-3, "case {index}: {error}");
    }
}

#[test]
fn an_unsound_packet_gets_its_status_and_spoils_nothing() {
    let (mut user, random) = (User::new(&CORE.1), &mut Pcg32::seed_from_u64(3));
    let problem = random_problem(random, [5, 3, 2], 2);
    let sound = problem.request(false);
    let with = |at: usize, word: usize| {
        let mut request = sound.clone();
        request[at] = word as u32;
        (request, Status::BadSize)
    };
    let other_shape = random_problem(random, [5, 4, 2], 2).request(true);
    let sizes = [3 << 16, 5, (ROWS + 1) | 3 << 16, 5 | (COLS + 1) << 16].map(|shape| with(0, shape));
    let options = [2, 2 << 16, 2 | (SIDES + 1) << 16].map(|options| with(1, options));
    let cuts = [1, 2, 3, 4, sound.len() - 1].map(|length| (sound[..length].to_vec(), Status::TooShort));
    let others = [([&sound[..], &[0]].concat(), Status::TooLong), (other_shape, Status::NoMatrix)];
    for (request, status) in sizes.into_iter().chain(options).chain(cuts).chain(others) {
        assert_eq!(user.ask(&request), [status as u32]);
        assert_eq!(user.ask(&problem.request(true)), [Status::NoMatrix as u32]);
        solve(&mut user, &problem, false);
    }
}

#[test]
fn a_reset_at_any_moment_leaves_a_working_core() {
    let (mut user, random) = (User::new(&CORE.1), &mut Pcg32::seed_from_u64(4));
    let problem = random_problem(random, [ROWS, COLS, SIDES], 2);
    solve(&mut user, &problem, false);
    let whole = user.cycles;
    for _ in 0..30 {
        user.reset();
        user.ask_for(
            &random_problem(random, [ROWS, COLS, SIDES], 2).request(false),
            random.random_range(0..whole),
        );
        user.reset();
        solve(&mut user, &problem, false);
    }
}
