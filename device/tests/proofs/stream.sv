// AXI4-Stream's rule for a sender: an offer stands, unchanged, until it is taken.
module offer_stands #(parameter BITS = 1) (input clock, reset, valid, ready, input [BITS-1:0] data);
    reg waiting = 0;
    reg [BITS-1:0] offered;
    always @* if (waiting) assert (valid && data == offered);
    always @(posedge clock) begin
        waiting <= valid && !ready && !reset;
        offered <= data;
    end
endmodule

// Watches a buffer through which one marked transfer passes at an arbitrary time. A buffer cannot
// tell the mark from other data, so if the mark always leaves in its turn, nothing is lost, repeated
// or reordered.
module keeps_order #(parameter CAPACITY = 2, LATENCY = 1, BITS = $clog2(CAPACITY + 2)) (
    input write_clock, read_clock, reset, mark,
    input write_valid, write_ready, output write_data,
    input read_valid, read_ready, read_data, read_last,
    output reg [BITS-1:0] written, taken, marked,
    output reg sent, seen,
    output reg [3:0] waited
);
    initial {written, taken, marked, sent, seen, waited} = 0;
    wire [BITS-1:0] held = written - taken;
    wire due = sent && !seen && taken == marked;
    assign write_data = mark && !sent;

    always @(posedge write_clock) begin
        if (write_valid && write_ready) begin
            written <= written + 1;
            if (write_data) {sent, marked} <= {1'b1, written};
        end
        if (reset) {written, sent} <= 0;
    end
    always @* begin
        assert (held <= CAPACITY);
        assert (waited < LATENCY);
        if (read_valid) assert (held != 0 && read_data == due && read_last == due);
    end
    always @(posedge read_clock) begin
        waited <= held != 0 && !read_valid ? waited + 1 : 0;
        if (read_valid && read_ready) {taken, seen} <= {taken + 1'b1, seen || due};
        if (reset) {taken, seen, waited} <= 0;
    end
    offer_stands #(2) rule (read_clock, reset, read_valid, read_ready, {read_data, read_last});
endmodule
