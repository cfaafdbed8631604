// The self-checking test bench of @name@. It prints PASS, or stops with an error.
//
//   iverilog -o bench @name@_tb.v @name@.v && vvp bench
//   verilator --binary --top-module @name@_tb @name@_tb.v @name@.v && obj_dir/V@name@_tb
//
// The expected words come from gradless's software arithmetic, not from this Verilog. Both streams
// stall at random, and a first attempt is cut short by a reset.
module @name@_tb;
    localparam SENT = @sent@, EXPECTED = @expected@, PATIENCE = @patience@;
    // {TLAST, TDATA} and {TLAST, the bits of TDATA that are defined, TDATA}.
    reg [32:0] to_send [0:SENT-1];
    reg [64:0] to_expect [0:EXPECTED-1];

    reg aclk = 0, aresetn = 0, offering = 0, interrupted = 0;
    reg [15:0] noise = 1;
    integer sent = 0, received = 0, cycles = 0, idle = 0;
    wire s_ready, m_valid, m_last;
    wire [31:0] m_data;
    wire m_ready = noise[3] | noise[7];
    wire [32:0] beat = to_send[sent < SENT ? sent : 0];
    wire [64:0] wanted = to_expect[received < EXPECTED ? received : 0];
    wire taken = offering && s_ready;

    @name@ core (
        .aclk(aclk), .aresetn(aresetn),
        .s_axis_tdata(beat[31:0]), .s_axis_tlast(beat[32]), .s_axis_tvalid(offering), .s_axis_tready(s_ready),
        .m_axis_tdata(m_data), .m_axis_tlast(m_last), .m_axis_tvalid(m_valid), .m_axis_tready(m_ready)
    );

    always #5 aclk = !aclk;

    always @(posedge aclk) begin
        noise <= {noise[14:0], ^(noise & 16'hb400)};
        cycles <= cycles + 1;
        idle <= idle + 1;
        aresetn <= 1;
        if (taken) sent <= sent + 1;
        if (taken || !offering) offering <= (taken ? sent + 1 : sent) < SENT && (noise[0] | noise[5]);
        if (aresetn && m_valid && m_ready) begin
            if (received == EXPECTED) $fatal(1, "FAIL: a word too many, %h", m_data);
            if (m_last !== wanted[64] || (m_data & wanted[63:32]) !== wanted[31:0])
                $fatal(1, "FAIL: word %0d is %h with TLAST %b, not %h with %b",
                       received, m_data, m_last, wanted[31:0], wanted[64]);
            received <= received + 1;
            idle <= 0;
        end
        if (!interrupted && received == 2) {interrupted, aresetn} <= 2'b10;
        if (!aresetn) begin
            sent <= 0;
            received <= 0;
            offering <= 0;
        end
        if (idle == PATIENCE) $fatal(1, "FAIL: nothing came after word %0d", received);
        if (received == EXPECTED && idle == 100) begin
            $display("PASS: %0d words checked in %0d cycles", EXPECTED, cycles);
            $finish;
        end
    end

    initial begin
@vectors@    end
endmodule
