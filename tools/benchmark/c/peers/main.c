/* Prints what a program computes on the host, which ptoref must match. */
#include <stdio.h>
unsigned long work(unsigned long);
int main(void) { printf("%lu", work(TURNS)); }
