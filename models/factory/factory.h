/* The factory: wells, pumps, pipes and machines on a map of text. See docs/tutorials/factory.md. */
#ifndef FACTORY_H
#define FACTORY_H

#include <tickwork/model.h>

TW_BEGIN_C

const tw_model *tw_factory_model(void);

TW_END_C
#endif
