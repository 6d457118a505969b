// In `if (c) { simd_sum(x); break; }` the call lies outside LLVM's loop, where lanes of different iterations would
// meet. An exit that might not be taken keeps it inside: `if (__tbc_converge()) break; else continue;`.
#include "compiler/front/rewrite/rewrite.h"

#define GUARD "if (__builtin_is_constant_evaluated() || __tbc_converge())"

typedef struct context {
    bool in_loop, break_leaves_loop;
    bool returns_value;
} context;

static bool has_call(tbc_span expression)
{
    TBC_EACH_TOKEN (token, expression)
        if (tbc_is(token, "(") && token > expression.first &&
            (token[-1].kind == TBC_TOKEN_NAME || tbc_is_any(token - 1, "> >>")))
            return true;
    return false;
}

static void guard_exit(const tbc_statement *exit, context around)
{
    tbc_token *keyword = exit->span.first, *semicolon = exit->span.end - 1;
    if (around.returns_value && !tbc_is(keyword + 1, "{") && has_call((tbc_span){keyword + 1, semicolon})) {
        tbc_rewrite(keyword, "{ auto &&__tbc_result = (");
        tbc_rewrite(semicolon, "); " GUARD " return static_cast<decltype(__tbc_result)>(__tbc_result);");
    } else {
        tbc_insert_before(keyword, "{ " GUARD);
    }
    tbc_insert_after(semicolon, "else continue; }");
}

static void visit(const tbc_statement *statement, context around)
{
    switch (statement->kind) {
    case TBC_STATEMENT_LOOP: around.in_loop = around.break_leaves_loop = true; break;
    case TBC_STATEMENT_SWITCH: around.break_leaves_loop = false; break;
    case TBC_STATEMENT_LAMBDA: around = (context){0}; break;
    case TBC_STATEMENT_BREAK:
    case TBC_STATEMENT_RETURN:
        if (statement->kind == TBC_STATEMENT_BREAK ? around.break_leaves_loop : around.in_loop)
            guard_exit(statement, around);
        break;
    case TBC_STATEMENT_PLAIN:
    case TBC_STATEMENT_BLOCK: break;
    }
    TBC_EACH (part, statement->parts)
        visit(*part, around);
}

void tbc_rewrite_loop_exits(tbc_unit *unit)
{
    TBC_EACH (each, unit->outline->all) {
        const tbc_declaration *function = *each;
        bool returns_value =
            function->type_name && !tbc_is_any(function->type_name, "void auto decltype enable_if_t type");
        if (function->body)
            visit(function->body, (context){.returns_value = returns_value});
    }
}
