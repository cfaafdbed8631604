initial sum = 0;
always @(posedge clock)
    if (clear) sum <= 0;
    else if (enable) sum <= $signed(sum) + $signed(term);
