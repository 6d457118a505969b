#include "compiler/support/report.h"

int main(void)
{
    tbc_give_up(TBC_ERROR_UNSUPPORTED, "no operation is built yet");
}
