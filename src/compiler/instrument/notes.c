// Writes into a callable what simplification would otherwise lose: which accesses and branches the user wrote, which
// calls are to fast maths, and which lanes were asked for.
#include <llvm-c/DebugInfo.h>
#include <string.h>

#include "base/numbers.h"
#include "compiler/instrument/steps.h"

static void note_branch(LLVMValueRef branch)
{
    LLVMValueRef tested = LLVMIsABranchInst(branch) ? LLVMGetCondition(branch) : LLVMGetOperand(branch, 0);
    LLVMBuilderRef builder = tbc_before(branch);
    LLVMValueRef condition = LLVMBuildZExt(builder, tested, LLVMInt64Type(), "");
    if (!tbc_calls(tested, "__tbc_converge"))
        tbc_build_call(builder, TBC_NOTE_BRANCH, LLVMVoidType(), &condition, 1);
}

static void note_user_code(LLVMValueRef instruction)
{
    if (LLVMIsAGetElementPtrInst(instruction))
        tbc_guard_member_index(instruction);
    else if (LLVMIsALoadInst(instruction) || LLVMIsAMemCpyInst(instruction))
        tbc_keep_load(instruction);
    else if (LLVMIsASwitchInst(instruction) || (LLVMIsABranchInst(instruction) && LLVMIsConditional(instruction)))
        note_branch(instruction);
}

// The library has each as `__tbc::NAME<false>`. Its forms for half use them too, but only where they are exact.
static void note_fast_calls(LLVMValueRef function, tbc_fast_function which, const char *name)
{
    if (!tbc_starts_with(tbc_value_name(function), tbc_format("_ZN5__tbc%zu%sILb0E", strlen(name), name)))
        return;
    tbc_values calls = tbc_users(function);
    TBC_EACH (call, calls) {
        LLVMValueRef caller = LLVMIsACallInst(*call) ? tbc_function_of(*call) : NULL;
        if (!caller || tbc_is_library_internal(caller) ||
            LLVMGetReturnType(LLVMGlobalGetValueType(caller)) != LLVMFloatType())
            continue;
        LLVMValueRef first = LLVMGetOperand(*call, 0), last = LLVMGetOperand(*call, LLVMGetNumArgOperands(*call) - 1);
        tbc_build_call(tbc_before(*call), TBC_NOTE_FAST, LLVMVoidType(), TBC_VALUES(tbc_i32(which), first, last));
    }
}

// The library wraps the number of a lane that does not exist.
static void note_lane(LLVMValueRef function)
{
    static const struct {
        const char *prefix;
        unsigned width;
    } shuffles[] = {{"_ZN5metal12simd_shuffleI", TBC_SIMD_WIDTH},
                    {"_ZN5metal14simd_broadcastI", TBC_SIMD_WIDTH},
                    {"_ZN5metal12quad_shuffleI", 4},
                    {"_ZN5metal14quad_broadcastI", 4}};
    for (size_t i = 0; i < TBC_COUNT(shuffles); i++) {
        if (!tbc_starts_with(tbc_value_name(function), shuffles[i].prefix))
            continue;
        LLVMValueRef lane = LLVMGetLastParam(function),
                     width = LLVMConstInt(LLVMTypeOf(lane), shuffles[i].width, false);
        LLVMBuilderRef builder = tbc_before(LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function)));
        LLVMValueRef noted = tbc_build_call(builder, TBC_NOTE_LANE, LLVMTypeOf(lane), TBC_VALUES(width, width));
        LLVMReplaceAllUsesWith(lane, noted);
        LLVMSetOperand(noted, 0, lane);
    }
}

void tbc_add_notes(tbc_instrumenter *in)
{
    LLVMModuleRef callable = in->kernel->module;
    LLVMTypeRef unset = LLVMFunctionType(LLVMInt64Type(), &(LLVMTypeRef){LLVMInt32Type()}, 1, false);
    tbc_add_attribute(LLVMAddFunction(callable, TBC_NOTE_UNSET, unset), LLVMAttributeFunctionIndex, "memory", 0);
    tbc_note_joins(callable);
    tbc_values functions = tbc_definitions(callable);
    TBC_EACH (function, functions) {
        if (LLVMGetSubprogram(*function)) {
            tbc_values instructions = tbc_instructions(*function);
            TBC_EACH (instruction, instructions)
                note_user_code(*instruction);
            tbc_note_variables(in, *function);
        } else {
            note_lane(*function);
        }
        if (!tbc_is_library_internal(*function))
            continue;
#define X(name, rule) note_fast_calls(*function, TBC_FAST_##name, #name);
        TBC_FAST_FUNCTIONS(X)
#undef X
    }
}
