// The ECP5's cells, in the modes that the design uses. Pins that differ only in a final number are
// joined into a bus. netlist.rs writes LUT4 and TRELLIS_FF itself.

module CCU2C (input CIN, input [1:0] A, B, C, D, output [1:0] S, output COUT);
    parameter [15:0] INIT0 = 0, INIT1 = 0;
    parameter INJECT1_0 = "YES", INJECT1_1 = "YES";
    wire low = INIT0[{D[0], C[0], B[0], A[0]}], high = INIT1[{D[1], C[1], B[1], A[1]}];
    wire carry = low ? CIN : INJECT1_0 == "NO" && INIT0[{2'b0, B[0], A[0]}];
    assign COUT = high ? carry : INJECT1_1 == "NO" && INIT1[{2'b0, B[1], A[1]}];
    assign S = {high ^ (INJECT1_1 == "NO" && carry), low ^ (INJECT1_0 == "NO" && CIN)};
endmodule

module PFUMX (input ALUT, BLUT, C, output Z);
    assign Z = C ? ALUT : BLUT;
endmodule

module L6MUX21 (input [1:0] D, input SD, output Z);
    assign Z = D[SD];
endmodule

module TRELLIS_DPR16X4 (input WCK, WRE, input [3:0] DI, WAD, RAD, output [3:0] DO);
    parameter WCKMUX = "WCK", WREMUX = "WRE";
    parameter [63:0] INITVAL = 0;
    reg [63:0] bits = INITVAL;
    always @(posedge WCK) if (WRE) bits[4*WAD +: 4] <= DI;
    assign DO = bits[4*RAD +: 4];
endmodule

// The bench drives the oscillator's pin at the core's frequency.
module EHXPLLL (
    input CLKI, CLKFB, RST, STDBY, PHASEDIR, PHASESTEP, PHASELOADREG, PLLWAKESYNC, ENCLKOP, input [1:0] PHASESEL,
    output CLKOP, LOCK
);
    parameter CLKI_DIV = 1, CLKFB_DIV = 1, CLKOP_DIV = 1, CLKOP_CPHASE = 0, CLKOP_ENABLE = "", FEEDBK_PATH = "";
    assign CLKOP = CLKI;
    assign LOCK = 1;
endmodule

module MULT18X18D (input [17:0] A, B, C, input CLK, CE, RST, SIGNEDA, SIGNEDB, SOURCEA, SOURCEB, output [35:0] P);
    parameter REG_INPUTA_CLK = "NONE", REG_INPUTB_CLK = "NONE", REG_OUTPUT_CLK = "NONE", GSR = "";
    wire [18:0] a = {SIGNEDA & A[17], A}, b = {SIGNEDB & B[17], B};
    reg [18:0] a_held = 0, b_held = 0;
    reg [35:0] held = 0;
    wire [35:0] product = $signed(REG_INPUTA_CLK == "CLK0" ? a_held : a)
                        * $signed(REG_INPUTB_CLK == "CLK0" ? b_held : b);
    assign P = REG_OUTPUT_CLK == "CLK0" ? held : product;
    always @(posedge CLK)
        if (RST) {a_held, b_held, held} <= 0;
        else if (CE) {a_held, b_held, held} <= {a, b, product};
endmodule

// 2,048 bytes of nine bits. Either port reads or writes, but at 36 bits A writes and B reads. Ports
// narrower than a byte skip its ninth bit, and wider ones take byte enables from the low address bits.
module DP16KD (
    input [17:0] DIA, DIB, input [13:0] ADA, ADB, input [2:0] CSA, CSB,
    input CEA, OCEA, CLKA, WEA, RSTA, CEB, OCEB, CLKB, WEB, RSTB,
    output [17:0] DOA, DOB
);
    parameter DATA_WIDTH_A = 18, DATA_WIDTH_B = 18, REGMODE_A = "NOREG", REGMODE_B = "NOREG";
    parameter RESETMODE = "", ASYNC_RESET_RELEASE = "", GSR = "", CSDECODE_A = "", CSDECODE_B = "";
    parameter CLKAMUX = "", CLKBMUX = "", WRITEMODE_A = "", WRITEMODE_B = "";
    parameter [20479:0] INITVAL = 0;
    reg [20479:0] contents = INITVAL;
    reg [35:0] rows [0:511];
    integer row;
    initial for (row = 0; row < 512; row = row + 1) rows[row] = {contents[40*row+20 +: 18], contents[40*row +: 18]};

    function [5:0] offset(input [13:0] address, input integer width);
        offset = 9 * (address[4:3] & (width == 36 ? 0 : width == 18 ? 2 : 3))
               + (width < 9 ? address[2:0] & ~(width - 1) : 0);
    endfunction
    function [35:0] merged(input [35:0] old, data, input [13:0] address, input integer width);
        reg [35:0] mask;
        begin
            mask = width < 18 ? ~36'h0 : {{9{address[3]}}, {9{address[2]}}, {9{address[1]}}, {9{address[0]}}};
            mask = (mask & ~(~36'h0 << width)) << offset(address, width);
            merged = old & ~mask | (data << offset(address, width)) & mask;
        end
    endfunction

    wire [35:0] after_a = merged(rows[ADA[13:5]], {DIB, DIA}, ADA, DATA_WIDTH_A);
    wire [35:0] before_b = CEA && WEA && ADA[13:5] == ADB[13:5] ? after_a : rows[ADB[13:5]];
    reg [35:0] from_a = 0, from_b = 0;
    reg [17:0] shown_a = 0, shown_b = 0;
    wire [17:0] out_a = DATA_WIDTH_B == 36 ? from_b[17:0] : from_a[17:0];
    wire [17:0] out_b = DATA_WIDTH_B == 36 ? from_b[35:18] : from_b[17:0];
    // The design has one clock here, and never uses what a port reads while it writes.
    always @(posedge CLKB) begin
        if (CEA && WEA) rows[ADA[13:5]] <= after_a;
        if (CEB && WEB) rows[ADB[13:5]] <= merged(before_b, {18'b0, DIB}, ADB, DATA_WIDTH_B);
        if (RSTA) from_a <= 0; else if (CEA && !WEA) from_a <= rows[ADA[13:5]] >> offset(ADA, DATA_WIDTH_A);
        if (RSTB) from_b <= 0; else if (CEB && !WEB) from_b <= rows[ADB[13:5]] >> offset(ADB, DATA_WIDTH_B);
        if (OCEA) shown_a <= out_a;
        if (OCEB) shown_b <= out_b;
    end
    assign DOA = REGMODE_A == "OUTREG" ? shown_a : out_a;
    assign DOB = REGMODE_B == "OUTREG" ? shown_b : out_b;
endmodule
