/* The parts of json.c that groups are written with too. */
#ifndef FORMAT_JSON_PARTS_H
#define FORMAT_JSON_PARTS_H

#include "format/json_writer.h"
#include "snapshot/snapshot.h"

/* Each adds keys to an object that is open. */
void json_write_texts(struct json_writer *json, const char *key, const string_array *texts);
void json_write_wait(struct json_writer *json, const struct wait *wait);
void json_write_counted_stack(struct json_writer *json, const struct counted_stack *stack);
/* Which process it is, and what was concluded about it. */
void json_write_outline(struct json_writer *json, const struct snapshot *snapshot);

#endif
