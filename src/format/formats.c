#include "format/formats.h"

#include "aggregate/profile.h"
#include "format/folded.h"
#include "format/json.h"
#include "format/json_groups.h"
#include "format/pprof.h"
#include "format/speedscope.h"
#include "format/svg.h"
#include "format/text.h"
#include "format/text_groups.h"

/* Saved samples may have been counted in a view that shows more than this one. */
static void print_text(const struct pen *pen, const struct snapshot *snapshot)
{
    if (!snapshot->sampling.samples) {
        text_print_snapshot(pen, snapshot);
        return;
    }
    struct profile *profile = profile_create(pen->view);
    const struct snapshot recounted = profile_recount(profile, snapshot);
    text_print_snapshot(pen, &recounted);
    profile_destroy(profile);
}

static void print_json(const struct pen *pen, const struct snapshot *snapshot)
{
    json_print_snapshot(pen->stream, snapshot);
}

static void print_json_groups(const struct pen *pen, const struct groups *groups)
{
    json_print_groups(pen->stream, groups);
}

const struct format formats[] = {
    {.name = "text",
     .between = "\n",
     .print_snapshot = print_text,
     .print_groups = text_print_groups,
     .print_call = text_print_call},
    {.name = "json",
     .has_all_frames = true,
     .print_snapshot = print_json,
     .print_groups = print_json_groups,
     .print_call = json_print_call},
    {.name = "folded", .print_flame = folded_print_flame},
    {.name = "svg", .print_flame = svg_print_flame},
    {.name = "speedscope", .print_flame = speedscope_print_flame},
    {.name = "pprof", .is_binary = true, .print_flame = pprof_print_flame},
    {0},
};

const struct format *format_named(const char *name)
{
    for (const struct format *format = formats; format->name; format++) {
        if (same_text(format->name, name))
            return format;
    }
    return NULL;
}
