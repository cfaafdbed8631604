reg [49:0] coarse, middle, fine;
reg [1:0] sixteens;
reg [3:0] fours;
reg [5:0] shifted;
reg [9:0] exponent_1, exponent_2, exponent_3;
reg [5:1] sign;
reg [32:0] cut, rounded;
reg round_up, zero_4, zero_5;
wire [1:0] by_sixteens = magnitude[49:34] != 0 ? 0 : magnitude[33:18] != 0 ? 1 : magnitude[17:2] != 0 ? 2 : 3;
wire [1:0] by_fours = coarse[49:46] != 0 ? 0 : coarse[45:42] != 0 ? 1 : coarse[41:38] != 0 ? 2 : 3;
wire [1:0] by_ones = middle[49] ? 0 : middle[48] ? 1 : middle[47] ? 2 : 3;
wire [8:0] biased = rounded[31:23];

always @(posedge clock) begin
    sign <= {sign[4:1], negative};
    {exponent_1, exponent_2, exponent_3} <= {exponent, exponent_1, exponent_2};
    {sixteens, fours, shifted} <= {by_sixteens, sixteens, by_fours, fours, by_ones};
    coarse <= magnitude << {by_sixteens, 4'b0};
    middle <= coarse << {by_fours, 2'b0};
    fine <= middle << by_ones;

    cut <= {exponent_3 - {4'b0, shifted}, fine[48:26]};
    round_up <= fine[25] && (fine[26] || fine[24:0] != 0);
    zero_4 <= !fine[49];

    rounded <= cut + round_up;
    zero_5 <= zero_4;

    // Scalars lie between 2^-100 and 2^100.
    if (zero_5 || rounded[32] || biased < 27) scalar <= 0;
    else scalar <= {sign[5], biased >= 227 ? {8'd227, 23'b0} : rounded[30:0]};
end
