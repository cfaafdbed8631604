// 25 bits below the larger operand hold any smaller one that can affect the rounding.
reg [31:0] a_1, b_1, major_2, major_3;
reg [23:0] minor_2;
reg [48:0] minor_3;
reg [7:0] a_ahead, b_ahead;
reg [4:0] distance;
reg a_major, b_major, larger_1, smaller_1, above_1, alone_1, opposed_2, opposed_3, negligible;
wire greater = a_1[31] == b_1[31] ? (a_1[31] ? b_major : a_major) : b_1[31];
wire picks = larger_1 || smaller_1 || above_1 || alone_1;
wire take_a = alone_1 || (smaller_1 ? !greater : picks ? greater : a_major);
wire [30:0] minor = a_major ? b_1[30:0] : a_1[30:0];
wire [7:0] ahead = a_major ? a_ahead : b_ahead;
wire [49:0] aligned = {1'b0, major_3[30:23] != 0, major_3[22:0], 25'b0};

always @(posedge clock) begin
    a_1 <= {a[31:23], power_of_two ? 23'b0 : a[22:0]};
    b_1 <= {b[31] ^ subtract, b[30:0]};
    a_major <= a[30:0] > b[30:0];
    b_major <= b[30:0] > a[30:0];
    a_ahead <= a[30:23] - b[30:23];
    b_ahead <= b[30:23] - a[30:23];
    {larger_1, smaller_1, above_1, alone_1} <= {larger, smaller, above, power_of_two};

    major_2 <= take_a ? a_1 : above_1 ? 32'b0 : b_1;
    minor_2 <= {minor[30:23] != 0, minor[22:0]};
    distance <= ahead[4:0];
    negligible <= picks || ahead > 25;
    opposed_2 <= a_1[31] != b_1[31];

    major_3 <= major_2;
    minor_3 <= negligible ? 49'b0 : {minor_2, 25'b0} >> distance;
    opposed_3 <= opposed_2;

    negative <= major_3[31];
    exponent <= major_3[30:23] + 10'd1;
    magnitude <= aligned + ({1'b0, minor_3} ^ {50{opposed_3}}) + opposed_3;
end
