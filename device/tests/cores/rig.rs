//! A small core, and a user of its ports.

use gradless_device::ip::{Files, Lsmr, Problem, Style};
use gradless_sim::{Model, Port};
use ndarray::Array2;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;
use std::sync::LazyLock;

pub const ROWS: usize = 21;
pub const COLS: usize = 10;
pub const SIDES: usize = 4;
const PATIENCE: u64 = 1_000_000;

pub static CORE: LazyLock<(Lsmr, Files)> = LazyLock::new(|| {
    let core = Lsmr::new(8, ROWS, COLS).unwrap();
    let files = core.files(Style::new("solver", false).unwrap()).unwrap();
    (core, files)
});

pub fn random_problem(random: &mut Pcg32, [rows, cols, sides]: [usize; 3], iterations: u16) -> Problem {
    let mut words = |cols| Array2::from_shape_simple_fn((rows, cols), || random.random());
    Problem { a: words(cols), b: words(sides), damp_squared: 0.0, iterations }
}

pub struct User {
    model: Model,
    clock: Port,
    resetn: Port,
    /// TDATA, TLAST, TVALID and TREADY.
    slave: [Port; 4],
    master: [Port; 4],
    random: Pcg32,
    /// The chance that a stream pauses in a cycle.
    pub stalls: f64,
    pub cycles: u64,
}

impl User {
    pub fn new(files: &Files) -> Self {
        let mut model = Model::new(&files.design, None).unwrap();
        let mut port = |name: &str| model.port(name).unwrap();
        let [slave, master] = ["s", "m"].map(|side| {
            ["data", "last", "valid", "ready"].map(|signal| port(&format!("{side}_axis_t{signal}")))
        });
        let (clock, resetn, random) = (port("aclk"), port("aresetn"), Pcg32::seed_from_u64(1));
        let mut user = Self { model, clock, resetn, slave, master, random, stalls: 0.3, cycles: 0 };
        user.reset();
        user
    }

    /// The shortest reset: one cycle.
    pub fn reset(&mut self) {
        self.model.set(self.slave[2], false);
        self.model.set(self.resetn, false);
        self.model.tick(self.clock);
        self.model.set(self.resetn, true);
    }

    pub fn ask(&mut self, request: &[u32]) -> Vec<u32> {
        self.ask_for(request, PATIENCE).expect("a response")
    }

    /// The response, if it ends within `cycles`.
    pub fn ask_for(&mut self, mut request: &[u32], cycles: u64) -> Option<Vec<u32>> {
        let (mut response, mut offering) = (Vec::new(), false);
        for _ in 0..cycles {
            offering = offering || !request.is_empty() && !self.random.random_bool(self.stalls);
            let accepting = !self.random.random_bool(self.stalls);
            self.model.set(self.slave[0], if offering { request[0] } else { self.random.random() });
            self.model.set(self.slave[1], if offering { request.len() == 1 } else { self.random.random() });
            self.model.set(self.slave[2], offering);
            self.model.set(self.master[3], accepting);
            self.model.edge(self.clock, false);
            let [data, last, valid, _] = self.master.map(|port| self.model.get(port));
            if offering && self.model.get(self.slave[3]) == 1 {
                (request, offering) = (&request[1..], false);
            }
            self.model.edge(self.clock, true);
            self.cycles += 1;
            if accepting && valid == 1 {
                response.push(data as u32);
                if last == 1 {
                    assert!(request.is_empty(), "the response came before the request ended");
                    return Some(response);
                }
            }
        }
        None
    }
}

/// The real solution in a response.
pub fn solution(problem: &Problem, response: &[u32]) -> Array2<f64> {
    let sides = problem.b.ncols();
    Array2::from_shape_fn((problem.a.ncols(), sides), |(col, side)| {
        let pair = response[1 + 2 * sides + col * sides.div_ceil(2) + side / 2];
        f64::from((pair >> (side % 2 * 16)) as i16) * f64::from(f32::from_bits(response[1 + side]))
    })
}

/// `|A'(b - Ax) - damp^2 x| / |A'b|`, which is zero at the optimum.
pub fn optimality(problem: &Problem, x: &Array2<f64>) -> f64 {
    let (a, b) = (problem.a.mapv(f64::from), problem.b.mapv(f64::from));
    let gradient = a.t().dot(&(&b - a.dot(x))) - x * f64::from(problem.damp_squared);
    (gradient.pow2().sum() / a.t().dot(&b).pow2().sum().max(1.0)).sqrt()
}
