/* Prints what systems read and write, which for a rule nobody has written down. */
#ifndef TICKWORK_CLI_ACCESS_H
#define TICKWORK_CLI_ACCESS_H

#include <tickwork/reflect.h>

/* Each rule and its access, under a heading; nothing if the world has no rule. */
void tw_cli_print_rules(tw_world *w);
/* The members "rule" and "access" of a system's object, each after a comma. */
void tw_cli_print_json_access(tw_world *w, const tw_system_info *system);

#endif
