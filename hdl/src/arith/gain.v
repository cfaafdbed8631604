// A biased exponent of 141 is a shift of 0, and one of 111 the largest shift, 30.
wire [7:0] exponent = scalar[30:23];
reg huge, tiny, negative;
reg [13:0] fraction;
reg [4:0] shift_1, shift_2, shift_3;
reg [5:0] scale_1, scale_2, scale_3;
reg signed [15:0] mantissa_2, mantissa_3;
reg signed [16:0] halves;
wire [15:0] magnitude = tiny ? 16'h0000 : huge ? 16'h7fff : {2'b01, fraction};

always @(posedge clock) begin
    huge <= exponent > 141;
    tiny <= exponent < 111;
    negative <= scalar[31];
    fraction <= scalar[22:9];
    shift_1 <= 141 - exponent;
    scale_1 <= exponent > 127 ? 0 : exponent < 80 ? 47 : 127 - exponent;

    mantissa_2 <= negative ? -magnitude : magnitude;
    shift_2 <= huge || tiny ? 0 : shift_1;
    scale_2 <= scale_1;

    halves <= $signed({mantissa_2, 1'b0}) >>> shift_2;
    {mantissa_3, shift_3, scale_3} <= {mantissa_2, shift_2, scale_2};

    word <= as_word ? halves[16:1] + halves[0] : mantissa_3;
    {shift, scale} <= {shift_3, scale_3};
end
