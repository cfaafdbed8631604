// The C interface to a Verilated model. ports.inc lists its ports as PORT(name, is_input).
#include "Vtop.h"
#include "verilated.h"
#if VM_TRACE
#include "verilated_vcd_c.h"
#endif
#include <cstring>
#include <memory>

struct Model {
    VerilatedContext context;
    std::unique_ptr<Vtop> top;
#if VM_TRACE
    VerilatedVcdC trace;
#endif
};

#define EXPORT extern "C" __attribute__((visibility("default")))

EXPORT Model *model_new(const char *trace_path) {
    Model *model = new Model;
    // State with no initial value starts as seeded noise, so that nothing can rely on it.
    model->context.randReset(2);
    model->context.randSeed(1);
    model->context.traceEverOn(VM_TRACE);
    model->top.reset(new Vtop(&model->context));
#define PORT(name, is_input) \
    if (is_input) std::memset(&model->top->name, 0, sizeof model->top->name);
#include "ports.inc"
#undef PORT
#if VM_TRACE
    model->top->trace(&model->trace, 99);
    model->trace.open(trace_path);
#endif
    return model;
}

EXPORT void *model_port(Model *model, const char *wanted, size_t *bytes) {
#define PORT(name, is_input)              \
    if (!std::strcmp(wanted, #name)) {    \
        *bytes = sizeof model->top->name; \
        return &model->top->name;         \
    }
#include "ports.inc"
#undef PORT
    return nullptr;
}

EXPORT void model_eval(Model *model) {
    model->top->eval();
#if VM_TRACE
    model->trace.dump(model->context.time());
    model->context.timeInc(1);
#endif
}

EXPORT void model_free(Model *model) {
    Verilated::threadContextp(&model->context);
    model->top->final();
    delete model;
}
