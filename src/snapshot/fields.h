/* A table for each struct of the snapshot, by which it is written, read and copied. */
#ifndef SNAPSHOT_FIELDS_H
#define SNAPSHOT_FIELDS_H

#include "snapshot/snapshot.h"

enum field_type {
    FIELD_END, /* of a table */
    FIELD_TEXT,
    FIELD_FLAG,   /* a bool */
    FIELD_BIT,    /* of a uint32_t */
    FIELD_CHOICE, /* a bool that goes by one of two words */
    FIELD_INT,
    FIELD_U32,
    FIELD_U64,
    FIELD_ADDRESS,
    FIELD_REAL,
    FIELD_RECORD,  /* a struct, which is set if any of its fields is */
    FIELD_POINTER, /* to a struct */
    FIELD_MEMBERS, /* a struct whose keys stand among those of its owner */
    FIELD_LIST,    /* an ARRAY() */
};

enum field_trait {
    FIELD_ALWAYS = 1 << 0,                   /* written also when it is zero or empty */
    FIELD_REQUIRED = FIELD_ALWAYS | 1 << 1,  /* and refused when it is missing */
    FIELD_NONZERO = FIELD_REQUIRED | 1 << 2, /* and when it is zero or empty */
    FIELD_BULKY = 1 << 3,                    /* not copied */
};

struct field {
    const char *key;
    enum field_type type;
    size_t offset;
    unsigned traits;

    uint32_t bit;
    const char *words[2];             /* of a choice: for false, and for true */
    uint64_t largest;                 /* of a FIELD_U64; 0 for what any JSON tool can hold */
    const struct record_type *record; /* of a struct or a pointer */
    const struct field *item;         /* of a list */

    /* For a value that may be zero: the flag or bit of the same struct that says it is there. */
    const struct field *presence;
    /* Whether it is written, in place of whether it is set. */
    bool (*applies)(const void *record);
    /* For a number or a flag that is no member: it is written for convenience, and not read. */
    double (*derive)(const void *record);
};

struct record_type {
    const char *name;
    size_t size;
    const struct field *fields;
    /* Optional: the key of a field that contradicts the others, or NULL. */
    const char *(*find_fault)(const void *record);
};

#define FIELD_EACH(row, record_type)                                                               \
    for (const struct field *(row) = (record_type)->fields; (row)->type != FIELD_END; (row)++)

extern const struct record_type snapshot_type, counted_stack_type, wait_type, finding_type;
extern const struct record_type frame_type;
/* Of a struct trace: the two keys that it has in a process and in groups. */
extern const struct record_type traced_type, traced_calls_type;
/* The part of a snapshot that says which process it is, and what was concluded about it. */
extern const struct record_type outline_type;

#endif
