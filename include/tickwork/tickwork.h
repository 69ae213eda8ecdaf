/* The C API of the core library, but for binding.h. base.h states the conventions. */
#ifndef TICKWORK_H
#define TICKWORK_H

#include "base.h"
#include "batch.h"
#include "config.h"
#include "csv.h"
#include "diff.h"
#include "distributions.h"
#include "file.h"
#include "host.h"
#include "isa.h"
#include "lattice.h"
#include "maths.h"
#include "model.h"
#include "module.h"
#include "network.h"
#include "output.h"
#include "pipes.h"
#include "random.h"
#include "ref.h"
#include "references.h"
#include "reflect.h"
#include "schema.h"
#include "settings.h"
#include "snapshot.h"
#include "space.h"
#include "system.h"
#include "text.h"
#include "tree.h"
#include "world.h"

#endif
