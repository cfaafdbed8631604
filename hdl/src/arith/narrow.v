// The value keeps one bit below its point, for rounding. Each stage of the shift keeps only the
// bits that can still reach the word, and notes whether it dropped any that differ from the sign.
wire signed [63:0] doubled = $signed({value, 1'b0});
wire signed [63:0] by_sixteens = doubled >>> {shift[5:4], 4'b0};
reg signed [32:0] coarse;
reg signed [20:0] middle;
reg signed [17:0] fine;
reg signed [18:0] sum;
reg [3:0] shift_1;
reg [1:0] shift_2;
reg [4:1] negative, unrounded, overflow;
wire signed [32:0] by_fours = coarse >>> {shift_1[3:2], 2'b0};
wire signed [20:0] by_ones = middle >>> shift_2;
wire fits = sum[18:16] == 3'b000 || sum[18:16] == 3'b111;
wire downwards = overflow[4] ? negative[4] : sum[18];

always @(posedge clock) begin
    negative <= {negative[3:1], value[N-1]};
    unrounded <= {unrounded[3:1], raw};
    shift_1 <= shift[3:0];
    shift_2 <= shift_1[1:0];

    coarse <= by_sixteens[32:0];
    overflow[1] <= by_sixteens[63:32] != {32{value[N-1]}};
    middle <= by_fours[20:0];
    overflow[2] <= overflow[1] || by_fours[32:20] != {13{negative[1]}};
    fine <= {by_ones[17:1], by_ones[0] && !unrounded[2]};
    overflow[3] <= overflow[2] || by_ones[20:17] != {4{negative[2]}};
    sum <= fine + $signed({term, 1'b1});
    overflow[4] <= overflow[3];
    word <= unrounded[4] || (fits && !overflow[4]) ? sum[16:1] : {downwards, {15{!downwards}}};
end
