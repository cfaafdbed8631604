//! ECP5 primitives. Each has a behavioural stand-in for simulation.

use crate::prelude::*;

fn primitive(ecp5: &str, behaviour: &str) -> Verilog {
    Verilog::Wrapper(Wrapper {
        code: format!("`ifdef SYNTHESIS_ECP5\n{ecp5}\n`else\n{behaviour}\n`endif"),
        cores: String::new(),
    })
}

/// The dividers that take a PLL from one frequency exactly to another.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Dividers {
    input_mhz: u32,
    input: u32,
    feedback: u32,
    output: u32,
}

impl Dividers {
    /// `None` if the PLL cannot make `output_mhz`: its phase detector needs 3.125 MHz or more, and
    /// its oscillator runs from 400 to 800 MHz.
    pub fn find(input_mhz: u32, output_mhz: u32) -> Option<Self> {
        let output = (1..=128_u32).min_by_key(|divider| (divider * output_mhz).abs_diff(600))?;
        let mut inputs = 1..=input_mhz * 8 / 25;
        let input = inputs.find(|input| (output_mhz * input).is_multiple_of(input_mhz))?;
        let feedback = output_mhz * input / input_mhz;
        ((400..=800).contains(&(output * output_mhz)) && feedback <= 80).then_some(Self {
            input_mhz,
            input,
            feedback,
            output,
        })
    }
}

/// Makes the core's clock. The stand-in passes `reference` through, so simulation drives that at
/// the core's frequency.
#[derive(LogicBlock, Default)]
pub struct Pll {
    pub reference: Signal<In, Clock>,
    pub clock: Signal<Out, Clock>,
    pub locked: Signal<Out, Bit>,
    _dividers: Dividers,
}

impl Pll {
    pub fn new(dividers: Dividers) -> Self {
        Self { _dividers: dividers, ..Self::default() }
    }
}

impl Logic for Pll {
    fn update(&mut self) {}

    fn connect(&mut self) {
        self.clock.connect();
        self.locked.connect();
    }

    fn hdl(&self) -> Verilog {
        let Dividers { input_mhz, input, feedback, output } = self._dividers;
        let (output_mhz, phase) = (input_mhz * feedback / input, output / 2);
        let ecp5 = format!(
            r#"(* FREQUENCY_PIN_CLKI="{input_mhz}", FREQUENCY_PIN_CLKOP="{output_mhz}",
   ICP_CURRENT="12", LPF_RESISTOR="8", MFG_ENABLE_FILTEROPAMP="1", MFG_GMCREF_SEL="2" *)
EHXPLLL #(.CLKI_DIV({input}), .CLKFB_DIV({feedback}), .CLKOP_DIV({output}), .CLKOP_CPHASE({phase}),
    .CLKOP_ENABLE("ENABLED"), .FEEDBK_PATH("CLKOP"))
pll (.CLKI(reference), .CLKOP(clock), .CLKFB(clock), .LOCK(locked), .RST(1'b0), .STDBY(1'b0),
    .PHASESEL0(1'b0), .PHASESEL1(1'b0), .PHASEDIR(1'b1), .PHASESTEP(1'b1), .PHASELOADREG(1'b1),
    .PLLWAKESYNC(1'b0), .ENCLKOP(1'b0));"#
        );
        primitive(&ecp5, "assign clock = reference;\nassign locked = 1'b1;")
    }
}

/// RGMII's pins: the low half of a byte at the rising edge of each clock, the high half at the
/// falling edge.
#[derive(LogicInterface, Default)]
pub struct RgmiiPins {
    pub rx_clock: Signal<In, Clock>,
    pub rx_control: Signal<In, Bit>,
    pub rx_data: Signal<In, Bits<4>>,
    pub tx_clock: Signal<Out, Bit>,
    pub tx_control: Signal<Out, Bit>,
    pub tx_data: Signal<Out, Bits<4>>,
}

/// Turns RGMII into bytes on the PHY's receive clock, which also clocks the transmitter.
///
/// The KSZ9031 delays its receive clock but expects the MAC to delay the transmit clock, here by
/// 80 taps of 25 ps.
#[derive(LogicBlock, Default)]
pub struct Rgmii {
    pub pins: RgmiiPins,
    pub rx_valid: Signal<Out, Bit>,
    pub rx_data: Signal<Out, Bits<8>>,
    pub tx_valid: Signal<In, Bit>,
    pub tx_data: Signal<In, Bits<8>>,
}

impl Logic for Rgmii {
    fn update(&mut self) {}

    fn connect(&mut self) {
        self.pins.tx_clock.connect();
        self.pins.tx_control.connect();
        self.pins.tx_data.connect();
        self.rx_valid.connect();
        self.rx_data.connect();
    }

    fn hdl(&self) -> Verilog {
        primitive(
            r#"wire [4:0] inputs = {pins$rx_control, pins$rx_data};
wire [4:0] rising, falling;
wire [5:0] first = {1'b1, tx_valid, tx_data[3:0]}, second = {1'b0, tx_valid, tx_data[7:4]}, outputs;
assign {rx_valid, rx_data} = {rising[4], falling[3:0], rising[3:0]};
assign {pins$tx_clock, pins$tx_control, pins$tx_data} = outputs;
genvar i;
generate
for (i = 0; i < 5; i = i + 1) begin : receive
    wire delayed;
    DELAYG #(.DEL_MODE("SCLK_ALIGNED"), .DEL_VALUE(0)) delay (.A(inputs[i]), .Z(delayed));
    IDDRX1F ddr (.SCLK(pins$rx_clock), .RST(1'b0), .D(delayed), .Q0(rising[i]), .Q1(falling[i]));
end
for (i = 0; i < 6; i = i + 1) begin : transmit
    wire early;
    ODDRX1F ddr (.SCLK(pins$rx_clock), .RST(1'b0), .D0(first[i]), .D1(second[i]), .Q(early));
    DELAYG #(.DEL_MODE("SCLK_ALIGNED"), .DEL_VALUE(i == 5 ? 80 : 0)) delay (.A(early), .Z(outputs[i]));
end
endgenerate"#,
            "reg [4:0] rising = 0;
reg [3:0] falling = 0;
reg [8:0] received = 0, sending = 0;
always @(negedge pins$rx_clock) falling <= pins$rx_data;
always @(posedge pins$rx_clock) begin
    rising <= {pins$rx_control, pins$rx_data};
    received <= {rising[4], falling, rising[3:0]};
    sending <= {tx_valid, tx_data};
end
assign {rx_valid, rx_data} = received;
assign pins$tx_clock = pins$rx_clock;
assign pins$tx_control = sending[8];
assign pins$tx_data = pins$rx_clock ? sending[3:0] : sending[7:4];",
        )
    }
}
