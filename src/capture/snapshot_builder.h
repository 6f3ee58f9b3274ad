/* The state of turning evidence into a snapshot. */
#ifndef CAPTURE_SNAPSHOT_BUILDER_H
#define CAPTURE_SNAPSHOT_BUILDER_H

#include "base/utf8.h"
#include "capture/capture.h"
#include "snapshot/copy.h"

struct snapshot_builder {
    struct capture *capture;
    struct snapshot *snapshot;
    struct arena *arena;   /* the snapshot's */
    struct arena *scratch; /* ends with the evidence */
    struct table texts;
    struct table native_frames;
    struct table script_frames;
    struct frame_copier kept_frames;
    struct table source_files;
    size_t source_bytes;
};

/* The snapshot's copy of a string, made once for each address that it is given. */
static inline const char *builder_text(struct snapshot_builder *builder, const char *text)
{
    if (!text)
        return NULL;
    void **cell = table_cell(&builder->texts, builder->scratch, 0, (uintptr_t)text);
    if (!*cell)
        *cell = (void *)utf8_repair(builder->arena, text);
    return *cell;
}

#endif
