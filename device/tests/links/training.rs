//! Training end to end over the Ethernet, timed in the board's cycles: the figures in docs/boards.md.

use crate::rig::*;
use gradless_core::admm::tiled::{Constants, Tiled};
use gradless_core::backend::{Backend, Cpu};
use gradless_core::dataset::{Dataset, Targets};
use gradless_core::train::{Method, Observer, Progress, Settings};
use gradless_device::Device;
use gradless_device::emulate::Faults;
use gradless_device::link::Session;
use gradless_hdl::board::{Board, Build};

const INPUTS: usize = 28;
/// Too many to stay on the chip.
const ROWS: usize = 6144;
/// The steps that load the program and fill the link's buffer.
const WARM_UP: usize = 4;

/// Notes the rows sent and the board's cycle at each step.
struct Stopwatch<'a>(&'a Direct, Vec<[f64; 2]>);

impl Observer for Stopwatch<'_> {
    fn advanced(&mut self, progress: &mut Progress) -> gradless_core::Result<()> {
        self.1.push([progress.rows_seen, self.0.with(|board| board.bench.cycles)].map(|count| count as f64));
        Ok(())
    }
}

#[test]
#[ignore = "simulates the whole ECPIX-5, which takes minutes"]
fn rows_a_second_by_round_trip() {
    let inputs: Vec<i16> =
        noise(1, ROWS * INPUTS).into_iter().map(|byte| 8 * i16::from(byte as i8)).collect();
    let labels = inputs.chunks(INPUTS).map(|row| u16::from(row[0] > row[1])).collect();
    let data = Dataset { inputs, width: INPUTS, targets: Targets::Classes { labels, count: 2 } };
    let settings = &Settings { hidden: vec![32; 3], ..Settings::default() };
    let train = |backend: &dyn Backend, observer: &mut dyn Observer| {
        let method = Tiled { backend, settings, constants: Constants::default() };
        method.train(&mut &data, 1, observer).unwrap().network
    };
    let expected = train(&Cpu::new(1), &mut ());

    let build = Build::new(Board::named("ecpix5").unwrap());
    let (top, mhz) = ((build, build.top().unwrap()), u64::from(build.board.clock_mhz));
    for microseconds in [0, 50, 100, 200] {
        let board = Direct::to(power_up(&top, Faults::default()), microseconds * mhz);
        let device = Device::over(Box::new(Session::open(board.clone(), PATIENCE).unwrap())).unwrap();
        let mut watch = Stopwatch(&board, Vec::new());
        assert!(train(&device, &mut watch) == expected);
        let [rows, cycles] = [0, 1].map(|count| watch.1.last().unwrap()[count] - watch.1[WARM_UP][count]);
        let rate = rows / cycles * mhz as f64 * 1e6;
        println!(
            "{microseconds} us a round trip: {:.0} cycles a row, {rate:.0} rows a second",
            cycles / rows
        );
    }
}
