//! The top levels: clock, reset, link, status LEDs and the core.

use super::Build;
use super::vendor::{Dividers, Pll, Rgmii, RgmiiPins};
use crate::link::ethernet::EthernetPort;
use crate::link::serial::SerialPort;
use crate::link::{ArrivalsIn, ArrivalsOut, Endpoint};
use crate::prelude::*;
use crate::setting::{Setting, constant};
use crate::verilog::Design;
use rust_hdl_widgets::synchronizer::BitSynchronizer;

/// Any emitted design with the accelerator's ports.
#[derive(LogicBlock, Default)]
struct Socket {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub commands: StreamIn<Word>,
    pub replies: StreamOut<Word>,
    _module: String,
}

impl Logic for Socket {
    fn update(&mut self) {}

    fn connect(&mut self) {
        self.commands.ready.connect();
        self.replies.valid.connect();
        self.replies.data.connect();
        self.replies.last.connect();
    }

    fn hdl(&self) -> Verilog {
        let stream = |name| {
            let signals = ["valid", "ready", "data", "last"];
            signals.map(|signal| format!(", .{name}_{signal}({name}${signal})")).concat()
        };
        let (top, commands, replies) = (&self._module, stream("commands"), stream("replies"));
        Verilog::Wrapper(Wrapper {
            code: format!("{top} core(.clock(clock), .reset(reset){commands}{replies});"),
            cores: String::new(),
        })
    }
}

/// The pins that every board has.
#[derive(LogicInterface, Default)]
pub struct CommonPins {
    pub oscillator: Signal<In, Clock>,
    pub uart_rx: Signal<In, Bit>,
    pub uart_tx: Signal<Out, Bit>,
    /// From bit 0: heartbeat, a host has connected, traffic, damaged frames.
    pub leds: Signal<Out, Bits<4>>,
    /// For a pin that must not float low.
    pub high: Signal<Out, Bit>,
}

/// Everything but the Ethernet port.
#[derive(LogicBlock, Default)]
struct System {
    pub pins: CommonPins,
    pub clock: Signal<Out, Clock>,
    pub reset: Signal<Out, Bit>,
    /// 2^21 cycles have passed since configuration.
    pub settled: Signal<Out, Bit>,
    pub from_network: ArrivalsIn,
    pub to_network: StreamOut<Word>,
    pll: Pll,
    locked: BitSynchronizer,
    warm_up: DFF<Bits<8>>,
    resetting: DFF<Bit>,
    core_reset: DFF<Bit>,
    uptime: DFF<Bits<27>>,
    waited: DFF<Bit>,
    traffic: DFF<Bit>,
    damage: DFF<Bit>,
    lights: DFF<Bits<4>>,
    serial: SerialPort,
    endpoint: Endpoint,
    socket: Socket,
    inverted_leds: Setting<Bits<4>>,
}

impl System {
    pub fn new(build: &Build, dividers: Dividers, core: &Design) -> Self {
        Self {
            pll: Pll::new(dividers),
            serial: SerialPort::new(build.cycles_per_bit()),
            endpoint: Endpoint::new(build.buffers(), build.board.nameplate()),
            socket: Socket { _module: core.top.clone(), ..Socket::default() },
            inverted_leds: constant(if build.board.leds_active_low { 15_u8 } else { 0 }),
            ..Self::default()
        }
    }
}

