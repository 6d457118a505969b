// Sets fast-math flags. The user's code takes its mode from the library's options and from pragmas. Library functions
// without lines of their own, such as vector operators, take the mode of each call, and are copied where calls
// disagree. The rest of the library is exact.
//
// No mode assumes away NaN or infinity, since real kernels compare with them under Metal's default. None reassociates
// either: across threads that gains next to nothing, and without it every device adds in the order of the source.
#include <llvm-c/DebugInfo.h>
#include <string.h>

#include "compiler/lower/passes.h"

typedef enum mode_bits {
    RELAXED = 1,         // Reciprocals, approximations, and no signed zeros.
    FUSE_ANYWHERE = 2,   // Multiplies and adds may fuse.
    FUSE_EXPRESSION = 4, // They do where one expression has both.
    MODES = 8,
} mode_bits;

// A function that takes its caller's mode.
typedef struct heir {
    bool has_arithmetic, claimed;
    LLVMValueRef by_mode[MODES];
} heir;

typedef struct task {
    LLVMValueRef function;
    unsigned mode;
    bool follows_lines;
} task;

typedef struct pass {
    const tbc_front_program *program;
    const char *math_mode;
    tbc_map heirs;
    TBC_LIST(task) tasks;
} pass;

static unsigned mode_named(const char *math_mode, const char *contract)
{
    bool safe = math_mode && strcmp(math_mode, "safe") == 0;
    if (!contract)
        contract = safe ? "on" : "fast";
    unsigned fusing = strcmp(contract, "fast") == 0 ? FUSE_ANYWHERE : strcmp(contract, "on") == 0 ? FUSE_EXPRESSION : 0;
    return (safe ? 0 : RELAXED) | fusing;
}

static unsigned mode_at(const pass *p, const task *within, LLVMValueRef instruction)
{
    if (!within->follows_lines || !p->program->math_regions.count)
        return within->mode;
    const char *math_mode = p->math_mode, *contract = NULL;
    unsigned line = LLVMGetDebugLocLine(instruction);
    TBC_EACH (region, p->program->math_regions) {
        if (line < region->first_line || line > region->last_line ||
            strcmp(region->file, tbc_file_of(instruction)) != 0)
            continue;
        math_mode = region->math_mode ? region->math_mode : math_mode;
        contract = region->contract ? region->contract : contract;
    }
    return mode_named(math_mode, contract);
}

static LLVMValueRef defined_callee(LLVMValueRef instruction)
{
    LLVMValueRef callee = tbc_callee(instruction);
    return callee && !LLVMIsDeclaration(callee) ? callee : NULL;
}

static bool is_arithmetic(LLVMValueRef instruction)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    return opcode == LLVMFAdd || opcode == LLVMFSub || opcode == LLVMFMul || opcode == LLVMFDiv || opcode == LLVMFNeg;
}

static bool inherits(LLVMValueRef function)
{
    bool is_lambda = tbc_starts_with(tbc_value_name(function), "_ZZ");
    return (!LLVMGetSubprogram(function) || (is_lambda && tbc_is_library_function(function))) &&
           !tbc_is_library_internal(function);
}

// NULL for a function that keeps a mode of its own, or that no mode would change.
static heir *heir_of(pass *p, LLVMValueRef function)
{
    heir *known = tbc_map_get(&p->heirs, function);
    if (!known) {
        known = TBC_NEW(heir, 1);
        tbc_map_put(&p->heirs, function, known);
        tbc_values instructions = inherits(function) ? tbc_instructions(function) : (tbc_values){0};
        TBC_EACH (at, instructions)
            known->has_arithmetic |= is_arithmetic(*at) || (defined_callee(*at) && heir_of(p, defined_callee(*at)));
    }
    return known->has_arithmetic ? known : NULL;
}

static void pass_mode_on(pass *p, LLVMValueRef call, unsigned mode)
{
    LLVMValueRef callee = defined_callee(call);
    heir *family = callee ? heir_of(p, callee) : NULL;
    if (!family)
        return;
    if (!family->by_mode[mode]) {
        family->by_mode[mode] = family->claimed ? tbc_clone_function(callee) : callee;
        family->claimed = true;
        tbc_map_put(&p->heirs, family->by_mode[mode], family);
        TBC_PUSH(p->tasks, (task){family->by_mode[mode], mode, false});
    }
    LLVMSetOperand(call, LLVMGetNumOperands(call) - 1, family->by_mode[mode]);
}

static bool is_lone_product(LLVMValueRef value)
{
    return LLVMGetInstructionOpcode(value) == LLVMFMul && !LLVMGetNextUse(LLVMGetFirstUse(value));
}

// Before optimisation, values pass between statements through memory, so a direct use is within one expression.
static void fuse(LLVMValueRef sum)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(sum);
    if (opcode != LLVMFAdd && opcode != LLVMFSub)
        return;
    unsigned side = is_lone_product(LLVMGetOperand(sum, 0)) ? 0 : 1;
    LLVMValueRef product = LLVMGetOperand(sum, side), addend = LLVMGetOperand(sum, 1 - side);
    if (!is_lone_product(product))
        return;
    LLVMBuilderRef builder = tbc_before(sum);
    LLVMValueRef factor = LLVMGetOperand(product, 0);
    if (opcode == LLVMFSub && side == 0)
        addend = LLVMBuildFNeg(builder, addend, "");
    else if (opcode == LLVMFSub)
        factor = LLVMBuildFNeg(builder, factor, "");
    tbc_replace(sum,
                tbc_build_intrinsic(builder, "llvm.fmuladd", TBC_VALUES(factor, LLVMGetOperand(product, 1), addend)));
}

static void apply(LLVMValueRef instruction, unsigned mode)
{
    LLVMFastMathFlags relaxed = LLVMFastMathNoSignedZeros | LLVMFastMathAllowReciprocal | LLVMFastMathApproxFunc;
    LLVMSetFastMathFlags(instruction,
                         (mode & RELAXED ? relaxed : 0) | (mode & FUSE_ANYWHERE ? LLVMFastMathAllowContract : 0));
    if (mode & FUSE_EXPRESSION)
        fuse(instruction);
}

void tbc_set_fast_math(const tbc_front_program *program, const json_t *options)
{
    pass p = {.program = program, .math_mode = json_string_value(json_object_get(options, "math_mode"))};
    tbc_values functions = tbc_definitions(program->module);
    TBC_EACH (function, functions) {
        bool is_users = !tbc_is_library_function(*function);
        if (!heir_of(&p, *function))
            TBC_PUSH(p.tasks, (task){*function, is_users ? mode_named(p.math_mode, NULL) : 0, is_users});
    }
    // Every copy is made before any flag is set.
    for (size_t i = 0; i < p.tasks.count; i++) {
        task current = p.tasks.items[i];
        TBC_EACH_BLOCK (block, current.function)
            TBC_EACH_INSTRUCTION (instruction, block)
                if (LLVMIsACallInst(instruction))
                    pass_mode_on(&p, instruction, mode_at(&p, &current, instruction));
    }
    TBC_EACH (current, p.tasks) {
        tbc_values instructions = tbc_instructions(current->function);
        TBC_EACH (instruction, instructions)
            if (is_arithmetic(*instruction))
                apply(*instruction, mode_at(&p, current, *instruction));
    }
}
