/* One model steps, and another checks its records. The arguments are those of ptoref_open. */
#include <ptoref.h>
#include <stdio.h>

int main(int count, const char **words) {
    ptoref *core = ptoref_open(count - 1, words + 1), *model = ptoref_open(count - 1, words + 1);
    ptoref_commit commit;
    while (ptoref_step(core, &commit) == 1 && ptoref_check(model, &commit) == 0) {}
    int status = ptoref_finish(model);
    puts(ptoref_report(model));
    ptoref_close(core);
    ptoref_close(model);
    return status;
}
