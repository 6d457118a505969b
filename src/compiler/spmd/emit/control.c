// Emits the blocks in their schedule. Masks and phis pass along edges in variables, which mem2reg turns back into SSA.
#include <llvm-c/DebugInfo.h>
#include <stdlib.h>

#include "compiler/spmd/emit/emit.h"
#include "compiler/spmd/emit/schedule.h"
#include "compiler/spmd/prepare/prepare.h"

typedef struct emitted_block {
    LLVMBasicBlockRef start;
    LLVMValueRef mask;          // Once it has been emitted, or earlier if that is a constant.
    LLVMValueRef mask_variable; // Where its edges gather lanes.
    tbc_blocks resets;          // Later blocks whose variables start afresh here.
} emitted_block;

typedef struct control {
    tbc_emitter e;
    const tbc_divergence *divergence;
    tbc_visit *visits;
    emitted_block *blocks;
    tbc_map phi_variables; // To a tbc_value of variables.
} control;

static LLVMValueRef read_variable(tbc_emitter *e, LLVMValueRef variable)
{
    return variable ? LLVMBuildLoad2(e->b, LLVMGetAllocatedType(variable), variable, "") : NULL;
}

// A varying bool is kept as a mask, since LLVM would widen it to bytes between blocks.
static bool is_bool(LLVMValueRef value)
{
    return LLVMTypeOf(value) == LLVMInt1Type();
}

static tbc_value *variables_of(control *c, LLVMValueRef phi)
{
    tbc_value *variables = tbc_map_get(&c->phi_variables, phi);
    if (variables)
        return variables;
    tbc_map_put(&c->phi_variables, phi, variables = TBC_NEW(tbc_value, 1));
    const tbc_shape *shape = tbc_shape_in(&c->e, phi);
    for (unsigned r = 0; shape->row && r < TBC_LANES / shape->row; r++)
        variables->bases[r] = tbc_build_variable(c->e.function, tbc_emitted_type(LLVMTypeOf(phi)));
    if (shape->guarded)
        variables->guard = tbc_build_variable(c->e.function, LLVMInt1Type());
    if (shape->guarded || !shape->row)
        variables->vector =
            tbc_build_variable(c->e.function, is_bool(phi) ? LLVMInt32Type() : tbc_lanes_type(LLVMTypeOf(phi)));
    return variables;
}

static void read_phi(control *c, LLVMValueRef phi)
{
    const tbc_value *variables = variables_of(c, phi);
    tbc_value *value = tbc_value_of(&c->e, phi);
    for (unsigned r = 0; r < TBC_MOST_ROWS; r++)
        value->bases[r] = read_variable(&c->e, variables->bases[r]);
    value->guard = read_variable(&c->e, variables->guard);
    value->vector = read_variable(&c->e, variables->vector);
    if (value->vector && is_bool(phi))
        value->vector = tbc_mask_lanes(&c->e, value->vector);
}

// `lanes` is NULL when no other lane's value is to be kept.
static void write_phi(control *c, LLVMValueRef phi, LLVMValueRef source, LLVMValueRef lanes)
{
    tbc_emitter *e = &c->e;
    const tbc_value *variables = variables_of(c, phi);
    const tbc_shape *shape = tbc_shape_in(e, phi);
    if (shape->row) {
        LLVMValueRef bases[TBC_MOST_ROWS], guard = tbc_guard_of(e, source);
        tbc_bases_of(e, source, shape->row, bases);
        for (unsigned r = 0; r < TBC_LANES / shape->row; r++)
            LLVMBuildStore(e->b, bases[r], variables->bases[r]);
        if (variables->guard)
            LLVMBuildStore(e->b, guard ? guard : tbc_i1(true), variables->guard);
    }
    if (!variables->vector || (lanes && LLVMIsUndef(source)))
        return;
    LLVMValueRef vector = tbc_vector_of(e, source), old = lanes ? read_variable(e, variables->vector) : NULL;
    if (is_bool(phi)) {
        vector = tbc_lanes_mask(e, vector);
        if (lanes)
            vector = LLVMBuildOr(e->b, LLVMBuildAnd(e->b, vector, lanes, ""),
                                 LLVMBuildAnd(e->b, old, LLVMBuildNot(e->b, lanes, ""), ""), "");
    } else if (lanes) {
        vector = tbc_blend(e, lanes, vector, old);
    }
    LLVMBuildStore(e->b, vector, variables->vector);
}

