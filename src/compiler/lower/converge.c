// The front end writes each exit from a loop as `if (__tbc_converge()) break; else continue;`, which keeps the code
// that leads to the exit inside the loop. That matters only where this code meets other threads, so everywhere else
// the call goes, and the loop is an ordinary one again.
// Needs:  a simplified CFG, in which the call's result is a branch's condition.
#include <string.h>

#include "compiler/lower/passes.h"

static const char converge[] = "__tbc_converge";

// An atomic write counts: a lock that is taken in a loop must be released before its lanes wait for the others.
static bool meets_threads(const tbc_map *meeting_functions, LLVMValueRef instruction)
{
    if (LLVMIsACallInst(instruction)) {
        LLVMValueRef callee = tbc_callee(instruction);
        return !callee || tbc_map_get(meeting_functions, callee);
    }
    return tbc_is_atomic_update(instruction) || (LLVMIsAStoreInst(instruction) && LLVMGetOrdering(instruction));
}

static void add_with_callers(tbc_map *functions, LLVMValueRef function)
{
    if (tbc_map_get(functions, function))
        return;
    tbc_map_put(functions, function, function);
    TBC_EACH_USE (use, function)
        if (LLVMIsAInstruction(LLVMGetUser(use)))
            add_with_callers(functions, tbc_function_of(LLVMGetUser(use)));
}

static tbc_map find_meeting_functions(LLVMModuleRef module)
{
    tbc_map functions = {0};
    TBC_EACH_FUNCTION (function, module) {
        if (LLVMIsDeclaration(function) && tbc_is_convergent(function) &&
            strcmp(tbc_value_name(function), converge) != 0)
            add_with_callers(&functions, function);
        TBC_EACH_BLOCK (block, function)
            TBC_EACH_INSTRUCTION (instruction, block)
                if (meets_threads(&functions, instruction))
                    add_with_callers(&functions, function);
    }
    return functions;
}

// The blocks that lead to `last` without passing one in `barred`, to which they are added.
static tbc_values blocks_before(LLVMBasicBlockRef last, tbc_map *barred)
{
    tbc_values found = {0};
    TBC_PUSH(found, LLVMBasicBlockAsValue(last));
    tbc_map_put(barred, found.items[0], last);
    for (size_t i = 0; i < found.count; i++) {
        TBC_EACH_USE (use, found.items[i]) {
            LLVMValueRef from = LLVMBasicBlockAsValue(LLVMGetInstructionParent(LLVMGetUser(use)));
            if (!tbc_map_get(barred, from)) {
                tbc_map_put(barred, from, from);
                TBC_PUSH(found, from);
            }
        }
    }
    return found;
}

static LLVMBasicBlockRef continue_target(LLVMValueRef call)
{
    LLVMValueRef branch = LLVMIsABranchInst(LLVMGetBasicBlockTerminator(LLVMGetInstructionParent(call)));
    if (!branch || !LLVMIsConditional(branch) || LLVMGetCondition(branch) != call)
        return NULL;
    LLVMBasicBlockRef target = LLVMGetSuccessor(branch, 1);
    while (!LLVMGetNextUse(LLVMGetFirstUse(LLVMBasicBlockAsValue(target))) &&
           LLVMGetNumSuccessors(LLVMGetBasicBlockTerminator(target)) == 1)
        target = LLVMGetSuccessor(LLVMGetBasicBlockTerminator(target), 0);
    return target;
}

// The blocks that owe their place in the loop to this call lead to it, but not to the next iteration by any real edge.
static bool is_needed(const tbc_map *meeting_functions, LLVMValueRef call, tbc_values all_calls)
{
    if (!tbc_map_get(meeting_functions, tbc_function_of(call)) || !LLVMGetFirstUse(call))
        return false;
    LLVMBasicBlockRef target = continue_target(call);
    if (!target)
        return true;
    tbc_map exits = {0}, continuing = {0};
    TBC_EACH (other, all_calls)
        tbc_map_put(&exits, LLVMBasicBlockAsValue(LLVMGetInstructionParent(*other)), *other);
    tbc_values in_loop = blocks_before(target, &exits);
    TBC_EACH (block, in_loop)
        tbc_map_put(&continuing, *block, *block);
    tbc_values leaving = blocks_before(LLVMGetInstructionParent(call), &continuing);
    TBC_EACH (block, leaving)
        TBC_EACH_INSTRUCTION (instruction, LLVMValueAsBasicBlock(*block))
            if (meets_threads(meeting_functions, instruction))
                return true;
    return false;
}

void tbc_drop_converge(LLVMModuleRef module)
{
    tbc_values calls = tbc_calls_to(module, converge), needless = {0};
    if (!calls.count)
        return;
    tbc_map meeting_functions = find_meeting_functions(module);
    TBC_EACH (call, calls)
        if (!is_needed(&meeting_functions, *call, calls))
            TBC_PUSH(needless, *call);
    TBC_EACH (call, needless)
        tbc_replace(*call, tbc_i1(true));
}
