/* The ecosystem: creatures that wander a torus, eat, split and starve. See docs/tutorials/ecosystem.md. */
#ifndef ECOSYSTEM_H
#define ECOSYSTEM_H

#include <tickwork/model.h>

TW_BEGIN_C

const tw_model *tw_ecosystem_model(void);

TW_END_C
#endif
