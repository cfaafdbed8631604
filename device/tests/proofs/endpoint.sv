// The endpoint's handshakes, whatever arrives on its ports and whenever the core stalls.
module proof (
    input clock, reset, from_serial_valid, from_serial_first, from_network_valid, from_network_first,
    input to_serial_ready, to_network_ready, commands_ready, replies_valid, replies_last,
    input [31:0] from_serial_data, from_network_data, replies_data
);
    wire to_serial_valid, to_serial_last, to_network_valid, to_network_last;
    wire commands_valid, commands_last, replies_ready, core_reset, connected, intact, damaged;
    wire [31:0] to_serial_data, to_network_data, commands_data;
    block dut (.*);
    // One bit stands for the word, whose bits all leave through one register slice.
    offer_stands #(1) commands (clock, core_reset, commands_valid, commands_ready, commands_data[0]);
    offer_stands #(2) serial (
        clock, reset, to_serial_valid, to_serial_ready, {to_serial_last, to_serial_data[0]});
    offer_stands #(2) network (
        clock, reset, to_network_valid, to_network_ready, {to_network_last, to_network_data[0]});

    // The core's reset lasts 16 cycles or more, and ends with no command on offer.
    reg [4:0] length = 0;
    always @(posedge clock) begin
        length <= core_reset ? length + (length < 16) : 0;
        if (length != 0 && !core_reset) assert (length == 16 && !commands_valid);
    end
endmodule