impl Logic for System {
    #[hdl_gen]
    fn update(&mut self) {
        self.pll.reference.next = self.pins.oscillator.val();
        self.clock.next = self.pll.clock.val();
        dff_setup!(self, clock, warm_up, resetting, core_reset, uptime, waited);
        dff_setup!(self, clock, traffic, damage, lights);
        clock!(self, clock, locked, serial, endpoint, socket);

        // Reset lasts until the PLL has been locked for 128 cycles.
        self.locked.sig_in.next = self.pll.locked.val();
        self.resetting.d.next = !self.warm_up.q.val().get_bit(7);
        if !self.locked.sig_out.val() {
            self.warm_up.d.next = 0.into();
        } else if self.resetting.q.val() {
            self.warm_up.d.next = self.warm_up.q.val() + 1;
        }
        self.reset.next = self.resetting.q.val();
        self.serial.reset.next = self.resetting.q.val();
        self.endpoint.reset.next = self.resetting.q.val();
        self.core_reset.d.next = self.endpoint.core_reset.val();
        self.socket.reset.next = self.core_reset.q.val();

        self.serial.rx.next = self.pins.uart_rx.val();
        self.pins.uart_tx.next = self.serial.tx.val();
        ArrivalsOut::join(&mut self.serial.requests, &mut self.endpoint.from_serial);
        StreamOut::<Word>::join(&mut self.endpoint.to_serial, &mut self.serial.responses);
        ArrivalsIn::link(&mut self.from_network, &mut self.endpoint.from_network);
        StreamOut::<Word>::link(&mut self.to_network, &mut self.endpoint.to_network);
        StreamOut::<Word>::join(&mut self.endpoint.commands, &mut self.socket.commands);
        StreamOut::<Word>::join(&mut self.socket.replies, &mut self.endpoint.replies);

        self.uptime.d.next = self.uptime.q.val() + 1;
        self.waited.d.next = self.waited.q.val() || self.uptime.q.val().get_bit(21);
        self.settled.next = self.waited.q.val();
        self.traffic.d.next = self.traffic.q.val() || self.endpoint.intact.val();
        self.damage.d.next = self.damage.q.val() || self.endpoint.damaged.val();
        // Each period of 2^23 cycles shows the events of the one before.
        if self.uptime.q.val().get_bits::<23>(0).all() {
            self.lights.d.next = bit_cast::<4, 1>(self.uptime.q.val().get_bits::<1>(26))
                | (bit_cast::<4, 1>(self.endpoint.connected.val().into()) << 1)
                | (bit_cast::<4, 1>(self.traffic.q.val().into()) << 2)
                | (bit_cast::<4, 1>(self.damage.q.val().into()) << 3);
            self.traffic.d.next = false;
            self.damage.d.next = false;
        }
        self.pins.leds.next = self.lights.q.val() ^ self.inverted_leds.val();
        self.pins.high.next = true;
    }
}

/// The top level of a board with a UART alone.
#[derive(LogicBlock, Default)]
pub struct SerialTop {
    pub board: CommonPins,
    system: System,
}

impl SerialTop {
    pub fn new(build: &Build, dividers: Dividers, core: &Design) -> Self {
        Self { system: System::new(build, dividers, core), ..Self::default() }
    }
}

impl Logic for SerialTop {
    #[hdl_gen]
    fn update(&mut self) {
        CommonPins::link(&mut self.board, &mut self.system.pins);
        self.system.from_network.valid.next = false;
        self.system.from_network.first.next = false;
        self.system.from_network.data.next = 0.into();
        self.system.to_network.ready.next = self.system.to_network.valid.val();
    }
}

/// The top level of a board with a UART and an RGMII PHY.
#[derive(LogicBlock, Default)]
pub struct EthernetTop {
    pub board: CommonPins,
    pub rgmii: RgmiiPins,
    /// Low for over 10 ms after configuration, so that the PHY reads its straps afresh.
    pub phy_reset_n: Signal<Out, Bit>,
    system: System,
    line: Rgmii,
    ethernet: EthernetPort,
}

impl EthernetTop {
    pub fn new(build: &Build, dividers: Dividers, core: &Design) -> Self {
        Self {
            system: System::new(build, dividers, core),
            ethernet: EthernetPort::new(build.address),
            ..Self::default()
        }
    }
}

impl Logic for EthernetTop {
    #[hdl_gen]
    fn update(&mut self) {
        CommonPins::link(&mut self.board, &mut self.system.pins);
        RgmiiPins::link(&mut self.rgmii, &mut self.line.pins);
        self.phy_reset_n.next = self.system.settled.val();
        self.ethernet.clock.next = self.system.clock.val();
        self.ethernet.reset.next = self.system.reset.val();
        self.ethernet.line_clock.next = self.rgmii.rx_clock.val();
        self.ethernet.rx_valid.next = self.line.rx_valid.val();
        self.ethernet.rx_data.next = self.line.rx_data.val();
        self.line.tx_valid.next = self.ethernet.tx_valid.val();
        self.line.tx_data.next = self.ethernet.tx_data.val();
        ArrivalsOut::join(&mut self.ethernet.requests, &mut self.system.from_network);
        StreamOut::<Word>::join(&mut self.system.to_network, &mut self.ethernet.responses);
    }
}