static bool arrives_first(const tbc_block *from, const tbc_block *to)
{
    TBC_EACH (other, to->predecessors)
        if ((*other)->index < from->index)
            return false;
    return tbc_loop_contains(from->loop, to);
}

static void take_edge(control *c, const tbc_block *from, const tbc_block *to, LLVMValueRef lanes)
{
    bool keeps_others = c->divergence->mixes_paths[to->index] && !arrives_first(from, to);
    for (LLVMValueRef phi = LLVMGetFirstInstruction(to->ref); LLVMIsAPHINode(phi); phi = LLVMGetNextInstruction(phi))
        for (unsigned i = 0; i < LLVMCountIncoming(phi); i++)
            if (LLVMGetIncomingBlock(phi, i) == from->ref)
                write_phi(c, phi, LLVMGetIncomingValue(phi, i), keeps_others ? lanes : NULL);
    emitted_block *target = &c->blocks[to->index];
    if (!target->mask_variable)
        return;
    if (to->predecessors.count == 1 && LLVMIsAConstantInt(lanes) && !LLVMIsNull(lanes) &&
        !c->visits[to->index].skip_to && !keeps_others)
        target->mask = lanes;
    if (keeps_others)
        lanes = LLVMBuildOr(c->e.b, read_variable(&c->e, target->mask_variable), lanes, "");
    LLVMBuildStore(c->e.b, lanes, target->mask_variable);
}

// Without this, what an earlier iteration of an outer loop left in the variables would stay alive.
static void reset(control *c, const tbc_block *block)
{
    if (c->blocks[block->index].mask_variable)
        LLVMBuildStore(c->e.b, tbc_i32(0), c->blocks[block->index].mask_variable);
    for (LLVMValueRef phi = LLVMGetFirstInstruction(block->ref); LLVMIsAPHINode(phi);
         phi = LLVMGetNextInstruction(phi)) {
        const tbc_value *variables = variables_of(c, phi);
        for (unsigned i = 0; i < TBC_MOST_ROWS + 2; i++) {
            LLVMValueRef variable = i < TBC_MOST_ROWS    ? variables->bases[i]
                                    : i == TBC_MOST_ROWS ? variables->guard
                                                         : variables->vector;
            if (variable)
                LLVMBuildStore(c->e.b,
                               is_bool(phi) ? LLVMConstNull(LLVMGetAllocatedType(variable))
                                            : LLVMGetUndef(LLVMGetAllocatedType(variable)),
                               variable);
        }
    }
}

static void go_to(control *c, const tbc_block *next)
{
    if (next)
        LLVMBuildBr(c->e.b, c->blocks[next->index].start);
    else
        LLVMBuildRetVoid(c->e.b);
}

static void leave(control *c, const tbc_block *block)
{
    tbc_emitter *e = &c->e;
    const tbc_visit *visit = &c->visits[block->index];
    tbc_block **successors = block->successors.items;
    LLVMValueRef terminator = LLVMGetBasicBlockTerminator(block->ref);
    if (block->successors.count < 2) {
        if (block->successors.count)
            take_edge(c, block, successors[0], e->mask);
        go_to(c, visit->next[0]);
    } else if (tbc_branch_diverges(c->divergence, block)) {
        LLVMValueRef yes = tbc_lanes_mask(e, tbc_vector_of(e, LLVMGetCondition(terminator)));
        take_edge(c, block, successors[0], LLVMBuildAnd(e->b, yes, e->mask, ""));
        take_edge(c, block, successors[1], LLVMBuildAnd(e->b, LLVMBuildNot(e->b, yes, ""), e->mask, ""));
        go_to(c, visit->next[0]);
    } else {
        LLVMValueRef condition = tbc_scalar_of(e, LLVMGetCondition(terminator));
        LLVMBasicBlockRef edges[] = {tbc_new_block(e), tbc_new_block(e)};
        LLVMBuildCondBr(e->b, condition, edges[0], edges[1]);
        for (unsigned i = 0; i < 2; i++) {
            LLVMPositionBuilderAtEnd(e->b, edges[i]);
            take_edge(c, block, successors[i], e->mask);
            go_to(c, visit->next[i]);
        }
    }
}

