/* Prints the output words of the model in Net-1.h for each row of a plain CSV file. */
#include <stdio.h>
#include <stdlib.h>
#define NET_1_ENCODE
#include "Net-1.h"

enum { COLUMNS = 16, LINE = 512 };

static void split(char *line, char *cells[COLUMNS]) {
    for (int i = 0; i < COLUMNS; i++) cells[i] = strtok(i ? NULL : line, ",\n");
}

static const char *cell(const char *name, char **names, char **cells) {
    while (strcmp(*names++, name) != 0) cells++;
    return *cells;
}

int main(int argc, char **argv) {
    char header[LINE], line[LINE], *names[COLUMNS], *cells[COLUMNS];
    FILE *file = fopen(argv[argc - 1], "r");
    if (!file || !fgets(header, LINE, file)) return 1;
    split(header, names);
    while (fgets(line, LINE, file)) {
        double numbers[COLUMNS];
        const char *categories[COLUMNS];
        int16_t inputs[NET_1_INPUTS], outputs[NET_1_OUTPUTS];
        split(line, cells);
        for (int i = 0; i < NET_1_NUMBERS; i++) {
            const char *text = cell(net_1_numbers[i].name, names, cells);
            numbers[i] = strcmp(text, "NA") ? atof(text) : NAN;
        }
        for (int i = 0; i < NET_1_CATEGORIES; i++) categories[i] = cell(net_1_categories[i], names, cells);
        net_1_encode(numbers, categories, inputs);
        net_1_forward(inputs, outputs);
        for (int i = 0; i < NET_1_OUTPUTS; i++) printf("%d\n", outputs[i]);
    }
    return 0;
}
