/* What dpi.c needs of ptoref.c, beside the public calls. */
#include "ptoref.h"

/* Fails the check for good, with status 2, which it also gives. */
int ptoref_refuse(ptoref *model, const char *why);
