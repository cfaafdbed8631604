//! A board with its two cables, which may be faulty.

use super::faults::{Faults, Wire};
use super::{Bench, Host, seal, unseal};
use gradless_hdl::board::Build;
use gradless_hdl::verilog::Design;
use gradless_sim::Error;

/// Bytes and datagrams go in and come out; between them lie smoltcp, the faults and the pins.
pub struct Cabled {
    /// The board.
    pub bench: Bench,
    /// Sends and receives the datagrams.
    pub host: Host,
    serial: [Wire<[u8; 1]>; 2],
    ethernet: [Wire<Vec<u8>>; 2],
    faults: Faults,
    /// The board as it comes back from a reset.
    rebooted: Option<Bench>,
    bytes_sent: u64,
}

impl Cabled {
    /// Powers up and plugs in `top`, which `build` made.
    pub fn new(build: &Build, top: &Design, faults: Faults) -> Result<Self, Error> {
        Ok(Self {
            bench: Bench::new(build, top)?,
            faults,
            rebooted: faults.reset_after.map(|_| Bench::new(build, top)).transpose()?,
            bytes_sent: 0,
            host: Host::new(build.address),
            serial: [0, 1].map(|way| Wire::new(faults.per_byte, faults.seed ^ way << 62)),
            ethernet: [2, 3].map(|way| Wire::new(faults.per_frame, faults.seed ^ way << 62)),
        })
    }

    /// Sends bytes towards the UART.
    pub fn write_serial(&mut self, bytes: &[u8]) {
        self.bytes_sent += bytes.len() as u64;
        bytes.iter().for_each(|&byte| self.serial[0].push([byte]));
        self.bench.serial_in.extend(self.serial[0].delivered.drain(..).flatten());
    }

    /// The bytes that have come from the UART.
    pub fn read_serial(&mut self) -> Vec<u8> {
        self.bench.serial_out.drain(..).for_each(|byte| self.serial[1].push([byte]));
        self.serial[1].delivered.drain(..).flatten().collect()
    }

    /// Runs for `cycles` of the core's clock.
    pub fn run(&mut self, cycles: u64) {
        self.host.poll();
        self.bytes_sent += self.host.cable.leaving.iter().map(|frame| frame.len() as u64).sum::<u64>();
        let passed = |bytes: Option<u64>| bytes.is_some_and(|bytes| self.bytes_sent >= bytes);
        if let Some(bench) = self.rebooted.take_if(|_| passed(self.faults.reset_after)) {
            self.bench = bench;
        }
        if passed(self.faults.silence_after) {
            self.host.cable.leaving.clear();
            return self.bench.serial_in.clear();
        }
        let [inward, outward] = &mut self.ethernet;
        self.host.cable.leaving.drain(..).for_each(|frame| inward.push(seal(frame)));
        self.bench.frames_in.append(&mut inward.delivered);
        self.bench.run(cycles);
        self.bench.frames_out.drain(..).for_each(|line| outward.push(line));
        for line in outward.delivered.drain(..) {
            self.host.cable.arriving.extend(unseal(&line).map(<[u8]>::to_vec));
        }
        self.host.poll();
    }
}
