/* A reload in two steps, so that the model loader can look at the new values before any config changes. */
#ifndef TICKWORK_CONFIG_SUCCESSOR_H
#define TICKWORK_CONFIG_SUCCESSOR_H

#include <tickwork/config.h>

/* tw_config_new. `follows` is NULL, or a frozen config of the same keys, whose names keep their numbers in this one. */
tw_config *tw_config_successor(const tw_config *follows, const tw_config_desc *given);
/* Takes the values of `newer`, a successor of `c`, and frees it. If `newer` has an error, that becomes the error of
 * `c`, and nothing else changes. */
tw_status tw_config_adopt(tw_config *c, tw_config *newer);

#endif
