/* The tickwork command, as a program with no Python in it. */
#include "commands.h"

int main(int argc, char **argv) { return tw_cli_main(argc, argv, &(const host){0}); }
