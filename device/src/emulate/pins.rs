//! A board's top level, driven at its pins by a UART and an Ethernet PHY.

use gradless_hdl::board::{Build, LINE_MHZ};
use gradless_hdl::verilog::Design;
use gradless_sim::{Error, Model, Port};
use std::collections::VecDeque;

const PREAMBLE: [u8; 8] = [0x55, 0x55, 0x55, 0x55, 0x55, 0x55, 0x55, 0xd5];
const GAP: usize = 12;
const SHORTEST_FRAME: usize = 60;
/// Outlasts the power-on reset.
const START_CYCLES: u64 = 256;

/// The far end of the UART.
struct Uart {
    rx: Port,
    tx: Port,
    bits_per_cycle: f64,
    /// The ten bits being sent, and how many of them have passed.
    sending: Option<(u16, f64)>,
    receiving: Option<(u16, f64)>,
}

/// The far end of the RGMII pins.
struct Phy {
    clock: Port,
    rx: [Port; 2],
    tx: [Port; 2],
    high: bool,
    /// Counts towards its next edge, in step with the core's clock.
    phase: u32,
    /// The frame being sent, then `None` for each byte of the gap.
    sending: VecDeque<Option<u8>>,
    octet: Option<u8>,
    low_nibble: Option<u8>,
    receiving: Vec<u8>,
    gap: usize,
}

/// A simulated board and its cables. The queues hold what is yet to enter and what has come out.
pub struct Bench {
    /// Bytes for the UART.
    pub serial_in: VecDeque<u8>,
    /// Bytes from the UART.
    pub serial_out: VecDeque<u8>,
    /// Frames for the PHY, made by [`seal`].
    pub frames_in: VecDeque<Vec<u8>>,
    /// Frames from the PHY, for [`unseal`]. One that comes too soon after another is lost.
    pub frames_out: VecDeque<Vec<u8>>,
    /// Cycles of the core's clock.
    pub cycles: u64,
    model: Model,
    clock: Port,
    clock_mhz: u32,
    uart: Uart,
    phy: Option<Phy>,
}

/// Gives an Ethernet frame its preamble, padding and check sequence.
pub fn seal(mut frame: Vec<u8>) -> Vec<u8> {
    frame.resize(frame.len().max(SHORTEST_FRAME), 0);
    [&PREAMBLE[..], &frame, &crc32fast::hash(&frame).to_le_bytes()].concat()
}

/// The frame in what [`seal`] made, unless a network card would refuse it.
pub fn unseal(line: &[u8]) -> Option<&[u8]> {
    let (frame, check) = line.strip_prefix(&PREAMBLE)?.split_last_chunk()?;
    (frame.len() >= SHORTEST_FRAME && crc32fast::hash(frame).to_le_bytes() == *check).then_some(frame)
}

impl Bench {
    /// Powers up `top`, which `build` made.
    pub fn new(build: &Build, top: &Design) -> Result<Self, Error> {
        let mut model = Model::new(top, None)?;
        let mut bench = Self {
            serial_in: VecDeque::new(),
            serial_out: VecDeque::new(),
            frames_in: VecDeque::new(),
            frames_out: VecDeque::new(),
            cycles: 0,
            clock: model.port("board_oscillator")?,
            clock_mhz: build.board.clock_mhz,
            uart: Uart {
                rx: model.port("board_uart_rx")?,
                tx: model.port("board_uart_tx")?,
                bits_per_cycle: build.cycles_per_bit().recip(),
                sending: None,
                receiving: None,
            },
            phy: build.board.ethernet.then(|| Phy::new(&mut model)).transpose()?,
            model,
        };
        bench.run(START_CYCLES);
        Ok(bench)
    }

    /// Runs the UART's far end at `ratio` times its proper rate.
    pub fn detune_uart(&mut self, ratio: f64) {
        self.uart.bits_per_cycle *= ratio;
    }

    /// Runs for `cycles` of the core's clock.
    pub fn run(&mut self, cycles: u64) {
        for _ in 0..cycles {
            self.uart.drive(&mut self.model, &mut self.serial_in);
            for level in [false, true] {
                self.model.edge(self.clock, level);
                let Some(phy) = &mut self.phy else { continue };
                phy.phase += LINE_MHZ;
                while phy.phase >= self.clock_mhz {
                    phy.phase -= self.clock_mhz;
                    phy.edge(&mut self.model, &mut self.frames_in, &mut self.frames_out);
                }
            }
            self.serial_out.extend(self.uart.sample(&self.model));
        }
        self.cycles += cycles;
    }
}

impl Uart {
    fn drive(&mut self, model: &mut Model, bytes: &mut VecDeque<u8>) {
        let elapsed = self.sending.map_or(10.0, |(_, elapsed)| elapsed);
        if elapsed >= 10.0 {
            self.sending = bytes.pop_front().map(|byte| (u16::from(byte) << 1 | 1 << 9, elapsed - 10.0));
        }
        let level = self.sending.is_none_or(|(bits, elapsed)| bits >> elapsed as u32 & 1 == 1);
        model.set(self.rx, level);
        if let Some((_, elapsed)) = &mut self.sending {
            *elapsed += self.bits_per_cycle;
        }
    }

    fn sample(&mut self, model: &Model) -> Option<u8> {
        let level = model.get(self.tx) as u16;
        let Some((bits, elapsed)) = &mut self.receiving else {
            self.receiving = (level == 0).then_some((0, 0.5));
            return None;
        };
        // Counting from a half puts each whole number in the middle of a bit.
        let whole = *elapsed as u32;
        *elapsed += self.bits_per_cycle;
        if *elapsed as u32 > whole {
            *bits |= level << whole;
        }
        let (bits, _) = self.receiving.take_if(|(_, elapsed)| *elapsed >= 10.0)?;
        (level == 1).then_some((bits >> 1) as u8)
    }
}

impl Phy {
    fn new(model: &mut Model) -> Result<Self, Error> {
        Ok(Self {
            clock: model.port("rgmii_rx_clock")?,
            rx: [model.port("rgmii_rx_control")?, model.port("rgmii_rx_data")?],
            tx: [model.port("rgmii_tx_control")?, model.port("rgmii_tx_data")?],
            high: false,
            phase: 0,
            sending: VecDeque::new(),
            octet: None,
            low_nibble: None,
            receiving: Vec::new(),
            gap: GAP,
        })
    }

    fn edge(&mut self, model: &mut Model, inbound: &mut VecDeque<Vec<u8>>, outbound: &mut VecDeque<Vec<u8>>) {
        self.high = !self.high;
        if self.high {
            if self.sending.is_empty()
                && let Some(frame) = inbound.pop_front()
            {
                self.sending.extend(frame.into_iter().map(Some).chain([None; GAP]));
            }
            self.octet = self.sending.pop_front().flatten();
        }
        let octet = self.octet.unwrap_or(0);
        model.set(self.rx[0], self.octet.is_some());
        model.set(self.rx[1], if self.high { octet & 15 } else { octet >> 4 });
        model.edge(self.clock, self.high);

        let nibble = (model.get(self.tx[0]) == 1).then(|| model.get(self.tx[1]) as u8);
        if self.high {
            self.low_nibble = nibble;
        } else if let (Some(low), Some(high)) = (self.low_nibble, nibble) {
            self.receiving.push(high << 4 | low);
        } else if self.receiving.is_empty() {
            self.gap += 1;
        } else {
            let frame = std::mem::take(&mut self.receiving);
            outbound.extend((self.gap >= GAP).then_some(frame));
            self.gap = 1;
        }
    }
}
