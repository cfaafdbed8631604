// A single-clock buffer, under any stalls and resets.
module proof (input clock, reset, mark, write_valid, read_ready);
    wire write_ready, write_data, read_valid, read_data, read_last;
    wire sent, seen;
    wire [3:0] waited;
    wire [$clog2(`CAPACITY + 2)-1:0] written, taken, marked;
    block dut (.write_last(write_data), .*);
    keeps_order #(`CAPACITY, `LATENCY) order (.write_clock(clock), .read_clock(clock), .*);
endmodule
