// Whatever the sum, shift and addend, the word is the exact result held to the range of a word.
module proof (input clock, input signed [`BITS-1:0] value, input [5:0] shift, input signed [15:0] term);
    wire raw = 0;
    wire signed [15:0] word;
    block dut (.*);

    // Halves round upwards: the result is half of one more than twice the quotient.
    wire signed [`BITS+1:0] halves = $signed({value, 1'b0}) >>> shift;
    reg signed [`BITS+1:0] rounded_1, rounded_2, rounded_3, exact_4, exact_5;
    reg [5:1] filled = 0;
    always @(posedge clock) begin
        filled <= {filled, 1'b1};
        rounded_1 <= (halves + 1) >>> 1;
        {rounded_2, rounded_3} <= {rounded_1, rounded_2};
        exact_4 <= rounded_3 + term;
        exact_5 <= exact_4;
    end
    always @(*) if (filled[5]) assert (word == (exact_5 > 32767 ? 32767 : exact_5 < -32768 ? -32768 : exact_5));
endmodule
