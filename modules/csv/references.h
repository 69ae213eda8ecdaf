/* Points the references in loaded files at the entities that their rows become. */
#ifndef TW_CSV_REFERENCES_H
#define TW_CSV_REFERENCES_H

#include "sheet.h"

/* Changes only the sheets, which must then be added to their tables before anything else changes. */
tw_status tw_csv_redirect(Job *job, const Sheets *sheets);

#endif
