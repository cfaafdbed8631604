// Two LSMR cores of different sizes in one design, with no host. `fit` fits a line to twelve points
// while `system` solves three equations; `system` is reset in mid-solve, and is asked again.
//
//   gradless verilog --core lsmr --name fit --lanes 4 --max-rows 16 --max-cols 2
//   gradless verilog --core lsmr --name system --lanes 4 --max-rows 4 --max-cols 4
//   iverilog -o example example.v fit.v system.v && vvp example

// Sends one request after every reset, and keeps the response.
module client #(parameter WORDS = 1) (
    input clock, resetn,
    input [32*WORDS-1:0] request,
    output [31:0] s_data, output s_last, output reg s_valid, input s_ready,
    input [31:0] m_data, input m_last, input m_valid,
    output reg [32*8-1:0] response, output reg done
);
    integer sent, received;
    assign s_data = request[32*(WORDS-1-sent) +: 32];
    assign s_last = sent == WORDS - 1;

    always @(posedge clock) begin
        if (sent == 0) s_valid <= 1;
        if (s_valid && s_ready) begin
            if (s_last) s_valid <= 0;
            else sent <= sent + 1;
        end
        if (m_valid) begin
            response[32*received +: 32] <= m_data;
            received <= received + 1;
            done <= m_last;
        end
        if (!resetn) {sent, received, s_valid, done} <= 0;
    end
endmodule

module example;
    reg clock = 0;
    reg [1:0] resetn = 0;
    always #5 clock = !clock;

    // Two entries to a word, the first in the low half.
    function [31:0] pair(input signed [15:0] first, input signed [15:0] second);
        pair = {second, first};
    endfunction

    // y = 0.3 + 0.2 t, less and more 0.01 in a pattern that no line can follow.
    wire [32*24-1:0] points;
    genvar t;
    for (t = 0; t < 12; t = t + 1) begin : rows
        localparam [15:0] NOISE = t % 4 == 0 || t % 4 == 3 ? 25 : -25;
        assign points[64*(11-t) +: 64] = {pair(2500, 2500 * t), pair(750 + 500 * t + NOISE, 0)};
    end
    // Rows and columns; iterations and right-hand sides; the squared damping; each row of A and of b.
    wire [32*27-1:0] line = {pair(12, 2), pair(4, 1), 32'd0, points};
    // The solution is (1, -2, 0.5).
    wire [32*12-1:0] equations = {
        pair(3, 3), pair(6, 1), 32'd0,
        pair(16000, 4000), pair(0, 0), pair(8000, 0),
        pair(4000, 12000), pair(4000, 0), pair(-18000, 0),
        pair(0, 4000), pair(8000, 0), pair(-4000, 0)
    };

    wire [31:0] s_data [0:1], m_data [0:1];
    wire [1:0] s_last, s_valid, s_ready, m_last, m_valid, done;
    wire [32*8-1:0] response [0:1];
    client #(27) fit_client (clock, resetn[0], line, s_data[0], s_last[0], s_valid[0], s_ready[0],
                             m_data[0], m_last[0], m_valid[0], response[0], done[0]);
    client #(12) system_client (clock, resetn[1], equations, s_data[1], s_last[1], s_valid[1], s_ready[1],
                                m_data[1], m_last[1], m_valid[1], response[1], done[1]);
    fit fit_core (
        .aclk(clock), .aresetn(resetn[0]),
        .s_axis_tdata(s_data[0]), .s_axis_tlast(s_last[0]), .s_axis_tvalid(s_valid[0]), .s_axis_tready(s_ready[0]),
        .m_axis_tdata(m_data[0]), .m_axis_tlast(m_last[0]), .m_axis_tvalid(m_valid[0]), .m_axis_tready(1'b1)
    );
    system system_core (
        .aclk(clock), .aresetn(resetn[1]),
        .s_axis_tdata(s_data[1]), .s_axis_tlast(s_last[1]), .s_axis_tvalid(s_valid[1]), .s_axis_tready(s_ready[1]),
        .m_axis_tdata(m_data[1]), .m_axis_tlast(m_last[1]), .m_axis_tvalid(m_valid[1]), .m_axis_tready(1'b1)
    );

    // A response to one right-hand side: the status, the unit, the progress, and a word for each entry.
    task check(input [32*8-1:0] words, input integer index, input real expected);
        real unit, x;
        begin
            unit = $bitstoreal({1'b0, {3'b0, words[62:55]} + 11'd896, words[54:32], 29'b0});
            x = unit * $signed(words[32*(3+index) +: 16]);
            $display("x[%0d] = %f", index, x);
            if (words[31:0] !== 0 || !(x - expected < 0.002 && expected - x < 0.002))
                $fatal(1, "FAIL: status %0d, and %f was expected", words[31:0], expected);
        end
    endtask

    initial begin
        @(negedge clock) resetn = 2'b11;
        wait (s_valid[1] && s_ready[1] && s_last[1]);
        repeat (500) @(negedge clock);
        if (done[1]) $fatal(1, "FAIL: the reset came too late");
        resetn[1] = 0;
        @(negedge clock) resetn[1] = 1;
        wait (&done);
        check(response[0], 0, 0.3);
        check(response[0], 1, 0.2);
        check(response[1], 0, 1.0);
        check(response[1], 1, -2.0);
        check(response[1], 2, 0.5);
        $display("PASS");
        $finish;
    end
    initial #2000000 $fatal(1, "FAIL: no response");
endmodule
