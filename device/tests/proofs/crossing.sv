// The clock crossing, with the two clocks' edges in any order.
module proof (input write_clock, read_clock, mark, write_valid, read_ready);
    wire write_ready, write_data, read_valid, read_data, read_last;
    wire reset = 0;
    wire [3:0] written, taken, marked, waited;
    wire sent, seen;
    block dut (.write_last(write_data), .write_reset(reset), .read_reset(reset), .*);
    keeps_order #(9, 4) order (.*);

    // A synchroniser can catch a value in mid-change, so only one bit may change at a time.
    (* hierconn *) wire [3:0] \dut.head.code , \dut.tail.code ;
    reg [3:0] head = 0, tail = 0;
    always @(posedge write_clock) head <= \dut.head.code ;
    always @(posedge read_clock) tail <= \dut.tail.code ;
    always @* assert ($onehot0(head ^ \dut.head.code ) && $onehot0(tail ^ \dut.tail.code ));

    // Each side's view of the other lags, and never leads.
    (* hierconn *) wire [3:0] \dut.head.binary$q , \dut.head.sampled$q , \dut.head.settled$q ;
    (* hierconn *) wire [3:0] \dut.tail.binary$q , \dut.tail.sampled$q , \dut.tail.settled$q ;
    function [3:0] decoded(input [3:0] code);
        decoded = code ^ code >> 1 ^ code >> 2 ^ code >> 3;
    endfunction
    // Distances from the oldest position, the writer's view of the tail.
    wire [3:0] oldest = decoded(\dut.head.settled$q );
    wire [3:0] tail_sampled = decoded(\dut.head.sampled$q ) - oldest;
    wire [3:0] tail_now = \dut.tail.binary$q - oldest;
    wire [3:0] head_settled = decoded(\dut.tail.settled$q ) - oldest;
    wire [3:0] head_sampled = decoded(\dut.tail.sampled$q ) - oldest;
    wire [3:0] head_now = \dut.head.binary$q - oldest;
    wire [3:0] fetched = taken + read_valid;
    always @* begin
        assert (decoded(\dut.head.code ) == written && \dut.head.binary$q == written);
        assert (decoded(\dut.tail.code ) == fetched && \dut.tail.binary$q == fetched);
        assert (tail_sampled <= tail_now && tail_now <= head_settled);
        assert (head_settled <= head_sampled && head_sampled <= head_now && head_now <= 8);
        if (waited >= 1 && !read_valid) assert (head_sampled != tail_now);
        if (waited >= 2 && !read_valid) assert (head_settled != tail_now);
        if (waited >= 3) assert (read_valid);
    end

    // The memory holds the mark where it was written, and nowhere else.
    (* hierconn *) wire [1:0] \dut.ram.entries[0] , \dut.ram.entries[1] , \dut.ram.entries[2] , \dut.ram.entries[3] ,
        \dut.ram.entries[4] , \dut.ram.entries[5] , \dut.ram.entries[6] , \dut.ram.entries[7] ;
    wire [15:0] entries = {\dut.ram.entries[7] , \dut.ram.entries[6] , \dut.ram.entries[5] , \dut.ram.entries[4] ,
        \dut.ram.entries[3] , \dut.ram.entries[2] , \dut.ram.entries[1] , \dut.ram.entries[0] };
    wire [3:0] stored = written - fetched, held = written - taken, before_mark = marked - taken;
    always @* assert (sent ? seen || before_mark < held : !seen);
    for (genvar i = 0; i < 8; i++) begin
        wire [3:0] position = fetched + i;
        always @* if (i < stored)
            assert (entries[2 * position[2:0] +: 2] == {2{sent && !seen && position == marked}});
    end
endmodule