static void enter(control *c, const tbc_block *block)
{
    const tbc_visit *visit = &c->visits[block->index];
    emitted_block *emitted = &c->blocks[block->index];
    LLVMPositionBuilderAtEnd(c->e.b, emitted->start);
    if (visit->same_lanes_as)
        emitted->mask = c->blocks[visit->same_lanes_as->index].mask;
    else if (!emitted->mask)
        emitted->mask = read_variable(&c->e, emitted->mask_variable);
    c->e.mask = emitted->mask;
    if (visit->skip_to) {
        LLVMBasicBlockRef body = tbc_new_block(&c->e);
        LLVMBuildCondBr(c->e.b, LLVMBuildIsNotNull(c->e.b, c->e.mask, ""), body,
                        c->blocks[visit->skip_to->index].start);
        LLVMPositionBuilderAtEnd(c->e.b, body);
    }
}

static void emit_block(control *c, const tbc_block *block)
{
    enter(c, block);
    tbc_group_accesses(&c->e, block);
    TBC_EACH_INSTRUCTION (instruction, block->ref) {
        if (LLVMInstructionGetDebugLoc(instruction))
            LLVMSetCurrentDebugLocation2(c->e.b, LLVMInstructionGetDebugLoc(instruction));
        if (LLVMIsAPHINode(instruction))
            read_phi(c, instruction);
        else if (!LLVMIsATerminatorInst(instruction))
            tbc_emit_instruction(&c->e, instruction);
    }
    TBC_EACH (later, c->blocks[block->index].resets)
        reset(c, *later);
    leave(c, block);
}

static void create_blocks(control *c, const tbc_blocks *blocks)
{
    c->blocks = TBC_NEW(emitted_block, blocks->count);
    c->blocks[0].mask = tbc_i32(-1);
    TBC_EACH (each, *blocks) {
        tbc_block *block = *each, *above = block->dominator;
        c->blocks[block->index].start = LLVMAppendBasicBlock(c->e.function, "");
        if (above && !c->visits[block->index].same_lanes_as)
            c->blocks[block->index].mask_variable = tbc_build_variable(c->e.function, LLVMInt32Type());
        while (above && !tbc_loop_contains(above->loop, block))
            above = above->dominator;
        if (above && !tbc_is_loop_header(block))
            TBC_PUSH(c->blocks[above->index].resets, block);
    }
}

void tbc_emit_kernel(tbc_kernel *kernel, const tbc_isa *isa)
{
    const tbc_flow *flow = tbc_flow_analyse(kernel->function);
    control c = {.e = {.isa = isa, .one_simdgroup = tbc_most_simdgroups(kernel) == 1, .b = LLVMCreateBuilder()}};
    c.e.shapes = tbc_shapes_analyse(kernel, flow);
    if (getenv("TOMBAC_DUMP"))
        tbc_shapes_name_values(c.e.shapes);
    tbc_stage_done(kernel->module, "spmd-shapes");
    c.divergence = c.e.shapes->divergence;
    c.visits = tbc_schedule(c.e.shapes);

    LLVMTypeRef parameters[] = {tbc_pointer_type(), LLVMInt64Type(), LLVMInt64Type(), tbc_pointer_type()};
    LLVMSetValueName2(kernel->function, "", 0);
    c.e.function =
        LLVMAddFunction(kernel->module, TBC_KERNEL_SYMBOL, LLVMFunctionType(LLVMVoidType(), parameters, 4, false));
    LLVMSetSubprogram(c.e.function, LLVMGetSubprogram(kernel->function));
    create_blocks(&c, &flow->blocks);
    TBC_EACH (block, flow->blocks)
        emit_block(&c, *block);
    LLVMDeleteFunction(kernel->function);
    kernel->function = c.e.function;
}
