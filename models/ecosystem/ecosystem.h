/* The ecosystem: creatures that wander a torus, eat, split and starve. docs/tutorials/ecosystem.md has its rules and settings. */
#ifndef ECOSYSTEM_H
#define ECOSYSTEM_H

#include <tickwork/model.h>

TW_BEGIN_C

const tw_model *tw_ecosystem_model(void);

TW_END_C
#endif
